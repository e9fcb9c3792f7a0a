//! Parents and children, as linked lists beside the entity table. Linking and cutting take constant
//! time, and nothing recurses. Children are listed in the order in which they were attached.

use crate::entity::{ByIndex, Entity};
use crate::support::{Blocks, Stamps};
use std::ops::Range;

/// The resource entity is never linked, so its index means "none".
const NONE: u32 = 0;

/// Entities, by index.
pub(crate) type Indexes = smallvec::SmallVec<[u32; 8]>;

#[derive(Clone, Copy, Default)]
struct Links {
    parent: u32,
    first_child: u32,
    /// The first child's is the last, which saves the parent a second link.
    previous: u32,
    next: u32,
}

/// By entity index. A world without links holds none.
#[derive(Default)]
pub(crate) struct Hierarchy(ByIndex<Links>);

/// The links as a snapshot found them. Those of transient entities are there, as the lists of siblings
/// lead through them.
#[derive(Clone)]
pub(super) struct LinksCopy {
    ordinary: Blocks<Vec<Links>>,
    transient: Vec<Links>,
}

impl Default for LinksCopy {
    fn default() -> Self {
        Self { ordinary: Blocks::of_values(), transient: Vec::new() }
    }
}

impl LinksCopy {
    pub fn follow(&mut self, Hierarchy(links): &Hierarchy, changed: &[Range<usize>]) {
        self.ordinary.follow(&links.ordinary, changed.iter().cloned());
        self.transient.clone_from(&links.transient);
    }

    pub fn to_hierarchy(&self) -> Hierarchy {
        let mut hierarchy = Hierarchy::default();
        hierarchy.restore(self, &Self::default(), Vec::new());
        hierarchy
    }
}

impl Hierarchy {
    #[inline]
    fn links(&self, index: u32) -> Links {
        self.0.get(index).copied().unwrap_or_default()
    }

    #[inline]
    pub fn parent(&self, index: u32) -> Option<u32> {
        Some(self.links(index).parent).filter(|&parent| parent != NONE)
    }

    #[inline]
    pub fn is_linked(&self, index: u32) -> bool {
        self.has_children(index) || self.parent(index).is_some()
    }

    #[inline]
    pub fn has_children(&self, index: u32) -> bool {
        self.links(index).first_child != NONE
    }

    pub(super) fn stamps(&self) -> &Stamps {
        &self.0.stamps
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.0.shrink(|links| links.parent == NONE && links.first_child == NONE);
    }

    /// The entity itself, then its ancestors.
    pub fn lineage(&self, index: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(index), |&index| self.parent(index))
    }

    /// Whether `child` is `parent` or one of its ancestors. It walks up from `parent` for no more
    /// steps than `child` has descendants, so joining two trees costs the smaller one's size.
    #[inline]
    pub fn would_cycle(&self, child: u32, parent: u32) -> bool {
        self.lineage(parent).zip(self.walk(child)).any(|(ancestor, _)| ancestor == child)
    }

    /// `root` and its descendants, depth first and without allocating.
    #[inline]
    pub fn walk(&self, root: u32) -> impl Iterator<Item = u32> {
        std::iter::once(root).chain(self.descendants(root))
    }

    /// Depth first, and without allocating.
    #[inline]
    pub fn descendants(&self, root: u32) -> impl Iterator<Item = u32> {
        let mut coming = self.links(root).first_child;
        std::iter::from_fn(move || {
            let index = (coming != NONE).then_some(coming)?;
            let mut links = self.links(index);
            coming = links.first_child;
            if coming == NONE {
                while links.next == NONE && links.parent != root {
                    links = self.links(links.parent);
                }
                coming = links.next;
            }
            Some(index)
        })
    }

    /// Makes `child` the last child of `parent`.
    #[inline]
    pub fn link(&mut self, child: u32, parent: u32) {
        self.cut(child);
        self.0.entry(child, Links::default());
        let previous = match self.0.entry(parent, Links::default()).first_child {
            NONE => {
                self.0[parent].first_child = child;
                child
            }
            first => {
                let last = std::mem::replace(&mut self.0[first].previous, child);
                self.0[last].next = child;
                last
            }
        };
        let links = &mut self.0[child];
        (links.parent, links.previous, links.next) = (parent, previous, NONE);
    }

    /// Takes an entity from its parent, if it has one.
    #[inline]
    pub fn cut(&mut self, child: u32) {
        let Links { parent, first_child, previous, next } = self.links(child);
        if parent == NONE {
            return;
        }
        let first = self.0[parent].first_child;
        match first == child {
            true => self.0[parent].first_child = next,
            false => self.0[previous].next = next,
        }
        self.0[if next == NONE { first } else { next }].previous = previous;
        self.0[child] = Links { first_child, ..Links::default() };
    }

    /// An ordinary entity that has a transient parent, with that.
    pub fn first_under_transient(&self) -> Option<(u32, u32)> {
        self.0.transient_indexes().find_map(|parent| {
            Some((self.children(parent).find(|&child| child < Entity::FIRST_TRANSIENT)?, parent))
        })
    }

    pub fn ordinary_slots(&self) -> usize {
        self.0.ordinary.len()
    }

    pub fn next_ordinary_sibling(&self, child: u32) -> Option<u32> {
        let mut next = self.links(child).next;
        while next >= Entity::FIRST_TRANSIENT {
            next = self.links(next).next;
        }
        (next != NONE).then_some(next)
    }

    /// The ordinary entities whose next sibling is transient.
    pub fn before_transient(&self) -> impl Iterator<Item = u32> {
        let previous = self.0.transient_indexes().map(|index| self.links(index).previous);
        previous.filter(|&at| at < Entity::FIRST_TRANSIENT && self.links(at).next != NONE)
    }

    /// Each transient entity that has a parent, with that. Siblings come in their order.
    pub fn transient_children(&self) -> Vec<(u32, u32)> {
        let mut parents =
            Vec::from_iter(self.0.transient_indexes().filter_map(|at| self.parent(at)));
        parents.sort_unstable();
        parents.dedup();
        let of = |parent| self.children(parent).map(move |child| (child, parent));
        parents.into_iter().flat_map(of).filter(|link| link.0 >= Entity::FIRST_TRANSIENT).collect()
    }

    /// Takes another hierarchy's ordinary entities in place of its own. Its transient ones keep their
    /// parents, and come after the ordinary children. The other has no ordinary child of a transient
    /// parent.
    pub fn replace_ordinary(&mut self, other: Self) {
        let kept = self.transient_children();
        *self = other;
        self.relink_transient(kept);
    }

    /// Returns to a copy, from `base` with some `changed` links. [`Self::relink_transient`] is due.
    pub(super) fn restore(
        &mut self,
        copy: &LinksCopy,
        base: &LinksCopy,
        changed: Vec<Range<usize>>,
    ) {
        self.0.transient.clone_from(&copy.transient);
        self.0.restore(
            [&copy.ordinary, &base.ordinary],
            changed,
            Links::default(),
            <[_]>::copy_from_slice,
        );
    }

    /// Leaves transient entities no parents but these.
    pub(super) fn relink_transient(&mut self, kept: Vec<(u32, u32)>) {
        self.0.transient_indexes().for_each(|index| self.cut(index));
        kept.into_iter().for_each(|(child, parent)| self.link(child, parent));
    }

    #[inline]
    pub fn children(&self, parent: u32) -> impl Iterator<Item = u32> {
        let first = self.links(parent).first_child;
        let all = std::iter::successors(Some(first), |&child| Some(self.links(child).next));
        all.take_while(|&child| child != NONE)
    }

    /// [`Self::children`], in runs of consecutive indexes, of at most `longest`. Following a run need not wait
    /// for each link in turn. Each comes with whether any in it has children.
    #[inline]
    pub(super) fn child_runs(
        &self,
        parent: u32,
        longest: usize,
    ) -> impl Iterator<Item = (Range<u32>, bool)> {
        let mut next = self.links(parent).first_child;
        std::iter::from_fn(move || {
            let (first, mut end, mut grandchildren) = ((next != NONE).then_some(next)?, next, NONE);
            for links in self.0.from(first).iter().take(longest) {
                (end, next) = (end + 1, links.next);
                grandchildren |= links.first_child;
                if next != end {
                    break;
                }
            }
            Some((first..end, grandchildren != NONE))
        })
    }

    /// Appends an entity's children, in entity order.
    pub fn children_into(&self, parent: u32, indexes: &mut Indexes) {
        let start = indexes.len();
        indexes.extend(self.children(parent));
        indexes[start..].sort_unstable();
    }

    /// `root` and its descendants, parents first.
    pub fn subtree(&self, root: u32) -> Indexes {
        let mut indexes = Indexes::from_slice(&[root]);
        let mut visited = 0;
        while let Some(&parent) = indexes.get(visited) {
            self.children_into(parent, &mut indexes);
            visited += 1;
        }
        indexes
    }
}
