//! What upkeep asks of the structure that an index keeps.

use super::key_columns::KeyRows;
use super::table::{Entry, EntryRows, Member, Mirror, Mirrored, Reported};
use super::{Layout, Spec};
use crate::entity::{Entity, Location};
use crate::key::Bytes;
use crate::support::Threads;

/// Two members of a unique index that were found to share a key.
#[derive(Clone)]
pub(crate) struct Duplicate {
    pub key: String,
    pub kept: Entity,
    pub hidden: Entity,
}

/// A structure that is kept in step with a mirror. Each call that is given one sees it as it is
/// after the changes. The defaults are for a structure with one entry for each member, and none hidden.
pub(crate) trait Contents: 'static {
    /// What the mirror holds for a row.
    type Key: Mirrored;

    fn new(layout: Layout) -> Self;

    /// Fills a default key for each row. It changes nothing that a search sees, as it may panic.
    fn read(&mut self, rows: &KeyRows<'_>, keys: &mut [Self::Key]);

    /// Past this many removals and insertions, building anew is faster.
    fn most_changes(&self, members: usize) -> usize;

    fn patch(
        &mut self,
        mirror: &Mirror<Self::Key>,
        gone: &[Member<Self::Key>],
        arrived: &[Member<Self::Key>],
    );

    /// [`Self::patch`] for one member, whose old key is `old`.
    fn rekey(&mut self, mirror: &Mirror<Self::Key>, old: Self::Key, new: Member<Self::Key>) {
        self.patch(mirror, &[Member { key: old, ..new }], &[new]);
    }

    fn rebuild(&mut self, mirror: &Mirror<Self::Key>, threads: Threads);

    /// Frees the buffers that are kept while one rebuild follows another.
    fn release_scratch(&mut self) {}

    /// Builds it anew in no more memory than it needs.
    fn shrink_to_fit(&mut self, mirror: &Mirror<Self::Key>);

    fn bytes(&self) -> usize;

    /// How many entries it has, hidden ones too.
    fn entries(&self, mirror: &Mirror<Self::Key>) -> usize {
        mirror.len()
    }

    /// How many of them are visible.
    fn visible(&self, mirror: &Mirror<Self::Key>) -> usize {
        mirror.len()
    }

    /// Whether the row is a member, and not hidden.
    fn is_visible(&self, mirror: &Mirror<Self::Key>, at: Location) -> bool {
        mirror.get(at).is_some()
    }

    /// Adds what a search would find for each of a member's visible entries.
    fn visible_entries(&self, mirror: &Mirror<Self::Key>, at: Location, entries: &mut Vec<Entry>) {
        if self.is_visible(mirror, at) {
            entries.push(Entry::new(at));
        }
    }

    /// An entry's position in what a search for its key, or a range, finds it among. `None` if that
    /// is a short list.
    fn rank(&self, _mirror: &Mirror<Self::Key>, _entry: Entry) -> Option<u32> {
        None
    }

    /// Where a search finds entries in place of rows, the row of each.
    fn entry_rows(&self) -> EntryRows<'_> {
        EntryRows::NONE
    }

    /// In a unique index, another member that holds this key, or one of these.
    fn rival(
        &self,
        _mirror: &Mirror<Self::Key>,
        _key: &Self::Key,
        _at: Location,
    ) -> Option<Location> {
        None
    }

    /// Adds the duplicates that are new since the last call.
    fn report(
        &mut self,
        _mirror: &Mirror<Self::Key>,
        _spec: &Spec,
        _unreported: &mut Vec<Duplicate>,
    ) {
    }

    /// What the numbers in its keys stand for now. A number that is freed comes to stand for another.
    fn legend(&self) -> &[Option<Bytes>] {
        &[]
    }

    /// Whether a key means what an earlier one did under the legend of its time.
    fn is_as_before(
        &self,
        key: &Self::Key,
        earlier: &Self::Key,
        _legend: &[Option<Bytes>],
    ) -> bool {
        key == earlier
    }

    /// The duplicates that `report` has given, and that still stand.
    fn reported(&self) -> Reported {
        Reported::default()
    }

    fn set_reported(&mut self, _reported: Reported) {}

    /// Each member once, for `order = ..`. With `due`, only those whose keys start with a tick of at
    /// most that.
    fn in_order(
        &self,
        _mirror: &Mirror<Self::Key>,
        _due: Option<u64>,
        _each: &mut dyn FnMut(&[Location]),
    ) {
        unreachable!("the index has no order of its members");
    }
}
