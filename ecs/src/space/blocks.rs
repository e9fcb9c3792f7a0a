//! Short lists of entries, which are the tree's leaves and its nodes, in shared arrays.

use super::curve::Position;
use super::float::Float;
use super::lanes::{LANES, Lanes};
use super::place::Place;
use crate::support::{CACHE_LINE, bytes_of, reserve_tight};
use smallvec::SmallVec;
use std::ops::Range;

/// A block has room for a multiple of this many entries.
const STEP: usize = 8;

/// A member, or a subtree with the bounds and the least tie of its members.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Placed<F, const D: usize, const C: usize, T> {
    pub place: Place<F, D, C>,
    /// Of a member, the entity's index.
    pub tie: u32,
    pub item: T,
}

impl<F: Float, const D: usize, const C: usize, T> Placed<F, D, C, T> {
    /// That of a subtree is in every cell that holds all its members.
    #[inline]
    pub(super) fn position(&self) -> Position<D> {
        Position::new(self.place.min(), self.tie)
    }
}

/// A block's entries while there are too many of them.
pub(super) type PlacedList<F, const D: usize, const C: usize, T> =
    SmallVec<[Placed<F, D, C, T>; LANES + 1]>;

/// At most `LANES` consecutive slots.
#[derive(Clone, Copy, Default)]
pub(super) struct Block {
    pub start: usize,
    pub len: usize,
}

impl Block {
    #[inline]
    pub fn room(self) -> usize {
        ((self.len + STEP - 1) & !(STEP - 1)).min(LANES)
    }
}

/// The arrays go on for `LANES` slots past the last block, so that any block can be read as a full one.
pub(super) struct Blocks<F, const D: usize, const C: usize, T> {
    /// For each block, one coordinate of all its entries, then the next.
    coordinates: Vec<F>,
    /// How many of `coordinates` come before the first cache line's start, and are unused.
    skip: usize,
    ties: Vec<u32>,
    items: Vec<T>,
    /// Where the last block's room ends.
    end: usize,
    /// The room of all blocks.
    used: usize,
    /// The starts of the gaps of each size.
    gaps: [Vec<u32>; LANES / STEP + 1],
}

impl<F: Float, const D: usize, const C: usize, T: Copy + Default> Blocks<F, D, C, T> {
    pub fn new() -> Self {
        let (coordinates, ties, items, gaps) = Default::default();
        let mut blocks = Self { coordinates, ties, items, skip: 0, end: 0, used: 0, gaps };
        blocks.reset(0);
        blocks
    }

    pub fn bytes(&self) -> usize {
        let gaps: usize = self.gaps.iter().map(bytes_of).sum();
        bytes_of(&self.coordinates) + bytes_of(&self.ties) + bytes_of(&self.items) + gaps
    }

    /// Whether it holds far more memory than its blocks need.
    pub fn is_oversized(&self) -> bool {
        self.capacity() > 3 * self.used + 1024
    }

    fn capacity(&self) -> usize {
        self.ties.len()
    }

    /// Forgets every block, and makes room for this many slots.
    pub fn reset(&mut self, slots: usize) {
        (self.end, self.used) = (0, 0);
        self.gaps.iter_mut().for_each(Vec::clear);
        self.grow_to(slots);
    }

    /// After `reset`, the room for items, to use as a buffer.
    pub fn spare_items(&mut self, len: usize) -> &mut [T] {
        &mut self.items[..len]
    }

    fn grow_to(&mut self, end: usize) {
        if self.capacity() < end + LANES {
            let slots = (end + LANES) + (end + LANES) / 32;
            assert!(
                u32::try_from(slots).is_ok(),
                "a spatial index holds at most 3 billion members"
            );
            let old = self.skip..self.skip + self.capacity() * C * D;
            resize(&mut self.coordinates, slots * C * D + CACHE_LINE / size_of::<F>());
            self.skip =
                self.coordinates.as_ptr().addr().wrapping_neg() % CACHE_LINE / size_of::<F>();
            self.coordinates.copy_within(old, self.skip);
            resize(&mut self.ties, slots);
            resize(&mut self.items, slots);
        }
    }

    /// A block whose slots hold anything.
    #[inline]
    pub fn allocate(&mut self, len: usize) -> Block {
        let block = Block { start: self.end, len };
        self.used += block.room();
        if let Some(start) = self.gaps[block.room() / STEP].pop() {
            return Block { start: start as usize, len };
        }
        self.end += block.room();
        self.grow_to(self.end);
        block
    }

    pub fn free(&mut self, block: Block) {
        self.used -= block.room();
        self.gaps[block.room() / STEP].extend((block.len > 0).then_some(block.start as u32));
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn lanes(&self, block: Block) -> Lanes<'_, F, D, C> {
        Lanes::new(&self.coordinates[self.skip + block.start * C * D..], block.room(), block.len)
    }

    #[inline]
    pub fn ties(&self, block: Block) -> &[u32; LANES] {
        self.ties[block.start..].first_chunk().expect("the array goes on")
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn items(&self, block: Block) -> &[T; LANES] {
        self.items[block.start..].first_chunk().expect("the array goes on")
    }

    /// By slot.
    #[inline]
    pub fn all_ties(&self) -> &[u32] {
        &self.ties
    }

    /// By slot.
    #[inline]
    pub fn all_items(&self) -> &[T] {
        &self.items
    }

    #[inline]
    pub fn get(&self, block: Block, lane: usize) -> Placed<F, D, C, T> {
        let slot = block.start + lane;
        Placed { place: self.lanes(block).get(lane), tie: self.ties[slot], item: self.items[slot] }
    }

    #[inline]
    pub fn set(&mut self, block: Block, lane: usize, entry: &Placed<F, D, C, T>) {
        self.slots(block.start).set(block.room(), lane, entry);
    }

    /// The slots from `start` on.
    #[inline]
    pub fn slots(&mut self, start: usize) -> Slots<'_, F, T> {
        let coordinates = &mut self.coordinates[self.skip + start * C * D..];
        Slots {
            coordinates,
            ties: &mut self.ties[start..],
            items: &mut self.items[start..],
            numbers: C * D,
        }
    }

    pub fn store(&mut self, entries: &[Placed<F, D, C, T>]) -> Block {
        let block = self.allocate(entries.len());
        self.set_all(block, 0, entries);
        block
    }

    /// Frees a block, and gives its entries with `entries` in place of some lanes.
    pub fn take(
        &mut self,
        block: Block,
        lanes: Range<usize>,
        entries: &[Placed<F, D, C, T>],
    ) -> PlacedList<F, D, C, T> {
        self.free(block);
        let mut all = PlacedList::new();
        for lane in 0..lanes.start {
            all.push(self.get(block, lane));
        }
        for &entry in entries {
            all.push(entry);
        }
        for lane in lanes.end..block.len {
            all.push(self.get(block, lane));
        }
        all
    }

    /// Puts `entries` in place of some lanes. They fit. The block moves if it then needs other room.
    pub fn splice(
        &mut self,
        old: Block,
        lanes: Range<usize>,
        entries: &[Placed<F, D, C, T>],
    ) -> Block {
        let mut new = Block { len: old.len + entries.len() - lanes.len(), ..old };
        if new.room() != old.room() {
            new = self.allocate(new.len);
            self.copy((old, 0..lanes.start), (new, 0));
            self.free(old);
        }
        if new.len != old.len {
            self.copy((old, lanes.end..old.len), (new, lanes.start + entries.len()));
        }
        self.set_all(new, lanes.start, entries);
        new
    }

    fn set_all(&mut self, block: Block, first: usize, entries: &[Placed<F, D, C, T>]) {
        for (at, entry) in entries.iter().enumerate() {
            self.set(block, first + at, entry);
        }
    }

    fn copy(&mut self, (from, lanes): (Block, Range<usize>), (to, lane): (Block, usize)) {
        let after = |start| start + lanes.start..start + lanes.end;
        for number in 0..C * D {
            let start = |block: Block| self.skip + block.start * C * D + number * block.room();
            self.coordinates.copy_within(after(start(from)), start(to) + lane);
        }
        self.ties.copy_within(after(from.start), to.start + lane);
        self.items.copy_within(after(from.start), to.start + lane);
    }
}

pub(super) fn resize<T: Clone + Default>(list: &mut Vec<T>, len: usize) {
    reserve_tight(list, len.saturating_sub(list.len()));
    list.resize(len, T::default());
}

/// A stretch of slots to write, which starts where a block does.
pub(super) struct Slots<'a, F, T> {
    coordinates: &'a mut [F],
    ties: &'a mut [u32],
    items: &'a mut [T],
    /// In each slot's place.
    numbers: usize,
}

impl<F: Float, T: Copy> Slots<'_, F, T> {
    /// Writes into the first block, which has this much room.
    #[inline]
    pub fn set<const D: usize, const C: usize>(
        &mut self,
        room: usize,
        lane: usize,
        entry: &Placed<F, D, C, T>,
    ) {
        for (number, &value) in entry.place.0.as_flattened().iter().enumerate() {
            self.coordinates[number * room + lane] = value;
        }
        (self.ties[lane], self.items[lane]) = (entry.tie, entry.item);
    }

    /// Takes the first `len` away.
    #[inline]
    pub fn split_off(&mut self, len: usize) -> Self {
        fn front<'a, T>(list: &mut &'a mut [T], len: usize) -> &'a mut [T] {
            list.split_off_mut(..len).expect("every block has its slots")
        }
        Self {
            coordinates: front(&mut self.coordinates, len * self.numbers),
            ties: front(&mut self.ties, len),
            items: front(&mut self.items, len),
            numbers: self.numbers,
        }
    }
}
