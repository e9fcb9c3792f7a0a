//! What goes into a table, and what a hashed one gives back.

use crate::entity::{ArchetypeIdx, Location};

/// What a search finds: a place in the mirror that the table was given. With `each(..)` that is no row of
/// the world, so only [`EntryRows`] leads to one.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Entry(pub(super) Location);

impl Entry {
    #[inline]
    pub fn new(in_mirror: Location) -> Self {
        Self(in_mirror)
    }
}

/// The row of each entry. `None` where the table's mirror is that of the rows.
#[derive(Clone, Copy)]
pub(crate) struct EntryRows<'a>(pub Option<&'a [Location]>);

impl EntryRows<'_> {
    pub const NONE: Self = Self(None);

    #[inline]
    pub fn of(self, Entry(entry): Entry) -> Location {
        let Some(rows) = self.0 else { return entry };
        // Not rare, but this way the other indexes take no jump for each row.
        std::hint::cold_path();
        rows[entry.row as usize]
    }
}

/// One entity in an index.
#[derive(Clone, Default)]
pub(crate) struct Member<K> {
    pub key: K,
    /// The entity's index.
    pub tie: u32,
    pub at: Location,
}

impl<K: Clone + Default> Member<K> {
    #[inline]
    pub(super) fn order(&self) -> (&K, u32) {
        (&self.key, self.tie)
    }

    #[inline]
    pub(super) fn take(&mut self) -> Self {
        if std::mem::needs_drop::<K>() { std::mem::take(self) } else { self.clone() }
    }
}

/// What a hashed table has for one key: a member of a unique table, or a group.
#[derive(Clone, Copy)]
pub(crate) struct Hit(pub(super) u64);

impl Hit {
    /// No member is in the resource entity's archetype, so this is never `VACANT`.
    #[inline]
    pub(super) fn of(member: Location) -> Self {
        Self(u64::from(member.row) << 32 | u64::from(member.archetype.0))
    }

    #[inline]
    pub(super) fn location(self) -> Location {
        Location { archetype: ArchetypeIdx(self.0 as u32), row: (self.0 >> 32) as u32 }
    }

    /// In a unique table.
    #[inline]
    pub fn member(self) -> Entry {
        Entry(self.location())
    }
}
