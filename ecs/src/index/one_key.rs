//! The contents of an index with one key for each member: a table.

use super::contents::{Contents, Duplicate};
use super::key_columns::KeyRows;
use super::table::{EntryRows, Member, Mirror, Reported, Seen, Table};
use super::{Layout, Spec};
use crate::component::Readable;
use crate::entity::Location;
use crate::key::Bytes;
use crate::support::Threads;

impl<K: Readable> Contents for Table<K> {
    type Key = K;

    fn new(layout: Layout) -> Self {
        Self::new(layout.sorted, layout.unique)
    }

    #[inline(always)]
    fn read(&mut self, rows: &KeyRows<'_>, keys: &mut [K]) {
        rows.encode(rows.parts(), 0, keys);
    }

    fn most_changes(&self, members: usize) -> usize {
        self.most_changes(members)
    }

    #[inline]
    fn patch(&mut self, mirror: &Mirror<K>, gone: &[Member<K>], arrived: &[Member<K>]) {
        self.patch(mirror, gone, arrived);
    }

    #[inline]
    fn rekey(&mut self, mirror: &Mirror<K>, old: K, new: Member<K>) {
        self.rekey(mirror, old, new);
    }

    #[inline]
    fn prepare_to_rekey(&self, mirror: &Mirror<K>, at: Location) {
        if self.is_hashed() {
            self.prefetch(&mirror[at].key);
        }
    }

    fn rebuild(&mut self, mirror: &Mirror<K>, threads: Threads) {
        self.rebuild(mirror, threads);
    }

    #[inline]
    fn release_scratch(&mut self) {
        self.release_scratch();
    }

    fn shrink_to_fit(&mut self, mirror: &Mirror<K>) {
        self.shrink_to_fit(mirror);
    }

    fn bytes(&self) -> usize {
        self.bytes()
    }

    fn visible(&self, _: &Mirror<K>) -> usize {
        self.len()
    }

    #[inline]
    fn is_hidden(&self, mirror: &Mirror<K>, at: Location) -> bool {
        self.is_hidden(mirror, at)
    }

    #[inline]
    fn rival(&self, mirror: &Mirror<K>, key: &K, at: Location) -> Option<Location> {
        self.find_unique(mirror, key)
            .map(|entry| EntryRows::NONE.of(entry))
            .filter(|&row| row != at)
    }

    #[inline]
    fn report(&mut self, mirror: &Mirror<K>, spec: &Spec, unreported: &mut Vec<Duplicate>) {
        if self.may_have_new_duplicates() {
            list_duplicates(self, mirror, spec, unreported);
        }
    }

    fn reported(&self) -> Reported {
        self.hidden.reported()
    }

    fn set_reported(&mut self, reported: Reported) {
        self.hidden.set_reported(reported);
    }

    fn in_order(&self, each: &mut dyn FnMut(&[Location])) {
        let mut all = self.everything();
        std::iter::from_fn(|| all.next_stretch()).for_each(each);
    }
}

#[cold]
fn list_duplicates<K: Readable>(
    table: &mut Table<K>,
    mirror: &Mirror<K>,
    spec: &Spec,
    unreported: &mut Vec<Duplicate>,
) {
    let waiting = unreported.len();
    for (kept, entry) in table.new_duplicates(mirror) {
        let Seen { key, entity: hidden } = mirror.seen(entry).clone();
        unreported.push(Duplicate { key: spec.describe(&Bytes::of(&key)), kept, hidden });
    }
    // Where nothing ever runs, duplicates that have come and gone must not pile up. The first few of
    // those still fail the next run. Only a new one thins the list, as a replay finds the same new
    // ones, though it may come here at other times.
    const FEW: usize = 20;
    if unreported.len() > waiting.max(2 * (mirror.len() + FEW)) {
        let hidden = table.duplicates(mirror).into_iter();
        let mut standing: foldhash::HashSet<_> =
            hidden.map(|(_, entry)| mirror.seen(entry).entity).collect();
        let mut later = unreported.split_off(FEW);
        later.reverse();
        later.retain(|duplicate| standing.remove(&duplicate.hidden));
        unreported.extend(later.into_iter().rev());
    }
}
