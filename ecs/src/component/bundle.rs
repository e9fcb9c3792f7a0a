//! Bundles, which tell storage where their components lie.
#![allow(unsafe_code, reason = "storage copies components from the offsets that a bundle gives")]

use super::{Component, Descriptor, Makeup, Stored};
use crate::support::{Item, for_each_tuple};
use std::mem::offset_of;

/// Components that are spawned, inserted or removed together: a component, a tuple of bundles, or
/// a struct that derives [`Bundle`](derive@crate::Bundle).
///
/// # Safety
/// Derive it. The components that it lists are aligned, do not overlap, and together are all that a
/// value of the type holds.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a bundle",
    note = "a bundle is a component, a tuple of bundles or a struct with `#[derive(Bundle)]`",
    note = "a resource goes in with `insert_resource`, and `Parent` with `set_parent`"
)]
pub unsafe trait Bundle: Sized + 'static {
    /// Each field's offset, and what it holds.
    #[doc(hidden)]
    const FIELDS: &'static [(usize, &'static BundleTree)] = &[];

    #[doc(hidden)]
    const TREE: &'static BundleTree = &BundleTree::Fields(Self::FIELDS);
}

/// A bundle's components, nested as its type is.
pub enum BundleTree {
    /// The whole value is this component.
    Component(&'static Descriptor),
    /// See `Bundle::FIELDS`.
    Fields(&'static [(usize, &'static BundleTree)]),
}

impl BundleTree {
    fn each(&self, base: usize, visit: &mut dyn FnMut(&'static Descriptor, usize)) {
        match *self {
            Self::Component(descriptor) => visit(descriptor, base),
            Self::Fields(fields) => {
                fields.iter().for_each(|(at, tree)| tree.each(base + at, visit))
            }
        }
    }
}

/// A bundle type, without the type. Code that takes one is compiled once for all bundles.
pub(crate) struct BundleInfo {
    pub item: Item,
    tree: &'static BundleTree,
    len: usize,
    /// Each component with its offset, unless there are more than fit.
    flat: [Option<(&'static Descriptor, usize)>; Self::FLAT],
    has_sparse: bool,
    has_pinned: bool,
    pub has_requirements: bool,
    /// Without what its components require.
    pub makeup: Makeup,
}

impl BundleInfo {
    pub const FLAT: usize = 12;

    #[inline(always)]
    pub const fn of<B: Bundle>() -> &'static Self {
        const { &Self::new(Item::of::<B>(), B::TREE) }
    }

    const fn new(item: Item, tree: &'static BundleTree) -> Self {
        let flat = [None; Self::FLAT];
        let [has_sparse, has_pinned, has_requirements] = [false; 3];
        let mut info = Self {
            item,
            tree,
            len: 0,
            flat,
            has_sparse,
            has_pinned,
            has_requirements,
            makeup: Makeup::EMPTY,
        };
        info.add(tree, 0);
        info
    }

    const fn add(&mut self, tree: &BundleTree, base: usize) {
        match *tree {
            BundleTree::Component(descriptor) => {
                if self.len < Self::FLAT {
                    self.flat[self.len] = Some((descriptor, base));
                }
                self.len += 1;
                self.makeup = self.makeup.with(descriptor);
                self.has_sparse |= descriptor.is_sparse();
                self.has_pinned |= descriptor.label.thread.is_some();
                self.has_requirements |= descriptor.requires.is_some();
            }
            BundleTree::Fields(mut fields) => {
                while let [(offset, tree), rest @ ..] = fields {
                    self.add(tree, base + *offset);
                    fields = rest;
                }
            }
        }
    }

    const fn needs_care(&self) -> bool {
        self.has_pinned || self.has_requirements
    }

    /// Whether storing it takes no more than a copy into each of an archetype's columns.
    pub const fn is_plain(&self) -> bool {
        !self.needs_care() && !self.has_sparse && self.len <= Self::FLAT
    }

    /// Whether it is nothing but one sparse component, which calls for no more care.
    pub const fn is_lone_sparse(&self) -> bool {
        let Some((only, _)) = self.flat[0] else { return false };
        !self.needs_care()
            && self.has_sparse
            && self.len == 1
            && only.item.size() == self.item.size()
    }

    /// Calls `visit` with each component and its offset. Where `self` is a constant, the loop unrolls.
    #[inline(always)]
    pub fn each(&self, mut visit: impl FnMut(&'static Descriptor, usize)) {
        if self.len > Self::FLAT {
            return self.tree.each(0, &mut visit);
        }
        for position in 0..self.len {
            if let Some((descriptor, offset)) = self.flat[position] {
                visit(descriptor, offset);
            }
        }
    }
}

// SAFETY: the one component is the whole value.
#[diagnostic::do_not_recommend]
unsafe impl<T: Component> Bundle for T {
    const TREE: &'static BundleTree = &BundleTree::Component(Descriptor::of::<T>());
}

/// A bundle of a type that only this crate may insert.
#[repr(transparent)]
pub(crate) struct Unchecked<T>(pub T);

// SAFETY: the one component is the whole value.
unsafe impl<T: Stored> Bundle for Unchecked<T> {
    const TREE: &'static BundleTree = &BundleTree::Component(Descriptor::of::<T>());
}

macro_rules! tuple {
    ($($name:ident $position:tt)*) => {
        // SAFETY: each element is listed at its own offset.
        unsafe impl<$($name: Bundle),*> Bundle for ($($name,)*) {
            const FIELDS: &'static [(usize, &'static BundleTree)] =
                &[$((offset_of!(Self, $position), $name::TREE)),*];
        }
    };
}
for_each_tuple!(tuple);
