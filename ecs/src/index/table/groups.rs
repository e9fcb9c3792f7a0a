//! A hashed table whose keys have any number of members, each key's in entity order.
//!
//! A small group is a run of one array, with room up to the next power of two. A large one is a
//! tree, so that one change stays cheap in a group of a million.

use super::buckets::Buckets;
use super::tree::{Path, Tree};
use super::{Found, Hidden, Member, Mirror, Structure};
use crate::entity::Location;
use crate::key::{Packed, Rest, Tag};
use crate::support::{bytes_of, reserve_tight};
use std::ops::Range;

const LONGEST_RUN: u32 = 128;
const CLASSES: usize = LONGEST_RUN.ilog2() as usize + 1;
/// As a group's length: `start` numbers a tree.
const IN_TREE: u32 = LONGEST_RUN + 1;

#[derive(Clone, Copy)]
struct MemberList {
    start: u32,
    len: u32,
}

impl MemberList {
    #[inline]
    fn unpack(value: u64) -> Self {
        Self { start: value as u32, len: (value >> 32) as u32 }
    }

    #[inline]
    fn pack(self) -> u64 {
        u64::from(self.len) << 32 | u64::from(self.start)
    }

    #[inline]
    fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }

    fn class(len: u32) -> usize {
        len.next_power_of_two().ilog2() as usize
    }
}

pub(super) struct Groups<R> {
    pub buckets: Buckets<R>,
    ties: Vec<u32>,
    places: Vec<Location>,
    /// Free runs, by the logarithm of their room.
    free_runs: [Vec<u32>; CLASSES],
    trees: Vec<Option<Tree<()>>>,
    free_trees: Vec<u32>,
    len: usize,
}

impl<R: Rest> Groups<R> {
    pub fn new() -> Self {
        let (ties, places, free_runs, trees, free_trees) = Default::default();
        Self { buckets: Buckets::new(), ties, places, free_runs, trees, free_trees, len: 0 }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn bytes(&self) -> usize {
        let trees: usize = self.trees.iter().flatten().map(Tree::bytes).sum();
        let free: usize = self.free_runs.iter().map(bytes_of).sum();
        self.buckets.bytes()
            + bytes_of(&self.ties)
            + bytes_of(&self.places)
            + bytes_of(&self.trees)
            + trees
            + free
    }

    /// `members` are in order, so neighbouring keys get neighbouring runs.
    pub fn rebuild<K: Packed<Rest = R>>(&mut self, members: &[Member<K>]) {
        let groups = members.chunk_by(|one, other| one.key == other.key);
        let room =
            |len: usize| if len <= LONGEST_RUN as usize { len.next_power_of_two() } else { 0 };
        let (keys, room) =
            groups.clone().fold((0, 0), |all, group| (all.0 + 1, all.1 + room(group.len())));
        // Fuller than a unique table, to pay for the runs.
        self.buckets.reset(keys - keys / 5);
        self.ties.clear();
        self.places.clear();
        self.free_runs.iter_mut().for_each(Vec::clear);
        self.trees.clear();
        self.free_trees.clear();
        self.reserve(room);
        self.len = members.len();
        let mut ahead = groups.clone().skip(<Self as Structure<K>>::LOOK_AHEAD);
        for members in groups {
            if let Some(later) = ahead.next() {
                self.buckets.prefetch(&later[0].key, false);
            }
            let group = self.store(members);
            self.buckets.insert(members[0].key.tag(&self.buckets.hasher), group.pack());
        }
    }

    /// Its key is the group's.
    #[inline]
    pub fn any_member(&self, group: u64) -> Location {
        self.members(group).next().expect("no group is empty").0
    }

    #[inline]
    pub fn members(&self, group: u64) -> Found<'_> {
        match MemberList::unpack(group) {
            group @ MemberList { len: IN_TREE, .. } => self.tree(group).all(),
            group => Found::listed(&self.places[group.range()]),
        }
    }

    /// The position of a member in its group, if that is a tree.
    pub fn rank(&self, group: u64, tie: u32) -> Option<u32> {
        let group = MemberList::unpack(group);
        (group.len == IN_TREE).then(|| self.tree(group).rank(&(), tie))
    }

    #[inline]
    fn tree(&self, group: MemberList) -> &Tree<()> {
        self.trees[group.start as usize].as_ref().expect("a group's tree")
    }

    fn tree_mut(&mut self, group: MemberList) -> &mut Tree<()> {
        self.trees[group.start as usize].as_mut().expect("a group's tree")
    }

    /// Makes a group of members that are in order.
    #[inline]
    fn store<K>(&mut self, members: &[Member<K>]) -> MemberList {
        if members.len() > LONGEST_RUN as usize {
            return self
                .store_in_tree(members.len(), |_, rank| (members[rank].tie, members[rank].at));
        }
        let group = self.allocate(members.len() as u32);
        for (position, member) in group.range().zip(members) {
            (self.ties[position], self.places[position]) = (member.tie, member.at);
        }
        group
    }

    fn store_in_tree(
        &mut self,
        len: usize,
        member: impl Fn(&Self, usize) -> (u32, Location),
    ) -> MemberList {
        let mut tree = Tree::new();
        tree.rebuild(len, |rank| {
            let (tie, at) = member(self, rank);
            Member { key: (), tie, at }
        });
        let start = self.free_trees.pop().unwrap_or_else(|| {
            self.trees.push(None);
            self.trees.len() as u32 - 1
        });
        self.trees[start as usize] = Some(tree);
        MemberList { start, len: IN_TREE }
    }

    #[cold]
    fn plant(&mut self, run: MemberList) -> MemberList {
        self.release(run);
        let start = run.start as usize;
        self.store_in_tree(run.len as usize, |all, rank| {
            (all.ties[start + rank], all.places[start + rank])
        })
    }

    #[cold]
    fn fell(&mut self, tree: MemberList) -> MemberList {
        let run = self.allocate(self.tree(tree).len());
        for (position, rank) in run.range().zip(0..) {
            let Member { tie, at, .. } = self.tree(tree).member(rank);
            (self.ties[position], self.places[position]) = (tie, at);
        }
        self.trees[tree.start as usize] = None;
        self.free_trees.push(tree.start);
        run
    }

    /// Keeps the members that fit.
    #[inline]
    fn resize(&mut self, old: MemberList, len: u32) -> MemberList {
        if MemberList::class(len) == MemberList::class(old.len) {
            return MemberList { len, ..old };
        }
        let new = self.allocate(len);
        for (from, to) in old.range().zip(new.range()) {
            (self.ties[to], self.places[to]) = (self.ties[from], self.places[from]);
        }
        self.release(old);
        new
    }

    #[inline]
    fn allocate(&mut self, len: u32) -> MemberList {
        let start = self.free_runs[MemberList::class(len)].pop().unwrap_or_else(|| {
            let start = self.ties.len();
            let room = len.next_power_of_two() as usize;
            self.reserve(room);
            self.ties.resize(start + room, 0);
            self.places.resize(start + room, Location::NONE);
            u32::try_from(start).expect("an index holds too many members")
        });
        MemberList { start, len }
    }

    #[inline]
    fn release(&mut self, run: MemberList) {
        self.free_runs[MemberList::class(run.len)].push(run.start);
    }

    #[inline]
    fn reserve(&mut self, room: usize) {
        reserve_tight(&mut self.ties, room);
        reserve_tight(&mut self.places, room);
    }
}

impl<K: Packed> Structure<K> for Groups<K::Rest> {
    const LOOK_AHEAD: usize = 8;
    /// The key's tag, and the path in its group if that is known to be a tree.
    type Aim = (Tag<K::Rest>, Path);

    #[inline]
    fn aim(&self, key: &K, tie: u32) -> Self::Aim {
        let (tag, _) = self.buckets.prefetch(key, false);
        // Where the groups are trees there are few, so their buckets are in the cache.
        let mostly_trees = self.trees.len() * 4 > self.buckets.len();
        match mostly_trees.then(|| self.buckets.get(tag)).flatten().map(MemberList::unpack) {
            Some(group) if group.len == IN_TREE => (tag, self.tree(group).path(&(), tie)),
            _ => (tag, Path::default()),
        }
    }

    #[inline]
    fn remove(&mut self, &(tag, ref path): &Self::Aim, &Member { ref key, tie, .. }: &Member<K>) {
        let holds = |group: MemberList| match group.len {
            _ if key.fits_tag() => true,
            IN_TREE => self.tree(group).get(&(), tie).is_some(),
            _ => self.ties[group.range()].contains(&tie),
        };
        let (slot, group) = self
            .buckets
            .find(tag, |group| holds(MemberList::unpack(group)))
            .expect("an index lost a member");
        let group = MemberList::unpack(group);
        self.len -= 1;
        if group.len == IN_TREE {
            self.tree_mut(group).remove(path, &(), tie);
            if self.tree(group).len() <= LONGEST_RUN / 2 {
                let run = self.fell(group);
                self.buckets.set(slot, run.pack());
            }
            return;
        }
        let ties = &mut self.ties[group.range()];
        let places = &mut self.places[group.range()];
        let at = ties.iter().filter(|&&listed| listed < tie).count();
        assert!(ties.get(at) == Some(&tie), "an index lost a member");
        for next in at + 1..ties.len() {
            (ties[next - 1], places[next - 1]) = (ties[next], places[next]);
        }
        if group.len == 1 {
            self.release(group);
            self.buckets.remove(slot);
        } else {
            let shrunk = self.resize(group, group.len - 1);
            self.buckets.set(slot, shrunk.pack());
        }
    }

    #[inline]
    fn insert(
        &mut self,
        &(tag, ref path): &Self::Aim,
        member: &Member<K>,
        mirror: &Mirror<K>,
        _: &mut Hidden<K>,
    ) {
        let &Member { ref key, tie, at } = member;
        self.len += 1;
        let has_key = |group| key.fits_tag() || mirror[self.any_member(group)].key == *key;
        let Some((slot, old)) = self.buckets.find(tag, has_key) else {
            let group = self.store(std::slice::from_ref(member));
            return self.buckets.insert(tag, group.pack());
        };
        let old = MemberList::unpack(old);
        let group = if old.len == LONGEST_RUN { self.plant(old) } else { old };
        let grown = if group.len == IN_TREE {
            self.tree_mut(group).insert(path, Member { key: (), tie, at });
            group
        } else {
            let grown = self.resize(group, group.len + 1);
            let ties = &mut self.ties[grown.range()];
            let places = &mut self.places[grown.range()];
            let mut gap = group.len as usize;
            while gap > 0 && ties[gap - 1] > tie {
                (ties[gap], places[gap]) = (ties[gap - 1], places[gap - 1]);
                gap -= 1;
            }
            (ties[gap], places[gap]) = (tie, at);
            grown
        };
        self.buckets.set(slot, grown.pack());
    }
}
