//! A world's record of an index, static or dynamic.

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
#[derive(Clone, Copy)]
pub(crate) struct Source {
    pub component: ComponentIdx,
    /// The Rust type in its column.
    pub item: TypeId,
}

pub(crate) struct SpecPart {
    /// Its stretch of the spec's.
    pub sources: Range<usize>,
    pub reader: PartReader,
    pub schema: Schema,
    pub facts: Facts,
}

/// A declaration in one world's terms, static or dynamic.
pub(crate) struct Spec {
    pub name: String,
    pub parts: Vec<SpecPart>,
    pub sources: Vec<Source>,
    /// Those, and then the sources of the amount.
    pub all_sources: Vec<Source>,
    pub members: RowFilter,
    /// What sparse components leave to ask of each row in the members' archetypes.
    pub per_row: Option<RowFilter>,
    pub layout: Layout,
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
        let Membership { mut with, not, allow, is_relation } = membership;
        with.append(&mut components(&sources));
        let kinds: [(_, fn(_) -> _); 3] =
            [(with, RowFilter::With), (not, RowFilter::Without), (allow, RowFilter::Allow)];
        let (mut members, mut named) = (Vec::new(), Vec::new());
        for (components, filter) in kinds {
            for component in distinct(components) {
                members.push(filter(component));
                named.push(component);
            }
        }
        if !is_relation {
            // A sleeper's key stays taken.
            named.extend(layout.unique.then_some(ComponentIdx::DISABLED));
            members.extend(RowFilter::skipping(&named, registry));
        }
        let (members, all_sources) = (RowFilter::All(members), sources.clone());
        Self { per_row: members.per_row(), members, name, parts, sources, all_sources, layout }
    }

    /// Where the last part is the amount of a `sum`, and no part of the key: gives that to an index of its
    /// own, which has the same members.
    pub(super) fn split_off_amounts(&mut self) -> Self {
        let amount = self.parts.pop().expect("it has an amount");
        let sources = self.sources.split_off(amount.sources.start);
        Self {
            name: self.name.clone(),
            members: self.members.clone(),
            per_row: self.per_row.clone(),
            layout: Layout::new(false, false)
                .with_part(amount.facts, false, false)
                .summing(amount.facts),
            parts: vec![SpecPart { sources: 0..sources.len(), ..amount }],
            all_sources: sources.clone(),
            sources,
        }
    }

    pub(super) fn identity(&self) -> Identity {
        (self.name.clone(), components(&self.all_sources), self.members.clone(), self.layout)
    }

    /// The components that a lookup claims, each once.
    pub fn columns(&self) -> Vec<ComponentIdx> {
        distinct(components(&self.all_sources))
    }

    /// Those that the key reads.
    pub fn key_columns(&self) -> Vec<ComponentIdx> {
        distinct(components(&self.sources))
    }

    /// The value of each part of an encoded key. `None` if a hand-written `Key` belies its schema.
    pub fn decode(&self, key: &Bytes) -> Option<Vec<Value>> {
        let (mut bytes, mut values) = (key.iter(), Vec::new());
        for (at, part) in self.parts.iter().enumerate() {
            let flip = if self.layout.is_descending(at) { u8::MAX } else { 0 };
            values.push(part.schema.decode(&mut bytes.by_ref().map(|byte| byte ^ flip))?);
        }
        Some(values)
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

fn components(sources: &[Source]) -> Vec<ComponentIdx> {
    sources.iter().map(|source| source.component).collect()
}

fn distinct(mut components: Vec<ComponentIdx>) -> Vec<ComponentIdx> {
    components.sort_unstable();
    components.dedup();
    components
}
