//! The structures that take a key to its members' rows, and the contents of an index with one key for each
//! member. They are generic over the three forms of key, and know nothing of user types.

mod bucket;
mod buckets;
mod found;
mod groups;
mod hidden;
mod member;
mod mirror;
mod node;
mod radix;
mod single;
mod sorted;
mod structure;
mod tree;

pub(crate) use found::{Found, Ranked};
pub(crate) use hidden::Reported;
pub(crate) use member::{Entry, EntryRows, Hit, Member};
pub(crate) use mirror::{Mirror, Mirrored, Seen, Stretch};
pub(crate) use tree::{PAST_EVERY_TIE, Tree};

use super::contents::{Contents, Duplicate};
use super::key_columns::KeyRows;
use super::{Layout, Spec};
use crate::component::Readable;
use crate::entity::{Entity, Location};
use crate::key::{Bytes, Packed};
use crate::support::Threads;
use buckets::Buckets;
use groups::Groups;
use hidden::Hidden;
use radix::Sorter;
use single::Single;
use sorted::Sorted;
use structure::Structure;

/// With a tag of its own, as one in a niche takes five instructions to read.
#[allow(clippy::large_enum_variant, reason = "there is one for each index")]
#[repr(u8)]
enum Visible<K: Packed> {
    Single(Single<K>),
    Grouped(Groups<K::Rest>),
    Sorted(Sorted<K>),
}

/// Evaluates `$body` with `$structure` bound to what is inside `$visible`.
macro_rules! with_structure {
    ($visible:expr, $structure:ident => $body:expr) => {
        match $visible {
            Visible::Single($structure) => $body,
            Visible::Grouped($structure) => $body,
            Visible::Sorted($structure) => $body,
        }
    };
}

/// A hashed table holds only tags. It finds a long key, or an entity, in the mirror that it is given.
pub(crate) struct Table<K: Packed> {
    visible: Visible<K>,
    hidden: Hidden<K>,
    /// Its buffers are kept while one rebuild follows another.
    sorter: Sorter<K>,
}

impl<K: Packed> Visible<K> {
    fn new(sorted: bool, unique: bool) -> Self {
        match (sorted, unique) {
            (true, _) => Self::Sorted(Sorted { tree: Tree::new(), unique }),
            (false, true) => Self::Single(Single(Buckets::new())),
            (false, false) => Self::Grouped(Groups::new()),
        }
    }
}

impl<K: Packed> Table<K> {
    /// # Panics
    /// If the table is hashed.
    #[inline]
    pub fn tree(&self) -> &Tree<K> {
        let Visible::Sorted(sorted) = &self.visible else { unreachable!("the index is hashed") };
        &sorted.tree
    }

    /// All visible members of a sorted table.
    #[inline]
    pub fn everything(&self) -> Found<'_> {
        self.tree().all()
    }

    /// The visible members of each key. They are in key order if the table is sorted.
    pub fn groups(&self) -> Box<dyn Iterator<Item = Found<'_>> + '_> {
        match &self.visible {
            Visible::Single(Single(buckets)) | Visible::Grouped(Groups { buckets, .. }) => {
                let unique = matches!(self.visible, Visible::Single(_));
                Box::new(buckets.values().map(move |hit| self.members(unique, Hit(hit))))
            }
            Visible::Sorted(Sorted { tree, .. }) => {
                let from = |rank| (rank < tree.len()).then(|| tree.same_key(rank));
                let ranks = std::iter::successors(from(0), move |last| from(last.end));
                Box::new(ranks.map(|ranks| Found::ranked(tree, ranks)))
            }
        }
    }

    /// Starts loading what a search for this key will read.
    #[inline]
    pub fn prefetch(&self, key: &K) {
        match &self.visible {
            Visible::Single(Single(buckets)) | Visible::Grouped(Groups { buckets, .. }) => {
                _ = buckets.prefetch(key, false)
            }
            Visible::Sorted(sorted) => _ = sorted.tree.path(key, 0),
        }
    }

    /// Searches a hashed table. `unique` repeats the table's own, as a constant where the caller
    /// has one.
    #[inline(always)]
    pub fn hit(&self, mirror: &Mirror<K>, unique: bool, key: &K) -> Option<Hit> {
        let buckets = match &self.visible {
            Visible::Single(single) if unique => &single.0,
            Visible::Grouped(groups) if !unique => &groups.buckets,
            _ => unreachable!("the index is sorted"),
        };
        // The constant keeps the call from being compiled for numbers.
        if const { size_of::<K>() > 16 } && !key.fits_tag() {
            return self.hit_of_long_key(buckets, mirror, key);
        }
        buckets.get(key.tag(&buckets.hasher)).map(Hit)
    }

    #[inline(never)]
    fn hit_of_long_key(
        &self,
        buckets: &Buckets<K::Rest>,
        mirror: &Mirror<K>,
        key: &K,
    ) -> Option<Hit> {
        let member = |value| match &self.visible {
            Visible::Grouped(groups) => groups.any_member(value),
            _ => Hit(value).location(),
        };
        let found =
            buckets.find(key.tag(&buckets.hasher), |value| mirror[member(value)].key == *key);
        found.map(|found| Hit(found.1))
    }

    #[inline]
    pub fn members(&self, unique: bool, hit: Hit) -> Found<'_> {
        match &self.visible {
            _ if unique => Found::single(hit.location()),
            Visible::Grouped(groups) => groups.members(hit.0),
            _ => unreachable!("the index is sorted"),
        }
    }

    /// The visible member with this key, in a unique table.
    #[inline]
    pub fn find_unique(&self, mirror: &Mirror<K>, key: &K) -> Option<Entry> {
        match &self.visible {
            Visible::Sorted(sorted) => sorted.tree.first(key).map(|member| Entry(member.1)),
            _ => self.hit(mirror, true, key).map(Hit::member),
        }
    }

    /// In key order.
    pub fn hidden_entries(&self) -> Found<'_> {
        self.hidden.all()
    }

    /// The visible member that has a hidden one's key.
    pub fn kept(&self, mirror: &Mirror<K>, hidden: Entry) -> Entity {
        let kept = self.find_unique(mirror, &mirror.seen(hidden).key);
        mirror.seen(kept.expect("a hidden member's key has a visible one")).entity
    }

    #[cold]
    fn list_duplicates(
        &mut self,
        mirror: &Mirror<K>,
        spec: &Spec,
        unreported: &mut Vec<Duplicate>,
    ) {
        let waiting = unreported.len();
        for at in self.hidden.take_news(mirror) {
            let key = spec.describe(&Bytes::of(&mirror[at].key));
            unreported.push(Duplicate {
                key,
                kept: self.kept(mirror, Entry(at)),
                hidden: mirror[at].entity,
            });
        }
        // Where nothing ever runs, duplicates that have come and gone must not pile up. The first few of
        // those still fail the next run. Only a new one thins the list, as a replay finds the same new
        // ones, though it may come here at other times.
        const FEW: usize = 20;
        if unreported.len() > waiting.max(2 * (mirror.len() + FEW)) {
            let mut standing = foldhash::HashSet::default();
            for entry in self.hidden_entries() {
                standing.insert(mirror.seen(entry).entity);
            }
            let mut later = Vec::new();
            while unreported.len() > FEW
                && let Some(last) = unreported.pop()
            {
                if standing.remove(&last.hidden) {
                    later.push(last);
                }
            }
            later.reverse();
            unreported.append(&mut later);
        }
    }
}

impl<K: Readable> Contents for Table<K> {
    type Key = K;

    fn new(layout: Layout) -> Self {
        let visible = Visible::new(layout.sorted, layout.unique);
        Self { visible, hidden: Hidden::default(), sorter: Sorter::default() }
    }

    #[inline(always)]
    fn read(&mut self, rows: &KeyRows<'_>, keys: &mut [K]) {
        rows.encode(rows.parts(), 0, keys);
    }

    /// Measured at a million members.
    fn most_changes(&self, members: usize) -> usize {
        32 + match self.visible {
            Visible::Sorted(_) => members / 8,
            _ => members / 2,
        }
    }

    fn patch(&mut self, mirror: &Mirror<K>, gone: &[Member<K>], arrived: &[Member<K>]) {
        with_structure!(&mut self.visible, visible => visible.patch(gone, arrived, mirror, &mut self.hidden));
    }

    #[inline]
    fn rekey(&mut self, mirror: &Mirror<K>, old: K, new: Member<K>) {
        with_structure!(&mut self.visible, visible => visible.rekey(old, new, mirror, &mut self.hidden));
    }

    #[inline(never)]
    fn rebuild(&mut self, mirror: &Mirror<K>, threads: Threads) {
        const WORTH_SHARING: usize = 1 << 16;
        let threads = if mirror.len() < WORTH_SHARING { Threads::ONE } else { threads };
        let Self { visible, hidden, sorter } = self;
        hidden.clear();
        match visible {
            Visible::Single(single) => single.rebuild(mirror, hidden, threads),
            Visible::Grouped(groups) => groups.rebuild(sorter.sort(mirror, threads)),
            Visible::Sorted(sorted) => sorted.rebuild(sorter.sort(mirror, threads), hidden),
        }
    }

    #[inline]
    fn release_scratch(&mut self) {
        if self.sorter.bytes() > 0 {
            self.sorter = Sorter::default();
        }
    }

    fn shrink_to_fit(&mut self, mirror: &Mirror<K>) {
        let (sorted, unique) = match &self.visible {
            Visible::Single(_) => (false, true),
            Visible::Grouped(_) => (false, false),
            Visible::Sorted(sorted) => (true, sorted.unique),
        };
        self.visible = Visible::new(sorted, unique);
        self.rebuild(mirror, Threads::ONE);
        self.release_scratch();
    }

    fn bytes(&self) -> usize {
        let visible = match &self.visible {
            Visible::Single(single) => single.0.bytes(),
            Visible::Grouped(groups) => groups.bytes(),
            Visible::Sorted(sorted) => sorted.tree.bytes(),
        };
        visible + self.hidden.bytes() + self.sorter.bytes()
    }

    fn visible(&self, _: &Mirror<K>) -> usize {
        match &self.visible {
            Visible::Single(single) => single.0.len(),
            Visible::Grouped(groups) => groups.len(),
            Visible::Sorted(sorted) => sorted.tree.len() as usize,
        }
    }

    #[inline]
    fn is_visible(&self, mirror: &Mirror<K>, at: Location) -> bool {
        mirror.get(at).is_some_and(|seen| self.hidden.get(&seen.key, seen.entity.index()).is_none())
    }

    fn rank(&self, mirror: &Mirror<K>, entry: Entry) -> Option<u32> {
        let Seen { key, entity } = mirror.seen(entry);
        match &self.visible {
            Visible::Single(_) => None,
            Visible::Grouped(groups) => {
                groups.rank(self.hit(mirror, false, key)?.0, entity.index())
            }
            Visible::Sorted(sorted) => Some(sorted.tree.rank(key, entity.index())),
        }
    }

    #[inline]
    fn rival(&self, mirror: &Mirror<K>, key: &K, at: Location) -> Option<Location> {
        self.find_unique(mirror, key).map(|entry| entry.0).filter(|&row| row != at)
    }

    #[inline]
    fn report(&mut self, mirror: &Mirror<K>, spec: &Spec, unreported: &mut Vec<Duplicate>) {
        if self.hidden.has_news() {
            self.list_duplicates(mirror, spec, unreported);
        }
    }

    fn reported(&self) -> Reported {
        self.hidden.reported.clone()
    }

    fn set_reported(&mut self, reported: Reported) {
        self.hidden.set_reported(reported);
    }

    fn in_order(&self, mirror: &Mirror<K>, due: Option<u64>, each: &mut dyn FnMut(&[Location])) {
        let is_due = |&at: &Location| due.is_none() || mirror[at].key.digits(0) <= due;
        let mut members = self.everything();
        while let Some(stretch) = members.next_stretch() {
            if !stretch.last().is_none_or(is_due) {
                return each(&stretch[..stretch.partition_point(is_due)]);
            }
            each(stretch);
        }
    }
}
