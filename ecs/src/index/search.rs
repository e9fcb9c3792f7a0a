//! One question to an index: values for the first parts, then any comparisons on the next.

use super::Layout;
use super::any_engine::Keyed;
use super::table::{Found, Mirror, PAST_EVERY_TIE, Table};
use crate::entity::{Entities, Entity};
use crate::key::{Packed, Packer, Sink};
use std::ops::Range;

/// How a part's value stands to a given one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Less,
    AtMost,
    Greater,
    AtLeast,
    Unequal,
}

/// The values that are given so far.
pub struct Prefix<'a, K> {
    packer: Packer<K>,
    entities: &'a Entities,
    /// It holds a dead handle.
    hopeless: bool,
}

pub struct Search<'a, K: Packed> {
    table: &'a Table<K>,
    mirror: &'a Mirror<K>,
    layout: Layout,
    prefix: Prefix<'a, K>,
    parts: usize,
    /// The ranks that the comparisons allow at each end, where they say.
    ends: [Option<u32>; 2],
    gaps: Vec<Range<u32>>,
}

// A debug build would copy what is `inline(always)` into each caller, and gain nothing.
impl<'a, K: Packed> Search<'a, K> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn new(keyed: &Keyed<'a, K>, entities: &'a Entities, layout: Layout) -> Self {
        let Keyed { table, mirror } = *keyed;
        let prefix = Prefix::new(entities);
        Self { table, mirror, layout, prefix, parts: 0, ends: [None; 2], gaps: Vec::new() }
    }

    /// The next part equals what `encode` writes.
    #[inline(always)]
    pub(crate) fn equal<R>(&mut self, encode: impl FnOnce(&mut Prefix<'a, K>) -> R) -> R {
        // `encode` may be a real call, which would pin all of `self` in memory if it borrowed a
        // field.
        let packer = Packer {
            descending: self.layout.is_descending(self.parts),
            ..std::mem::take(&mut self.prefix.packer)
        };
        let mut prefix = Prefix { packer, ..self.prefix };
        let encoded = encode(&mut prefix);
        (self.prefix, self.parts) = (prefix, self.parts + 1);
        encoded
    }

    /// The next part stands in this operator to what `encode` writes.
    #[inline(always)]
    pub(crate) fn compare<R>(
        &mut self,
        operator: Operator,
        encode: impl FnOnce(&mut Packer<K>) -> R,
    ) -> R {
        let descending = self.layout.is_descending(self.parts);
        let mut bound = Packer { descending, ..self.prefix.packer.clone() };
        let encoded = encode(&mut bound);
        if operator == Operator::Unequal {
            self.gaps.push(self.rank_before(&bound)..self.rank_after(bound));
            return encoded;
        }
        let is_start = matches!(operator, Operator::Greater | Operator::AtLeast) != descending;
        let includes = matches!(operator, Operator::AtLeast | Operator::AtMost);
        let rank =
            if is_start == includes { self.rank_before(&bound) } else { self.rank_after(bound) };
        let (end, tighter): (_, fn(u32, u32) -> u32) =
            if is_start { (0, u32::max) } else { (1, u32::min) };
        self.ends[end] = Some(self.ends[end].map_or(rank, |known| tighter(known, rank)));
        encoded
    }

    #[inline]
    fn rank_before(&self, start: &Packer<K>) -> u32 {
        if start.used == 0 { 0 } else { self.table.tree().rank(&start.key, 0) }
    }

    #[inline]
    fn rank_after(&self, start: Packer<K>) -> u32 {
        let tree = self.table.tree();
        start.key.successor(start.used).map_or(tree.len(), |next| tree.rank(&next, 0))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn all(&mut self) -> Found<'a> {
        if self.prefix.hopeless {
            return Found::listed(&[]);
        }
        if !self.layout.sorted {
            let hit = self.table.hit(self.mirror, self.layout.unique, &self.prefix.packer.key);
            let Some(hit) = hit else { return Found::listed(&[]) };
            return self.table.members(self.layout.unique, hit);
        }
        let start = self.ends[0].unwrap_or_else(|| self.rank_before(&self.prefix.packer));
        let end = self.ends[1].unwrap_or_else(|| self.rank_after(self.prefix.packer.clone()));
        let tree = self.table.tree();
        if self.gaps.is_empty() {
            Found::ranked(tree, start..end)
        } else {
            Found::with_gaps(tree, start..end, std::mem::take(&mut self.gaps))
        }
    }

    /// The members with exactly the key that is given so far. None is there twice.
    #[inline]
    pub(crate) fn exactly(&mut self) -> Found<'a> {
        if self.prefix.hopeless || !self.layout.sorted {
            return self.all();
        }
        let (tree, key) = (self.table.tree(), &self.prefix.packer.key);
        Found::ranked(tree, tree.rank(key, 0)..tree.rank(key, PAST_EVERY_TIE))
    }

    /// The whole key, unless it can find nothing.
    #[inline(always)]
    pub(crate) fn into_key(self) -> Option<K> {
        self.prefix.into_key()
    }
}

impl<'a, K: Packed> Prefix<'a, K> {
    #[inline]
    pub(crate) fn new(entities: &'a Entities) -> Self {
        Self { packer: Packer::default(), entities, hopeless: false }
    }

    /// Unless it can find nothing.
    #[inline]
    pub(crate) fn into_key(self) -> Option<K> {
        (!self.hopeless).then_some(self.packer.key)
    }
}

impl<K: Packed> Sink for Prefix<'_, K> {
    #[inline]
    fn bits(&mut self, value: u64, bytes: usize) {
        self.packer.bits(value, bytes);
    }

    #[inline(always)]
    fn text(&mut self, text: &str) {
        self.packer.text(text);
    }

    #[inline]
    fn entity(&mut self, entity: Entity) {
        self.hopeless |= !self.entities.exists(entity);
        self.packer.entity(entity);
    }
}
