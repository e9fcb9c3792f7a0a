//! A world's record of an index, static or dynamic.

use super::MakeTotals;
use crate::component::{ComponentIdx, PartReader, Readable, Registry};
use crate::key::{Bytes, Facts, Number, Numbers, Schema, Value};
use crate::storage::RowFilter;
use std::any::TypeId;
use std::ops::Range;

/// How keys are stored. For a declared index it is a constant, so lookups compile to one path.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Layout {
    /// Also with an empty key, whose members are then in entity order.
    pub sorted: bool,
    pub unique: bool,
    pub parts: usize,
    /// Of the whole key, if it is fixed.
    pub width: Option<usize>,
    /// The part that has several values.
    pub each: Option<usize>,
    /// Of a spatial index.
    pub place: Option<Numbers>,
    /// The type of the amounts, if it has a `sum`.
    pub sum: Option<Number>,
    /// Whether the parts before the last fit in a `u64`.
    pub has_short_prefix: bool,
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
            each: None,
            place: None,
            sum: None,
            has_short_prefix: true,
            descending: 0,
            declared_sorted: sorted,
        }
    }

    pub const fn with_part(mut self, facts: Facts, descending: bool, each: bool) -> Self {
        if each {
            self.each = Some(self.parts);
        }
        self.sorted = self.declared_sorted;
        self.has_short_prefix = self.fits(8);
        self.descending |= ((descending && self.sorted) as u32).wrapping_shl(self.parts as u32);
        self.width = Facts { width: self.width, ..facts }.and(facts).width;
        self.parts += 1;
        self
    }

    /// Makes the last part, which has these facts, the members' place.
    pub const fn spatial(self, facts: Facts) -> Self {
        Self { place: facts.place(), ..self }
    }

    /// Gives it a `sum` of amounts with these facts.
    pub const fn summing(self, facts: Facts) -> Self {
        Self { sum: facts.amount(), ..self }
    }

    #[inline]
    pub const fn is_descending(self, part: usize) -> bool {
        self.descending.wrapping_shr(part as u32) & 1 == 1
    }

    /// Whether `K` is the form of its keys. The three forms differ in size.
    #[inline]
    pub const fn is_held_in<K: Readable>(self) -> bool {
        size_of::<K>()
            == if self.fits(8) {
                8
            } else if self.fits(16) {
                16
            } else {
                size_of::<Bytes>()
            }
    }

    #[inline]
    pub const fn fits(self, bytes: usize) -> bool {
        matches!(self.width, Some(width) if width <= bytes)
    }
}

/// A component that a part reads.
#[derive(Clone)]
pub(crate) struct Source {
    pub component: ComponentIdx,
    /// The Rust type in its column.
    pub item: TypeId,
}

#[derive(Clone)]
pub(crate) struct SpecPart {
    /// Its stretch of the spec's.
    pub sources: Range<usize>,
    pub reader: PartReader,
    pub schema: Schema,
    pub facts: Facts,
}

/// A declaration in one world's terms, static or dynamic.
#[derive(Clone)]
pub(crate) struct Spec {
    pub name: String,
    pub parts: Vec<SpecPart>,
    pub sources: Vec<Source>,
    pub members: RowFilter,
    /// What sparse components leave to ask of each row in the members' archetypes.
    pub per_row: Option<RowFilter>,
    pub layout: Layout,
    /// That of the index of its amounts, which has the same members.
    pub sum: Option<(Box<Spec>, MakeTotals)>,
}

/// The options that say who is a member, beside having the key's parts.
pub(crate) struct Membership {
    pub with: Vec<ComponentIdx>,
    pub not: Vec<ComponentIdx>,
    pub allow: Vec<ComponentIdx>,
    /// A relation's own index skips no one, as it serves the clean-up. Its lookups do.
    pub is_relation: bool,
}

/// What equal declarations at run time have in common.
pub(super) type Identity = (String, Vec<ComponentIdx>, RowFilter, Layout);

impl Spec {
    pub fn new(
        name: String,
        (parts, sources): (Vec<SpecPart>, Vec<Source>),
        membership: Membership,
        layout: Layout,
        registry: &Registry,
    ) -> Self {
        let Membership { with, not, allow, is_relation } = membership;
        let with = distinct(sources.iter().map(|source| source.component).chain(with).collect());
        let not = distinct(not).into_iter().map(RowFilter::Without);
        let allow = distinct(allow).into_iter().map(RowFilter::Allow);
        let mut members =
            Vec::from_iter(with.into_iter().map(RowFilter::With).chain(not).chain(allow));
        if !is_relation {
            let mut named = Vec::from_iter(members.iter().flat_map(RowFilter::named));
            // A sleeper's key stays taken.
            named.extend(layout.unique.then_some(ComponentIdx::DISABLED));
            members.extend(RowFilter::skipping(&named, registry));
        }
        let members = RowFilter::All(members);
        Self { per_row: members.per_row(), members, name, parts, sources, layout, sum: None }
    }

    /// Where the last part is the amount of a `sum`, and no part of the key.
    pub fn with_totals(mut self, make: Option<MakeTotals>) -> Self {
        let Some(make) = make else { return self };
        let amount = self.parts.pop().expect("it has an amount");
        let sources = self.sources.split_off(amount.sources.start);
        let layout =
            Layout::new(false, false).with_part(amount.facts, false, false).summing(amount.facts);
        let parts = vec![SpecPart { sources: 0..sources.len(), ..amount }];
        let amounts = Self { parts, sources, layout, ..self.clone() };
        Self { sum: Some((Box::new(amounts), make)), ..self }
    }

    /// Those of the key, and then those of the amount.
    pub fn all_sources(&self) -> impl Iterator<Item = &Source> {
        self.sources.iter().chain(self.sum.iter().flat_map(|sum| &sum.0.sources))
    }

    pub(super) fn identity(&self) -> Identity {
        let key = self.all_sources().map(|source| source.component).collect();
        (self.name.clone(), key, self.members.clone(), self.layout)
    }

    /// The components that a lookup claims, each once.
    pub fn columns(&self) -> Vec<ComponentIdx> {
        distinct(self.all_sources().map(|source| source.component).collect())
    }

    /// Those that the key reads.
    pub fn key_columns(&self) -> Vec<ComponentIdx> {
        distinct(self.sources.iter().map(|source| source.component).collect())
    }

    /// The value of each part of an encoded key. `None` if a hand-written `Key` belies its schema.
    pub fn decode(&self, key: &Bytes) -> Option<Vec<Value>> {
        let mut bytes = key.iter();
        let decode = |(at, part): (usize, &SpecPart)| {
            let flip = if self.layout.is_descending(at) { u8::MAX } else { 0 };
            part.schema.decode(&mut bytes.by_ref().map(|byte| byte ^ flip))
        };
        self.parts.iter().enumerate().map(decode).collect()
    }

    /// An encoded key, as Rust would write its values.
    pub fn describe(&self, key: &Bytes) -> String {
        match self.decode(key) {
            Some(values) if values.len() == 1 => values[0].to_string(),
            Some(values) => Value::Tuple(values).to_string(),
            None => "(a key that its schema does not describe)".into(),
        }
    }
}

fn distinct(mut components: Vec<ComponentIdx>) -> Vec<ComponentIdx> {
    components.sort_unstable();
    components.dedup();
    components
}
