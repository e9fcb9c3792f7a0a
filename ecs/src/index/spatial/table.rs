//! The contents of a spatial index.

use super::groups::{BATCH, GroupKeys};
use crate::entity::Location;
use crate::index::Layout;
use crate::index::contents::Contents;
use crate::index::key_columns::KeyRows;
use crate::index::table::{Member, Mirror, Mirrored, Stretch};
use crate::key::{Bytes, Coordinates};
use crate::space::{self, Float, GroupIdx, Place, Scratch, Tree};
use crate::support::Threads;
use smallvec::SmallVec;
use std::cmp::Ordering;

/// A member's earlier parts, and its place.
#[derive(Clone, Copy)]
pub(crate) struct Spot<F, const D: usize, const C: usize> {
    group: GroupIdx,
    place: Place<F, D, C>,
}

impl<F: Float, const D: usize, const C: usize> Default for Spot<F, D, C> {
    #[inline]
    fn default() -> Self {
        Self { group: GroupIdx::ONLY, place: Place::ORIGIN }
    }
}

impl<F: Float, const D: usize, const C: usize> PartialEq for Spot<F, D, C> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        (self.group == other.group) & self.place.is_same(&other.place)
    }
}

impl<F: Float, const D: usize, const C: usize> Mirrored for Spot<F, D, C> {
    fn heap_bytes(&self) -> usize {
        0
    }
}

impl<F: Float, const D: usize, const C: usize> Member<Spot<F, D, C>> {
    #[inline]
    fn in_tree(&self) -> (GroupIdx, space::Member<F, D, C>) {
        (self.key.group, space::Member { place: self.key.place, tie: self.tie, item: self.at })
    }
}

pub struct SpaceTable<F, const D: usize, const C: usize> {
    pub(super) tree: Tree<F, D, C>,
    /// `None` if the place is the only part.
    pub(super) groups: Option<GroupKeys>,
    scratch: Scratch<F, D>,
}

impl<F: Float, const D: usize, const C: usize> SpaceTable<F, D, C> {
    fn group_count(&self) -> usize {
        self.groups.as_ref().map_or(1, GroupKeys::end)
    }

    /// Frees the number of a group, if that has no member.
    fn tidy(&mut self, group: GroupIdx) {
        if let Some(groups) = &mut self.groups
            && self.tree.is_empty(group)
        {
            groups.remove(group);
        }
    }

    fn shrink_if_oversized(&mut self, mirror: &Mirror<Spot<F, D, C>>) {
        if self.tree.is_oversized() {
            self.shrink_to_fit(mirror);
        }
    }
}

impl<F: Float, const D: usize, const C: usize> Contents for SpaceTable<F, D, C> {
    type Key = Spot<F, D, C>;

    fn new(layout: Layout) -> Self {
        let groups = (layout.parts > 1).then(|| GroupKeys::new(layout));
        Self { tree: Tree::new(), groups, scratch: Scratch::default() }
    }

    fn read(&mut self, rows: &KeyRows<'_>, spots: &mut [Self::Key]) {
        let mut places = [Coordinates::default(); BATCH];
        for (spots, first) in spots.chunks_mut(BATCH).zip((0..).step_by(BATCH)) {
            let rows = rows.slice(first..first + spots.len());
            rows.places(&mut places[..spots.len()]);
            spots.iter_mut().zip(&places).for_each(|(spot, place)| spot.place = Place::of(place));
            if let Some(groups) = &mut self.groups {
                let read = &mut [GroupIdx::ONLY; BATCH][..spots.len()];
                groups.read(&rows, read);
                spots.iter_mut().zip(read).for_each(|(spot, group)| spot.group = *group);
            }
        }
    }

    /// A move is two changes. Rebuilding wins once about a sixteenth of the members move.
    fn most_changes(&self, members: usize) -> usize {
        32 + members / 8
    }

    fn patch(
        &mut self,
        mirror: &Mirror<Self::Key>,
        gone: &[Member<Self::Key>],
        arrived: &[Member<Self::Key>],
    ) {
        // In a tree that has outgrown the cache, a move would mostly wait for its leaf.
        const AHEAD: usize = 4;
        let mut later =
            gone.get(AHEAD..).filter(|_| mirror.len() > 1 << 16).unwrap_or_default().iter();
        for pair in paired(gone, arrived) {
            later.next().inspect(|old| self.tree.prefetch(old.in_tree()));
            match pair {
                (Some(old), Some(new)) => self.tree.replace(old.in_tree(), new.in_tree()),
                (Some(old), None) => self.tree.remove(old.in_tree()),
                _ => {}
            }
        }
        // They come last, so that no tie is in the tree twice.
        for pair in paired(gone, arrived) {
            if let (None, Some(new)) = pair {
                self.tree.insert(new.in_tree());
            }
        }
        for old in gone {
            self.tidy(old.key.group);
        }
        self.shrink_if_oversized(mirror);
    }

    fn rebuild(&mut self, mirror: &Mirror<Self::Key>, threads: Threads) {
        let (rows, groups) = (Numbered::new(mirror), self.group_count());
        let mut cursor = rows.cursor();
        let member = move |number| cursor(number).in_tree();
        self.tree.rebuild((mirror.len(), groups), member, &mut self.scratch, threads);
        for group in 0..groups {
            self.tidy(GroupIdx(group as u32));
        }
        self.shrink_if_oversized(mirror);
    }

    fn release_scratch(&mut self) {
        self.scratch = Scratch::default();
    }

    fn shrink_to_fit(&mut self, mirror: &Mirror<Self::Key>) {
        self.tree = Tree::new();
        self.rebuild(mirror, Threads::ONE);
        self.release_scratch();
        self.groups.iter_mut().for_each(GroupKeys::shrink_to_fit);
        self.tree.shrink_to_fit(self.group_count());
    }

    fn bytes(&self) -> usize {
        self.tree.bytes() + self.scratch.bytes() + self.groups.as_ref().map_or(0, GroupKeys::bytes)
    }

    fn legend(&self) -> &[Option<Bytes>] {
        self.groups.as_ref().map_or(&[], |groups| &groups.keys)
    }

    fn is_as_before(
        &self,
        spot: &Self::Key,
        earlier: &Self::Key,
        legend: &[Option<Bytes>],
    ) -> bool {
        let [now, then] = [spot, earlier].map(|spot| spot.group.0 as usize);
        self.legend().get(now) == legend.get(then) && spot.place.is_same(&earlier.place)
    }

    fn in_order(&self, _: &Mirror<Self::Key>, _: Option<u64>, each: &mut dyn FnMut(&[Location])) {
        for &group in self.groups.as_ref().map_or(&[GroupIdx::ONLY][..], GroupKeys::in_order) {
            self.tree.members(group, each);
        }
    }
}

/// Both lists as one, in which a member that has kept its row is with its old self. That takes
/// lists in the order of their rows; others give fewer pairs.
fn paired<'a, K>(
    mut gone: &'a [Member<K>],
    mut arrived: &'a [Member<K>],
) -> impl Iterator<Item = (Option<&'a Member<K>>, Option<&'a Member<K>>)> {
    let order = |member: &Member<K>| (member.at.archetype, member.at.row, member.tie);
    std::iter::from_fn(move || {
        let first = match (gone.first(), arrived.first()) {
            (Some(old), Some(new)) => order(old).cmp(&order(new)),
            (Some(_), None) => Ordering::Less,
            (None, new) => new.map(|_| Ordering::Greater)?,
        };
        let old = first.is_le().then(|| gone.split_off_first()).flatten();
        Some((old, first.is_ge().then(|| arrived.split_off_first()).flatten()))
    })
}

/// A mirror's members, numbered through its archetypes. Each of those comes with its first number.
struct Numbered<'a, K>(SmallVec<[(u32, Stretch<'a, K>); 32]>);

impl<'a, K: Mirrored> Numbered<'a, K> {
    fn new(mirror: &'a Mirror<K>) -> Self {
        let (mut numbered, mut next) = (SmallVec::new(), 0);
        for stretch in mirror.stretches() {
            if !stretch.seen.is_empty() {
                numbered.push((next, stretch));
                next += stretch.seen.len() as u32;
            }
        }
        Self(numbered)
    }

    /// Gives the member of each number, most quickly if it is of the last one's archetype.
    #[inline]
    fn cursor(&self) -> impl FnMut(u32) -> Member<K> + Clone {
        let (mut first, mut stretch) = (0, Stretch::<K>::EMPTY);
        move |number| {
            if number.wrapping_sub(first) as usize >= stretch.seen.len() {
                std::hint::cold_path();
                (first, stretch) = self.0[self.0.partition_point(|next| next.0 <= number) - 1];
            }
            let position = number.wrapping_sub(first) as usize;
            stretch.seen[position].member(stretch.at(position))
        }
    }
}
