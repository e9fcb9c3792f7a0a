//! What an index is: as the constants that `#[index]` writes, and as a world's run-time record.

use crate::component::{ComponentIdx, Descriptor, PartReader, Reader, Registry};
use crate::key::{Bytes, Facts, Schema, Value};
use crate::rules::{Access, Declaration, Mode, Purpose};
use crate::storage::RowFilter;
use std::collections::BTreeSet;

/// A type that is declared with [`#[index]`](macro@crate::index).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an index",
    note = "declare one with `#[index(key = ..)] struct Name;`, or put `#[index]` on the component"
)]
pub trait Index: 'static {
    /// A `DeclaredKey`.
    #[doc(hidden)]
    type Key;
    #[doc(hidden)]
    const DECLARED: Declared;
    /// Its `with` and `not`.
    #[doc(hidden)]
    const FILTER: Access;
}

/// An index that is declared `unique`. It cannot be implemented by hand.
#[diagnostic::on_unimplemented(
    message = "this call needs a `unique` index, and `{Self}` is not one",
    label = "needs `unique`",
    note = "add `unique` to its `#[index(..)]`, or use `find`, which gives every member with the key"
)]
pub trait Unique: Index {}
#[diagnostic::do_not_recommend]
impl<I: Index<Key: UniqueKey>> Unique for I {}

/// An index that is declared `sorted`. It cannot be implemented by hand.
#[diagnostic::on_unimplemented(
    message = "this needs a `sorted` index, and `{Self}` is not one",
    label = "needs `sorted`",
    note = "add `sorted` to its `#[index(..)]`: a hashed index finds only whole keys, and has no \
            prefixes, comparisons or ranks"
)]
pub trait Sorted: Index {}
#[diagnostic::do_not_recommend]
impl<I: Index<Key: SortedKey>> Sorted for I {}

/// An index that can list all its members: one that is `sorted`, or has an empty key. It cannot be
/// implemented by hand.
#[diagnostic::on_unimplemented(
    message = "going through all members needs a `sorted` index, and `{Self}` is not one",
    label = "needs `sorted`",
    note = "add `sorted` to its `#[index(..)]`, or use a `Query`"
)]
pub trait Ordered: Index {}
#[diagnostic::do_not_recommend]
impl<I: Index<Key: OrderedKey>> Ordered for I {}

/// The declaration of the index `I` as a type, which decides the calls that compile.
pub struct DeclaredKey<I, const UNIQUE: bool, const SORTED: bool, const ORDERED: bool>(I);

pub trait UniqueKey {}
impl<I, const S: bool, const O: bool> UniqueKey for DeclaredKey<I, true, S, O> {}

pub trait SortedKey {}
impl<I, const U: bool, const O: bool> SortedKey for DeclaredKey<I, U, true, O> {}

pub trait OrderedKey {}
impl<I, const U: bool, const S: bool> OrderedKey for DeclaredKey<I, U, S, true> {}

/// The types of an index's parts, as the list `(A, (B, ()))` and as a message shows them. They are
/// parameters because an associated type of a public index could not name private components.
///
/// Soundness does not rest on it: wrong types encode a key that is in no table.
pub trait KeyValues<List, Shown> {}

impl<I: KeyValues<List, Shown>, List, Shown, const U: bool, const S: bool, const O: bool>
    KeyValues<List, Shown> for DeclaredKey<I, U, S, O>
{
}

/// One part of a declared key. A `None` stands for a mistake that the rules have reported.
#[allow(missing_docs)]
pub struct Part {
    pub component: Option<&'static Descriptor>,
    pub reader: Option<Reader>,
    pub descending: bool,
}

/// The options of `#[index]`.
#[allow(missing_docs)]
pub struct Declared {
    pub name: &'static str,
    pub key: &'static [Part],
    pub with: &'static [Option<&'static Descriptor>],
    pub not: &'static [Option<&'static Descriptor>],
    pub sorted: bool,
    pub unique: bool,
}

impl Declared {
    pub(crate) const fn layout(&self) -> Layout {
        let mut layout = Layout::new(self.sorted, self.unique);
        let mut parts = self.key;
        while let [part, rest @ ..] = parts {
            if let Some(reader) = &part.reader {
                layout = layout.with_part(reader.facts, part.descending);
            }
            parts = rest;
        }
        layout
    }

    /// The key parts' nodes in an access tree.
    pub(crate) const fn access(
        &self,
        mode: Mode,
        purpose: Purpose,
    ) -> [Access; Declaration::MAX_PARTS] {
        let mut nodes = [Access::NONE; Declaration::MAX_PARTS];
        let mut at = 0;
        while at < self.key.len() && at < nodes.len() {
            if let Some(component) = self.key[at].component {
                nodes[at] = Access::Value(&component.label, mode, purpose);
            }
            at += 1;
        }
        nodes
    }

    pub(crate) fn spec(&self, registry: &Registry) -> Spec {
        const CHECKED: &str = "`#[index]` has checked the declaration";
        let component = |own: &Option<&Descriptor>| registry.described(own.expect(CHECKED));
        let part = |part: &Part| {
            let reader = part.reader.expect(CHECKED);
            assert_eq!(reader.source, part.component.expect(CHECKED).item.id, "{CHECKED}");
            SpecPart {
                component: component(&part.component),
                item: reader.source,
                source: PartReader::Declared(reader),
                schema: (reader.schema)(),
                facts: reader.facts,
            }
        };
        let with = self.with.iter().map(component);
        let not = self.not.iter().map(component);
        Spec::new(self.name.into(), self.key.iter().map(part).collect(), with, not, self.layout())
    }
}

/// How keys are stored. For a declared index it is a constant, so lookups compile to one path.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Layout {
    /// Also with an empty key, whose members are then in entity order.
    pub sorted: bool,
    pub unique: bool,
    pub parts: usize,
    /// Of the whole key, if it is fixed.
    pub width: Option<usize>,
    /// A bit for each part.
    descending: u32,
    declared_sorted: bool,
}

impl Layout {
    pub const fn new(sorted: bool, unique: bool) -> Self {
        Self {
            sorted: true,
            unique,
            parts: 0,
            width: Some(0),
            descending: 0,
            declared_sorted: sorted,
        }
    }

    pub const fn with_part(mut self, facts: Facts, descending: bool) -> Self {
        self.sorted = self.declared_sorted;
        self.descending |= ((descending && self.sorted) as u32).wrapping_shl(self.parts as u32);
        self.width = Facts { width: self.width, ..facts }.and(facts).width;
        self.parts += 1;
        self
    }

    #[inline]
    pub const fn is_descending(self, part: usize) -> bool {
        self.descending.wrapping_shr(part as u32) & 1 == 1
    }

    pub const fn fits(self, bytes: usize) -> bool {
        matches!(self.width, Some(width) if width <= bytes)
    }
}

pub(crate) struct SpecPart {
    pub component: ComponentIdx,
    /// The Rust type in its column.
    pub item: std::any::TypeId,
    pub source: PartReader,
    pub schema: Schema,
    pub facts: Facts,
}

/// A declaration in one world's terms, static or dynamic.
pub(crate) struct Spec {
    pub name: String,
    pub parts: Vec<SpecPart>,
    pub members: RowFilter,
    pub layout: Layout,
}

/// What equal declarations at run time have in common.
pub(super) type Identity = (String, Vec<ComponentIdx>, RowFilter, Layout);

impl Spec {
    pub fn new(
        name: String,
        parts: Vec<SpecPart>,
        with: impl Iterator<Item = ComponentIdx>,
        not: impl Iterator<Item = ComponentIdx>,
        layout: Layout,
    ) -> Self {
        let with: BTreeSet<_> = parts.iter().map(|part| part.component).chain(with).collect();
        let not = BTreeSet::from_iter(not).into_iter().map(RowFilter::Without);
        let members = RowFilter::All(with.into_iter().map(RowFilter::With).chain(not).collect());
        Self { members, name, parts, layout }
    }

    pub(super) fn identity(&self) -> Identity {
        let key = self.parts.iter().map(|part| part.component).collect();
        (self.name.clone(), key, self.members.clone(), self.layout)
    }

    /// The components that the key reads, each once.
    pub fn columns(&self) -> Vec<ComponentIdx> {
        let mut columns: Vec<_> = self.parts.iter().map(|part| part.component).collect();
        columns.sort_unstable();
        columns.dedup();
        columns
    }

    /// An encoded key, as Rust would write its values.
    pub fn describe(&self, key: &Bytes) -> String {
        let mut bytes = key.iter();
        let decode = |(at, part): (usize, &SpecPart)| {
            let flip = if self.layout.is_descending(at) { u8::MAX } else { 0 };
            part.schema.decode(&mut bytes.by_ref().map(|byte| byte ^ flip))
        };
        match self.parts.iter().enumerate().map(decode).collect::<Option<Vec<_>>>() {
            Some(values) if values.len() == 1 => values[0].to_string(),
            Some(values) => Value::Tuple(values).to_string(),
            None => "(a key that its schema does not describe)".into(),
        }
    }
}
