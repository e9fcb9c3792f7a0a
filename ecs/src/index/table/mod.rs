//! The structures that take a key to its members' rows. They are generic over the three forms of
//! key, and know nothing of user types.

mod buckets;
mod found;
mod groups;
mod hidden;
mod mirror;
mod node;
mod radix;
mod tree;

pub(crate) use found::{Found, Ranked};
pub(crate) use mirror::{Mirror, Seen};
pub(crate) use tree::Tree;

use crate::entity::{ArchetypeIdx, Entity, Location};
use crate::key::Packed;
use crate::support::Threads;
use buckets::{Buckets, VACANT};
use groups::Groups;
use hidden::Hidden;
use radix::Sorter;

/// How many changes ahead a batch prefetches.
const LOOK_AHEAD: usize = 12;

/// One entity in an index.
#[derive(Clone, Default)]
pub(crate) struct Member<K> {
    pub key: K,
    /// The entity's index.
    pub tie: u32,
    pub at: Location,
}

impl<K: Clone + Default> Member<K> {
    #[inline(always)]
    fn order(&self) -> (&K, u32) {
        (&self.key, self.tie)
    }

    #[inline(always)]
    fn take(&mut self) -> Self {
        if std::mem::needs_drop::<K>() { std::mem::take(self) } else { self.clone() }
    }
}

/// What a hashed table has for one key: nothing, a member of a unique table, or a group.
#[derive(Clone, Copy, Default)]
pub(crate) struct Hit(u64);

impl Hit {
    /// No member is in the resource entity's archetype, so this is never `VACANT`.
    #[inline(always)]
    fn of(member: Location) -> Self {
        Self(u64::from(member.row) << 32 | u64::from(member.archetype.0))
    }

    #[inline(always)]
    fn location(self) -> Location {
        Location { archetype: ArchetypeIdx(self.0 as u32), row: (self.0 >> 32) as u32 }
    }

    /// In a unique table.
    #[inline(always)]
    pub fn member(self) -> Option<Location> {
        (self.0 != VACANT).then_some(self.location())
    }
}

#[allow(clippy::large_enum_variant, reason = "there is one for each index")]
enum Visible<K> {
    /// Hashed and unique.
    Single(Buckets),
    Grouped(Groups),
    Sorted(Tree<K>),
}

/// A hashed table holds only tags. It finds a key, or an entity, in the mirror that it is given.
pub(crate) struct Table<K> {
    visible: Visible<K>,
    unique: bool,
    hidden: Hidden<K>,
    hasher: foldhash::fast::RandomState,
    /// Its buffers are kept while one rebuild follows another.
    sorter: Sorter<K>,
}

/// Tells by a member whether an entry with the right tag has the right key, where it may not.
#[inline(always)]
fn verifier<K: Packed>(
    mirror: &Mirror<K>,
    is_key: impl Fn(&K) -> bool,
) -> Option<impl Fn(Location) -> bool> {
    (!K::TAG_IS_KEY).then_some(move |at| is_key(&mirror[at].key))
}

impl<K: Packed> Table<K> {
    pub fn new(sorted: bool, unique: bool) -> Self {
        let visible = match (sorted, unique) {
            (true, _) => Visible::Sorted(Tree::new()),
            (false, true) => Visible::Single(Buckets::new()),
            (false, false) => Visible::Grouped(Groups::new()),
        };
        let (hidden, hasher, sorter) = Default::default();
        Self { visible, unique, hidden, hasher, sorter }
    }

    /// The visible members.
    pub fn len(&self) -> usize {
        match &self.visible {
            Visible::Single(buckets) => buckets.len(),
            Visible::Grouped(groups) => groups.len(),
            Visible::Sorted(tree) => tree.len() as usize,
        }
    }

    pub fn bytes(&self) -> usize {
        let visible = match &self.visible {
            Visible::Single(buckets) => buckets.bytes(),
            Visible::Grouped(groups) => groups.bytes(),
            Visible::Sorted(tree) => tree.bytes(),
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
    #[inline(always)]
    pub fn tree(&self) -> &Tree<K> {
        let Visible::Sorted(tree) = &self.visible else { unreachable!("the index is hashed") };
        tree
    }

    #[inline(always)]
    pub fn is_hashed(&self) -> bool {
        !matches!(self.visible, Visible::Sorted(_))
    }

    /// Starts loading what a search for this key will read, or with a tie, what a change will.
    #[inline(always)]
    pub fn prefetch(&self, key: &K, tie: Option<u32>) {
        match &self.visible {
            Visible::Single(buckets) => buckets.prefetch(key.tag(&self.hasher), tie.is_some()),
            Visible::Grouped(groups) => groups.prefetch(key.tag(&self.hasher), tie),
            Visible::Sorted(tree) => tree.prefetch(key, tie.unwrap_or(0)),
        }
    }

    /// Searches a hashed table. `unique` repeats the table's own, as a constant where the caller
    /// has one.
    #[inline(always)]
    pub fn hit(&self, mirror: &Mirror<K>, unique: bool, key: &K) -> Hit {
        /// Two keys share a tag.
        #[cold]
        fn among_collisions(buckets: &Buckets, tag: u64, accept: impl Fn(u64) -> bool) -> Hit {
            Hit(buckets.find(tag, accept).map_or(VACANT, |found| found.1))
        }
        let (buckets, groups) = match &self.visible {
            Visible::Single(buckets) if unique => (buckets, None),
            Visible::Grouped(groups) if !unique => (&groups.buckets, Some(groups)),
            _ => unreachable!("the index is sorted"),
        };
        let member =
            move |value| groups.map_or(Hit(value).location(), |groups| groups.any_member(value));
        let tag = key.tag(&self.hasher);
        let first = buckets.get(tag);
        if K::TAG_IS_KEY || first == VACANT || mirror[member(first)].key == *key {
            Hit(first)
        } else {
            let key = key.clone();
            among_collisions(buckets, tag, move |value| mirror[member(value)].key == key)
        }
    }

    #[inline(always)]
    pub fn members(&self, unique: bool, hit: Hit) -> Found<'_> {
        match &self.visible {
            Visible::Grouped(groups) if !unique => groups.members(hit.0),
            _ => Found::single(hit.member()),
        }
    }

    /// The visible member with this key, in a unique table.
    #[inline(always)]
    pub fn holder(&self, mirror: &Mirror<K>, key: &K) -> Option<Location> {
        match &self.visible {
            Visible::Sorted(tree) => tree.first(key).map(|member| member.1),
            _ => self.hit(mirror, true, key).member(),
        }
    }

    #[inline]
    pub fn is_hidden(&self, mirror: &Mirror<K>, at: Location) -> bool {
        !self.hidden.is_empty() && self.hidden.contains(&mirror[at].key, mirror[at].entity.index())
    }

    /// The kept entity and the row of each hidden member, in key order.
    pub fn duplicates(&self, mirror: &Mirror<K>) -> Vec<(Entity, Location)> {
        self.hidden.iter().map(|(key, at)| (self.kept(mirror, key), at)).collect()
    }

    /// Calls `report` with the key and both entities of each duplicate that is new since the last
    /// call.
    #[inline]
    pub fn report_duplicates(
        &mut self,
        mirror: &Mirror<K>,
        mut report: impl FnMut(&K, Entity, Entity),
    ) {
        if self.hidden.has_news() {
            for (key, hidden) in self.hidden.take_news(mirror) {
                report(&key, self.kept(mirror, &key), hidden);
            }
        }
    }

    fn kept(&self, mirror: &Mirror<K>, key: &K) -> Entity {
        mirror[self.holder(mirror, key).expect("a hidden member's key has a holder")].entity
    }

    /// The mirror already shows the state after the changes.
    #[inline(never)]
    pub fn patch(&mut self, mirror: &Mirror<K>, gone: &[Member<K>], arrived: &[Member<K>]) {
        // Removals come first, so that two members that swap keys never meet.
        self.each_prefetched(gone, |table, member| table.remove(member));
        self.each_prefetched(arrived, |table, member| table.insert(mirror, member));
    }

    #[inline(always)]
    fn each_prefetched(
        &mut self,
        members: &[Member<K>],
        mut change: impl FnMut(&mut Self, &Member<K>),
    ) {
        let ahead = if self.is_hashed() { LOOK_AHEAD } else { 2 };
        for at in 0..members.len() + ahead.min(members.len()) {
            if let Some(later) = members.get(at) {
                self.prefetch(&later.key, Some(later.tie));
            }
            if let Some(due) = at.checked_sub(ahead.min(members.len())) {
                change(self, &members[due]);
            }
        }
    }

    /// [`Self::patch`] for one member, whose old key is `old`.
    #[inline(always)]
    pub fn rekey(&mut self, mirror: &Mirror<K>, old: K, at: Location) {
        let new = mirror.member(at);
        self.remove(&Member { key: old, tie: new.tie, at });
        self.insert(mirror, &new);
    }

    /// It reads nothing from the mirror, which has moved on.
    #[inline(always)]
    fn remove(&mut self, member: &Member<K>) {
        if self.hidden.remove(&member.key, member.tie) {
            return;
        }
        let heir = self.hidden.take_first(&member.key);
        match &mut self.visible {
            Visible::Single(buckets) => {
                let found =
                    buckets.find(member.key.tag(&self.hasher), |own| own == Hit::of(member.at).0);
                let (slot, _) = found.expect("an index lost a member");
                match heir {
                    Some(heir) => buckets.set(slot, Hit::of(heir.at).0),
                    None => buckets.remove(slot),
                }
            }
            Visible::Grouped(groups) => {
                groups.remove(member.key.tag(&self.hasher), K::TAG_IS_KEY, member.tie)
            }
            Visible::Sorted(tree) => {
                tree.remove(&member.key, member.tie);
                heir.into_iter().for_each(|heir| tree.insert(heir));
            }
        }
    }

    #[inline(always)]
    fn insert(&mut self, mirror: &Mirror<K>, member: &Member<K>) {
        let has_key = verifier(mirror, |own| *own == member.key);
        match &mut self.visible {
            Visible::Single(buckets) => {
                let tag = member.key.tag(&self.hasher);
                match buckets.find(tag, |own| {
                    has_key.as_ref().is_none_or(|has_key| has_key(Hit(own).location()))
                }) {
                    None => buckets.insert(tag, Hit::of(member.at).0),
                    Some((slot, own)) => {
                        let kept =
                            self.hidden.contest(member.clone(), mirror.member(Hit(own).location()));
                        buckets.set(slot, Hit::of(kept.at).0);
                    }
                }
            }
            Visible::Grouped(groups) => {
                groups.insert(member.key.tag(&self.hasher), has_key, member.tie, member.at)
            }
            Visible::Sorted(tree) => match self.unique.then(|| tree.first(&member.key)).flatten() {
                None => tree.insert(member.clone()),
                Some((tie, at)) => {
                    tree.remove(&member.key, tie);
                    tree.insert(self.hidden.contest(member.clone(), mirror.member(at)));
                }
            },
        }
    }

    #[inline(never)]
    pub fn rebuild(&mut self, mirror: &Mirror<K>, threads: Threads) {
        const WORTH_SHARING: usize = 1 << 16;
        let threads = if mirror.len() < WORTH_SHARING { Threads::ONE } else { threads };
        self.hidden.clear();
        if let Visible::Single(buckets) = &mut self.visible {
            let left_over = buckets.fill(mirror.len(), threads, |take| {
                let mut batch = [(0, VACANT); Buckets::BATCH];
                for (archetype, rows) in mirror.archetypes() {
                    for (rows, first) in
                        rows.chunks(Buckets::BATCH).zip((0..).step_by(Buckets::BATCH))
                    {
                        for ((entry, seen), row) in batch.iter_mut().zip(rows).zip(first..) {
                            *entry = (
                                seen.key.tag(&self.hasher),
                                Hit::of(Location { archetype, row }).0,
                            );
                        }
                        take(&batch[..rows.len()]);
                    }
                }
            });
            return left_over
                .into_iter()
                .for_each(|value| self.insert(mirror, &mirror.member(Hit(value).location())));
        }
        let members = self.sorter.sort(mirror, threads);
        if self.unique {
            members.dedup_by(|next, first| {
                let duplicate = next.key == first.key;
                if duplicate {
                    self.hidden.insert(next.take());
                }
                duplicate
            });
        }
        match &mut self.visible {
            Visible::Grouped(groups) => groups.rebuild(members, |key| key.tag(&self.hasher)),
            Visible::Sorted(tree) => tree.rebuild(members.iter_mut().map(Member::take)),
            Visible::Single(_) => {}
        }
    }

    #[inline]
    pub fn release_scratch(&mut self) {
        if self.sorter.bytes() > 0 {
            self.sorter = Sorter::default();
        }
    }
}
