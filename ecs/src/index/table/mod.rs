//! The structures that take a key to its members' rows. They are generic over the three forms of
//! key, and know nothing of user types.

mod buckets;
mod found;
mod groups;
mod hidden;
mod mirror;
mod radix;
mod tree;

pub(crate) use found::{Found, Ranked};
pub(crate) use mirror::{Mirror, Seen};
pub(crate) use tree::Tree;

use crate::entity::{ArchetypeIdx, Entity, Location};
use crate::key::Packed;
use crate::support::{bytes_of, reserve_tight};
use buckets::{Buckets, Vacancy};
use groups::Groups;
use hidden::Hidden;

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

impl Vacancy for Location {
    const VACANT: Self = Self::NONE;

    #[inline(always)]
    fn is_vacant(&self) -> bool {
        self.archetype == ArchetypeIdx::NONE
    }
}

#[allow(clippy::large_enum_variant, reason = "there is one for each index")]
enum Visible<K> {
    /// Hashed and unique.
    Single(Buckets<Location>),
    Grouped(Groups),
    Sorted(Tree<K>),
}

/// A hashed table holds only tags. It finds a key, or an entity, in the mirror that it is given.
pub(crate) struct Table<K> {
    visible: Visible<K>,
    unique: bool,
    hidden: Hidden<K>,
    hasher: foldhash::fast::RandomState,
    /// For sorting, and kept while one rebuild follows another.
    scratch: [Vec<Member<K>>; 2],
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
        let (hidden, hasher, scratch) = Default::default();
        Self { visible, unique, hidden, hasher, scratch }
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
        visible + self.hidden.bytes() + self.scratch.iter().map(bytes_of).sum::<usize>()
    }

    /// Past this many removals and insertions, building anew is faster. Measured at a million members.
    pub fn most_changes(&self, members: usize) -> usize {
        32 + match self.visible {
            Visible::Sorted(_) => members / 8,
            _ => members / 2,
        }
    }

    #[inline(always)]
    pub fn hasher(&self) -> &foldhash::fast::RandomState {
        &self.hasher
    }

    /// # Panics
    /// If the table is hashed.
    #[inline(always)]
    pub fn tree(&self) -> &Tree<K> {
        let Visible::Sorted(tree) = &self.visible else { unreachable!("the index is hashed") };
        tree
    }

    #[inline(always)]
    pub fn prefetch(&self, key: &K, tie: u32) {
        match &self.visible {
            Visible::Single(buckets) => buckets.prefetch(key.tag(&self.hasher)),
            Visible::Grouped(groups) => groups.prefetch(key.tag(&self.hasher)),
            Visible::Sorted(tree) => tree.prefetch(key, tie),
        }
    }

    /// The members of a hashed table that have one key. `unique` repeats the table's own, as a
    /// constant where the caller has one.
    #[inline(always)]
    pub fn find_tag(
        &self,
        mirror: &Mirror<K>,
        unique: bool,
        tag: u64,
        is_key: impl Fn(&K) -> bool,
    ) -> Found<'_> {
        let has_key = verifier(mirror, is_key);
        match &self.visible {
            Visible::Single(buckets) if unique => {
                let found =
                    buckets.find(tag, |&at| has_key.as_ref().is_none_or(|has_key| has_key(at)));
                Found::listed(found.map_or(&[], |(_, at)| std::slice::from_ref(at)))
            }
            Visible::Grouped(groups) if !unique => groups.find(tag, has_key),
            _ => unreachable!("the index is sorted"),
        }
    }

    /// The visible member with this key, in a unique table.
    #[inline]
    pub fn holder(&self, mirror: &Mirror<K>, key: &K) -> Option<Location> {
        match &self.visible {
            Visible::Sorted(tree) => tree.first(key).map(|member| member.1),
            _ => self.find_tag(mirror, true, key.tag(&self.hasher), |own| own == key).next(),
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

    /// Calls `report` with the key and both entities of each duplicate that is new since the last call.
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
    #[inline]
    pub fn patch(&mut self, mirror: &Mirror<K>, gone: &[Member<K>], arrived: &[Member<K>]) {
        // Removals come first, so that two members that swap keys never meet.
        let mut ahead = gone.iter().chain(arrived);
        ahead.by_ref().take(LOOK_AHEAD).for_each(|member| self.prefetch(&member.key, member.tie));
        for member in gone {
            ahead.next().iter().for_each(|member| self.prefetch(&member.key, member.tie));
            self.remove(member);
        }
        for member in arrived {
            ahead.next().iter().for_each(|member| self.prefetch(&member.key, member.tie));
            self.insert(mirror, member);
        }
    }

    /// It reads nothing from the mirror, which has moved on.
    #[inline]
    fn remove(&mut self, member: &Member<K>) {
        if self.hidden.remove(&member.key, member.tie) {
            return;
        }
        let heir = self.hidden.take_first(&member.key);
        match &mut self.visible {
            Visible::Single(buckets) => {
                let found = buckets.find(member.key.tag(&self.hasher), |&at| at == member.at);
                let (slot, _) = found.expect("an index lost a member");
                match heir {
                    Some(heir) => *buckets.value_mut(slot) = heir.at,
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
                match buckets.find(tag, |&at| has_key.as_ref().is_none_or(|has_key| has_key(at))) {
                    None => buckets.insert(tag, member.at),
                    Some((slot, &at)) => {
                        *buckets.value_mut(slot) =
                            self.hidden.contest(member.clone(), mirror.member(at)).at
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

    pub fn rebuild(&mut self, mirror: &Mirror<K>) {
        self.hidden.clear();
        if let Visible::Single(buckets) = &mut self.visible {
            buckets.reset(mirror.len());
            for (archetype, rows) in mirror.archetypes() {
                for (row, seen) in rows.iter().enumerate() {
                    rows.get(row + LOOK_AHEAD)
                        .iter()
                        .for_each(|later| self.prefetch(&later.key, 0));
                    self.insert(mirror, &seen.member(Location { archetype, row: row as u32 }));
                }
            }
            return;
        }
        let [members, spare] = &mut self.scratch;
        members.clear();
        reserve_tight(members, mirror.len());
        for (archetype, rows) in mirror.archetypes() {
            members.extend(
                rows.iter().zip(0..).map(|(seen, row)| seen.member(Location { archetype, row })),
            );
        }
        reserve_tight(spare, members.len().saturating_sub(spare.len()));
        spare.resize_with(members.len(), Member::default);
        radix::sort(members, spare);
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
            Visible::Sorted(tree) => tree.rebuild(members.drain(..)),
            Visible::Single(_) => {}
        }
    }

    #[inline]
    pub fn release_scratch(&mut self) {
        if self.scratch[0].capacity() > 0 {
            self.scratch = Default::default();
        }
    }
}
