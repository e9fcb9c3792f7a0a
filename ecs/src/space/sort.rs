//! A radix sort along the curve, which stops at the cells that fit in a leaf.

use super::blocks::resize;
use super::curve::{Extent, Position};
use super::lanes::LANES;
use crate::entity::{ArchetypeIdx, Location};
use crate::support::{Threads, bytes_of};
use std::mem::replace;
use std::ops::Range;

const MOST_BITS: u32 = 12;

/// A member while it is sorted.
#[derive(Clone, Copy, Default)]
pub(super) struct Item {
    pub code: u32,
    pub number: u32,
}

/// A stretch of the items that is a cell of the curve, or of several roots' curves.
struct Cell {
    items: Range<usize>,
    /// So many low bits of its codes are of the position, and the others of the root.
    position_bits: u32,
}

#[derive(Default)]
pub(super) struct Sorter {
    pub items: Vec<Item>,
    /// Those that are yet to be divided. The last comes first.
    cells: Vec<Cell>,
    /// For each digit, how many items have a lower one.
    starts: Vec<u32>,
    /// For each digit, its cell.
    cell_of: Vec<u32>,
}

impl Sorter {
    pub fn bytes(&self) -> usize {
        bytes_of(&self.items)
            + bytes_of(&self.cells)
            + bytes_of(&self.starts)
            + bytes_of(&self.cell_of)
    }

    /// Sorts the members' numbers by root, then into leaves, and tells each leaf's root and size.
    ///
    /// `spare` has a slot for each number. It is where the leaves' locations will go, which saves an
    /// eighth of the index's memory.
    pub fn sort<const D: usize>(
        &mut self,
        spare: &mut [Location],
        member: impl FnMut(u32) -> (usize, Position<D>) + Clone + Sync,
        threads: Threads,
        mut leaf: impl FnMut(usize, usize),
    ) {
        resize(&mut self.items, spare.len());
        let (mut extent, mut roots, mut read) = (Extent::EMPTY, 0, member.clone());
        for (item, number) in self.items.iter_mut().zip(0..) {
            let (root, position) = read(number);
            (item.number, extent, roots) = (number, extent.with(position), roots | root as u32);
        }
        self.cells.clear();
        if !spare.is_empty() {
            let position_bits = roots.leading_zeros();
            encode(&mut self.items, (extent, position_bits), &member, threads);
            self.cells.push(Cell { items: 0..spare.len(), position_bits });
        }
        while let Some(cell) = self.cells.pop() {
            let (items, mut read) = (&mut self.items[cell.items.clone()], member.clone());
            let differing = items.iter().fold(0, |bits, item| bits | item.code ^ items[0].code);
            if items.len() <= LANES && differing.unbounded_shr(cell.position_bits) == 0 {
                leaf(read(items[0].number).0, items.len());
            } else if let Some(top) = differing.checked_ilog2() {
                self.divide(cell, top, spare);
            } else {
                let extent = items
                    .iter()
                    .fold(Extent::EMPTY, |so_far, item| so_far.with(read(item.number).1));
                encode(items, (extent, u32::BITS), &member, threads);
                if extent.is_point() && items.iter().all(|item| item.code == items[0].code) {
                    items.iter_mut().for_each(|item| item.code = read(item.number).1.tie);
                }
                self.cells.push(Cell { position_bits: u32::BITS, ..cell });
            }
        }
    }

    /// Sorts a cell by the digit that starts at the bit `top`, and adds its parts to `cells`.
    /// Neighbouring digits of one root stay together, in their order, while they fit in a leaf.
    fn divide(
        &mut self,
        Cell { items: stretch, position_bits }: Cell,
        top: u32,
        spare: &mut [Location],
    ) {
        let items = &mut self.items[stretch.clone()];
        let bits = (items.len().ilog2().saturating_sub(2)).clamp(1, MOST_BITS).min(top + 1);
        let shift = top + 1 - bits;
        let digit = |item: &Item| (item.code >> shift) as usize & ((1 << bits) - 1);

        self.starts.clear();
        self.starts.resize((1 << bits) + 1, 0);
        let starts = &mut self.starts[..];
        items.iter().for_each(|item| starts[digit(item)] += 1);
        starts.iter_mut().fold(0, |start, len| start + replace(len, start));

        self.cell_of.resize(self.cell_of.len().max(1 << bits), 0);
        let cell_of = &mut self.cell_of[..1 << bits];
        let mut end = 1_usize << bits;
        while end > 0 {
            let len = |width| (starts[end] - starts[end - width]) as usize;
            let widths = (1..=end.trailing_zeros().min(position_bits.saturating_sub(shift)))
                .map(|power| 1 << power);
            let first = end - widths.take_while(|&width| len(width) <= LANES).last().unwrap_or(1);
            cell_of[first..end].fill(first as u32);
            let [from, to] = [first, end].map(|digit| stretch.start + starts[digit] as usize);
            self.cells.extend((from < to).then_some(Cell { items: from..to, position_bits }));
            end = first;
        }
        for item in &*items {
            let next = &mut starts[cell_of[digit(item)] as usize];
            spare[replace(next, *next + 1) as usize] =
                Location { archetype: ArchetypeIdx(item.code), row: item.number };
        }
        for (item, sorted) in items.iter_mut().zip(spare) {
            *item = Item { code: sorted.archetype.0, number: sorted.row };
        }
    }
}

/// Gives the items of an extent their codes: the root, then so many bits of the position.
#[inline(never)]
fn encode<const D: usize>(
    items: &mut [Item],
    (extent, position_bits): (Extent<D>, u32),
    member: &(impl FnMut(u32) -> (usize, Position<D>) + Clone + Sync),
    threads: Threads,
) {
    let jobs = items.chunks_mut(share(items.len(), items.len(), threads));
    threads.for_each(jobs.map(|items| (false, items)), |items| {
        let (mut member, coder) = (member.clone(), extent.coder());
        for item in items {
            let (root, position) = member(item.number);
            let both = (root as u64) << u32::BITS | u64::from(coder.code(&position));
            item.code = (both >> (u32::BITS - position_bits)) as u32;
        }
    });
}

/// How many of `count` things make one thread's job, when they stand for so many members.
pub(super) fn share(count: usize, members: usize, threads: Threads) -> usize {
    const WORTH_SHARING: usize = 1 << 15;
    count.div_ceil(threads.count().min(members / WORTH_SHARING).max(1)).max(1)
}
