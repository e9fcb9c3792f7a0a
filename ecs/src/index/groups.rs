//! Going through an index a key at a time.

#![allow(unsafe_code, reason = "ties the rows that it hands out to a borrow of the lookup")]

use super::abilities::ByKey;
use super::table::Found;
use super::totals::{Summed, Total, Unfiltered, sealed::Sealed};
use super::{Index, KeyClaim, Lookup, Matches, Opened, with_table};
use crate::key::{Bytes, Packed};
use crate::query::{PlainFilter, Row};
use crate::storage::RowFilter;
use std::marker::PhantomData;

/// The members of one key that a lookup counts, and how many those are.
pub(crate) type Counted<'a> = (Found<'a>, usize);

/// These are `inline`, so that only a program which calls them compiles them.
impl Opened<'_> {
    /// In key order if the index is sorted, and otherwise in the order of their first members.
    #[inline]
    pub fn groups(&self, filter: Option<RowFilter>) -> Box<dyn Iterator<Item = Counted<'_>> + '_> {
        let all = with_table!(self.index.spec.layout, self, keyed => keyed.table.groups());
        let is_whole = !self.is_scoped() && filter.is_none();
        let count = move |found: Found<'_>| {
            let mut rows = self.counted_rows(found.clone(), filter.as_ref());
            let first = self.storage().entity_at(rows.next()?);
            Some((first.index(), if is_whole { found.len() } else { 1 + rows.count() }))
        };
        let counted = all.filter_map(move |found| Some((count(found.clone())?, found)));
        if self.index.spec.layout.sorted {
            return Box::new(counted.map(|((_, len), found)| (found, len)));
        }
        // With `each(..)` a member is the first of several groups, which then go by their keys.
        let mut counted = Vec::from_iter(counted);
        counted.sort_unstable_by(|((one, _), its), ((other, _), theirs)| {
            one.cmp(other).then_with(|| self.key_of(its).cmp(&self.key_of(theirs)))
        });
        Box::new(counted.into_iter().map(|((_, len), found)| (found, len)))
    }

    /// The encoded key of a group.
    #[inline]
    pub fn key_of(&self, group: &Found<'_>) -> Bytes {
        let first = group.clone().next().expect("no group is empty");
        with_table!(self.index.spec.layout, self, keyed => Bytes::of(&keyed.seen(first).key))
    }
}

/// The members of an index that have one key, from [`Lookup::groups`].
pub struct Group<'a, I, Q, F = ()> {
    opened: &'a Opened<'a>,
    members: Counted<'a>,
    _types: PhantomData<fn(I, F) -> Q>,
}

impl<I: Index, Q: Row, F: PlainFilter, C: KeyClaim> Lookup<'_, I, Q, F, C> {
    /// A group for each key that has members. They come in key order if the index is sorted, and
    /// otherwise in the order of their first members.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component)] struct Team(u8);
    /// #[derive(Component)] struct Gold(u32);
    /// #[index(key = Team, sum = Gold)] struct Wealth;
    ///
    /// let mut world = World::new();
    /// world.spawn_batch([(Team(2), Gold(5)), (Team(1), Gold(100)), (Team(2), Gold(7))]);
    ///
    /// let wealth = world.lookup::<Wealth, &Team>();
    /// let teams = wealth.groups().map(|group| (group.iter().next().unwrap().0, group.len(), group.total()));
    /// assert!(teams.eq([(2, 2, 12), (1, 1, 100)]));
    /// ```
    pub fn groups(&self) -> impl Iterator<Item = Group<'_, I, Q, F>>
    where
        I: ByKey,
    {
        let groups = self.opened.groups(self.counted());
        groups.map(|members| Group { opened: &self.opened, members, _types: PhantomData })
    }
}

#[allow(clippy::len_without_is_empty, reason = "none is empty")]
impl<'a, I: Index, Q: Row, F> Group<'a, I, Q, F> {
    /// How many members it has, whether or not they match `Q`.
    pub fn len(&self) -> usize {
        self.members.1
    }

    /// Their total. See [`Lookup::total`].
    pub fn total<T: Total>(&self) -> T
    where
        I: Summed<Total = T>,
        F: Unfiltered,
    {
        Sealed::of(&self.opened.total(self.members.0.clone()))
    }

    /// Their rows, read-only, in entity order. To know the key, put its parts in `Q`.
    pub fn iter(&self) -> Matches<'a, Q::ReadOnly> {
        // SAFETY: `Q` is the lookup's, and the rows are only read while that is borrowed.
        unsafe { self.opened.rows(self.members.0.clone(), self.opened.entry_rows()) }
    }
}

impl<I: Index, Q, F> std::fmt::Debug for Group<'_, I, Q, F> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let key = self.opened.index.spec.describe(&self.opened.key_of(&self.members.0));
        f.debug_struct("Group")
            .field("key", &format_args!("{key}"))
            .field("len", &self.members.1)
            .finish()
    }
}
