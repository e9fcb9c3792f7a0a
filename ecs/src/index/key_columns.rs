//! The one place where indexes read key columns.

#![allow(unsafe_code, reason = "reads key columns")]

use super::{Source, Spec, SpecPart};
use crate::component::{Readable, Rows};
use crate::entity::{ArchetypeIdx, Location};
use crate::key::{Coordinates, Packer, Sink};
use crate::query::WorldData;
use crate::rules::Declaration;
use crate::storage::Storage;
use crate::support::Threads;
use std::ops::Range;

/// An index's key columns, while they may be read.
pub(crate) struct KeyColumns<'a> {
    spec: &'a Spec,
    data: &'a WorldData,
}

impl<'a> KeyColumns<'a> {
    /// # Safety
    /// The spec is of this world. While the result lives, the members' key components are claimed, and
    /// this is a thread that may read them.
    #[inline]
    pub unsafe fn new(spec: &'a Spec, data: &'a WorldData) -> Self {
        Self { spec, data }
    }

    #[inline]
    pub fn spec(&self) -> &Spec {
        self.spec
    }

    #[inline]
    pub fn storage(&self) -> &Storage {
        &self.data.storage
    }

    pub fn threads(&self) -> Threads {
        self.data.threads
    }

    /// Lends `len` rows of one of the members' archetypes, in which every row is a member.
    #[inline]
    pub fn read(
        &self,
        at: ArchetypeIdx,
        rows: Rows<'_>,
        len: usize,
        read: impl FnOnce(&KeyRows<'_>),
    ) {
        let live = self.storage().archetype(at).len();
        assert!(self.spec.per_row.is_none());
        assert!(match rows {
            Rows::From(first) => first as usize + len <= live,
            Rows::Listed(rows) => rows.iter().all(|&row| (row as usize) < live),
        });
        let column = |&Source { component, .. }: &Source| {
            let column = self.storage().column(component, at).expect("a member has every part");
            column.values.start().cast_const()
        };
        // SAFETY: the rows are live, and `Self` exists only while the columns may be read.
        unsafe { KeyRows::lend(self.spec, column, (rows, len), read) }
    }

    /// Lends a row of one of the members' archetypes, if it is a member.
    #[inline(always)]
    pub fn read_one<R>(&self, at: Location, read: impl FnOnce(&KeyRows<'_>) -> R) -> Option<R> {
        let archetype = self.storage().archetype(at.archetype);
        assert!((at.row as usize) < archetype.len());
        if self.spec.per_row.as_ref().is_some_and(|members| !members.passes(archetype, at.row)) {
            return None;
        }
        let value = |source: &Source| self.storage().value_at(source.component, at).cast_const();
        // SAFETY: as in `read`. Each value is read as row 0 of a column.
        Some(unsafe { KeyRows::lend(self.spec, value, (Rows::From(0), 1), read) })
    }
}

/// Some rows of an index's key components, while they may be read.
#[derive(Clone, Copy)]
pub(crate) struct KeyRows<'a> {
    spec: &'a Spec,
    /// For each of the spec's sources.
    columns: &'a [*const u8],
    rows: Rows<'a>,
    len: usize,
}

impl KeyRows<'_> {
    /// # Safety
    /// `column` gives, for each of the spec's sources, values whose first `len` of `rows` may be read
    /// for as long as the result is used.
    #[inline(always)]
    pub unsafe fn lend<R>(
        spec: &Spec,
        column: impl Fn(&Source) -> *const u8,
        (rows, len): (Rows<'_>, usize),
        read: impl FnOnce(&KeyRows<'_>) -> R,
    ) -> R {
        let mut columns = [std::ptr::null(); Declaration::MAX_PARTS];
        let columns = &mut columns[..spec.sources.len()];
        for (start, source) in columns.iter_mut().zip(&spec.sources) {
            *start = column(source);
        }
        read(&KeyRows { spec, columns, rows, len })
    }

    #[inline]
    pub fn spec(&self) -> &Spec {
        self.spec
    }

    #[inline]
    pub fn parts(&self) -> Range<usize> {
        0..self.spec.parts.len()
    }

    /// Some of the rows, by their positions.
    #[inline]
    pub fn slice(&self, positions: Range<usize>) -> Self {
        assert!(positions.start <= positions.end && positions.end <= self.len);
        let rows = match self.rows {
            Rows::From(first) => Rows::From(first + positions.start as u32),
            Rows::Listed(rows) => Rows::Listed(&rows[positions.clone()]),
        };
        Self { rows, len: positions.len(), ..*self }
    }

    pub fn one_by_one(&self) -> impl Iterator<Item = Self> {
        (0..self.len).map(|position| self.slice(position..position + 1))
    }

    /// A part's columns, and the rows, of which `wanted` are to be read.
    #[inline]
    fn of(&self, part: &SpecPart, wanted: usize) -> (&[*const u8], Rows<'_>) {
        assert!(wanted <= self.len);
        (&self.columns[part.sources.clone()], self.rows)
    }

    /// Adds some parts to each row's key, after the bytes that are `used`. It tells how many then are.
    #[inline(always)]
    pub fn encode<K: Readable>(&self, parts: Range<usize>, used: usize, keys: &mut [K]) -> usize {
        let mut place = Packer { used, ..Packer::default() };
        for (part, number) in self.spec.parts[parts.clone()].iter().zip(parts) {
            place.descending = self.spec.layout.is_descending(number);
            // SAFETY: see `lend`. The spec pairs each reader with its components.
            unsafe { part.reader.read(&part.schema, self.of(part, keys.len()), &place, keys) };
            place.used += part.facts.width.unwrap_or(0);
        }
        place.used
    }

    /// Each element of an `each(..)` part in the first row.
    pub fn encode_elements(&self, part: usize, sink: &mut impl Sink) {
        let part = &self.spec.parts[part];
        let (columns, rows) = self.of(part, 1);
        // SAFETY: as in `encode`.
        unsafe { part.reader.encode(&part.schema, columns, rows.get(0), sink) };
    }

    /// Each row's last part, which is a place.
    #[inline]
    pub fn places(&self, places: &mut [Coordinates]) {
        let part = self.spec.parts.last().expect("a spatial index has a place");
        // SAFETY: as in `encode`.
        unsafe { part.reader.read_places(&part.schema, self.of(part, places.len()), places) };
    }
}
