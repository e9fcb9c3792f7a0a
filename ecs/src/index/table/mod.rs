//! The structures that take a key to its members' rows. They are generic over the three forms of
//! key, and know nothing of user types.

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

use crate::entity::{Entity, Location};
use crate::key::Packed;
use crate::support::Threads;
use bucket::VACANT;
use buckets::Buckets;
use groups::Groups;
use hidden::Hidden;
use radix::Sorter;
use single::Single;
use sorted::Sorted;
use structure::Structure;

#[allow(clippy::large_enum_variant, reason = "there is one for each index")]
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
    pub hidden: Hidden,
    /// Its buffers are kept while one rebuild follows another.
    sorter: Sorter<K>,
}

impl<K: Packed> Table<K> {
    pub fn new(sorted: bool, unique: bool) -> Self {
        let visible = match (sorted, unique) {
            (true, _) => Visible::Sorted(Sorted { tree: Tree::new(), unique }),
            (false, true) => Visible::Single(Single(Buckets::new())),
            (false, false) => Visible::Grouped(Groups::new()),
        };
        Self { visible, hidden: Hidden::default(), sorter: Sorter::default() }
    }

    /// The visible members.
    pub fn len(&self) -> usize {
        match &self.visible {
            Visible::Single(single) => single.0.len(),
            Visible::Grouped(groups) => groups.len(),
            Visible::Sorted(sorted) => sorted.tree.len() as usize,
        }
    }

    pub fn bytes(&self) -> usize {
        let visible = match &self.visible {
            Visible::Single(single) => single.0.bytes(),
            Visible::Grouped(groups) => groups.bytes(),
            Visible::Sorted(sorted) => sorted.tree.bytes(),
        };
        visible + self.hidden.bytes() + self.sorter.bytes()
    }

    /// Past this many removals and insertions, building anew is faster. Measured at a million
    /// members.
    pub fn most_changes(&self, members: usize) -> usize {
        32 + match self.visible {
            Visible::Sorted(_) => members / 8,
            _ => members / 2,
        }
    }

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
        Found::ranked(self.tree(), 0..self.tree().len())
    }

    /// The visible members of each key. They are in key order if the table is sorted.
    pub fn groups(&self) -> Box<dyn Iterator<Item = Found<'_>> + '_> {
        match &self.visible {
            Visible::Single(Single(buckets)) | Visible::Grouped(Groups { buckets, .. }) => {
                Box::new(buckets.values().map(|hit| self.members(false, Hit(hit))))
            }
            Visible::Sorted(Sorted { tree, .. }) => {
                let from = |rank| (rank < tree.len()).then(|| tree.same_key(rank));
                let ranks = std::iter::successors(from(0), move |last| from(last.end));
                Box::new(ranks.map(|ranks| Found::ranked(tree, ranks)))
            }
        }
    }

    #[inline]
    pub fn is_hashed(&self) -> bool {
        !matches!(self.visible, Visible::Sorted(_))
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
    pub fn hit(&self, mirror: &Mirror<K>, unique: bool, key: &K) -> Hit {
        let buckets = match &self.visible {
            Visible::Single(single) if unique => &single.0,
            Visible::Grouped(groups) if !unique => &groups.buckets,
            _ => unreachable!("the index is sorted"),
        };
        match key.fits_tag() {
            true => Hit(buckets.get(key.tag(&buckets.hasher))),
            false => self.hit_of_long_key(buckets, mirror, key),
        }
    }

    #[inline(never)]
    fn hit_of_long_key(&self, buckets: &Buckets<K::Rest>, mirror: &Mirror<K>, key: &K) -> Hit {
        let member = |value| match &self.visible {
            Visible::Grouped(groups) => groups.any_member(value),
            _ => Hit(value).location(),
        };
        let found =
            buckets.find(key.tag(&buckets.hasher), |value| mirror[member(value)].key == *key);
        Hit(found.map_or(VACANT, |found| found.1))
    }

    #[inline]
    pub fn members(&self, unique: bool, hit: Hit) -> Found<'_> {
        match &self.visible {
            Visible::Grouped(groups) if !unique => groups.members(hit.0),
            _ => Found::single(hit.member().map(|entry| entry.0)),
        }
    }

    /// The visible member with this key, in a unique table.
    #[inline]
    pub fn find_unique(&self, mirror: &Mirror<K>, key: &K) -> Option<Entry> {
        match &self.visible {
            Visible::Sorted(sorted) => sorted.tree.first(key).map(|member| Entry(member.1)),
            _ => self.hit(mirror, true, key).member(),
        }
    }

    #[inline]
    pub fn is_hidden(&self, mirror: &Mirror<K>, at: Location) -> bool {
        !self.hidden.is_empty() && self.hidden.contains(&mirror[at].key, mirror[at].entity.index())
    }

    /// In key order.
    pub fn hidden_entries(&self) -> impl Iterator<Item = Entry> {
        self.hidden.rows().map(Entry)
    }

    /// The kept entity and the entry of each hidden member, in key order.
    pub fn duplicates(&self, mirror: &Mirror<K>) -> Vec<(Entity, Entry)> {
        self.hidden.rows().map(|at| (self.kept(mirror, at), Entry(at))).collect()
    }

    #[inline]
    pub fn may_have_new_duplicates(&self) -> bool {
        self.hidden.has_news()
    }

    /// [`Self::duplicates`], of those that are new since the last call.
    pub fn new_duplicates(&mut self, mirror: &Mirror<K>) -> impl Iterator<Item = (Entity, Entry)> {
        self.hidden.take_news(mirror).into_iter().map(|at| (self.kept(mirror, at), Entry(at)))
    }

    fn kept(&self, mirror: &Mirror<K>, hidden: Location) -> Entity {
        let kept = self.find_unique(mirror, &mirror[hidden].key);
        mirror.seen(kept.expect("a hidden member's key has a visible one")).entity
    }

    /// The mirror already shows the state after the changes.
    pub fn patch(&mut self, mirror: &Mirror<K>, gone: &[Member<K>], arrived: &[Member<K>]) {
        with_structure!(&mut self.visible, visible => visible.patch(gone, arrived, mirror, &mut self.hidden));
    }

    /// [`Self::patch`] for one member, whose old key is `old`.
    #[inline]
    pub fn rekey(&mut self, mirror: &Mirror<K>, old: K, new: Member<K>) {
        with_structure!(&mut self.visible, visible => visible.rekey(old, new, mirror, &mut self.hidden));
    }

    #[inline(never)]
    pub fn rebuild(&mut self, mirror: &Mirror<K>, threads: Threads) {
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

    /// Builds it anew in no more memory than it needs.
    pub fn shrink_to_fit(&mut self, mirror: &Mirror<K>) {
        let empty = match &self.visible {
            Visible::Single(_) => Self::new(false, true),
            Visible::Grouped(_) => Self::new(false, false),
            Visible::Sorted(sorted) => Self::new(true, sorted.unique),
        };
        self.visible = empty.visible;
        self.rebuild(mirror, Threads::ONE);
        self.release_scratch();
    }

    /// A member's position in what a search for its key, or a range, finds it among. `None` if that
    /// is a short list.
    pub fn rank(&self, mirror: &Mirror<K>, entry: Entry) -> Option<u32> {
        let Seen { key, entity } = mirror.seen(entry);
        match &self.visible {
            Visible::Single(_) => None,
            Visible::Grouped(groups) => groups.rank(self.hit(mirror, false, key).0, entity.index()),
            Visible::Sorted(sorted) => Some(sorted.tree.rank(key, entity.index())),
        }
    }

    #[inline]
    pub fn release_scratch(&mut self) {
        if self.sorter.bytes() > 0 {
            self.sorter = Sorter::default();
        }
    }
}
