//! A radix sort along the curve, which stops at the cells that fit in a leaf.

use super::blocks::resize;
use super::curve::Position;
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

#[derive(Default)]
pub(super) struct Sorter {
    pub items: Vec<Item>,
    /// Stretches of `items` that are each a cell, and are yet to be divided. The last comes first.
    cells: Vec<Range<usize>>,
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

    /// Sorts the numbers by root, then into leaves, and tells each leaf's root and size.
    ///
    /// `spare` has a slot for each number. It is where the leaves' locations will go, which saves an
    /// eighth of the index's memory.
    pub fn sort<const D: usize>(
        &mut self,
        numbers: impl Iterator<Item = u32>,
        spare: &mut [Location],
        member: impl FnMut(u32) -> (usize, Position<D>) + Clone + Sync,
        threads: Threads,
        mut leaf: impl FnMut(usize, usize),
    ) {
        resize(&mut self.items, spare.len());
        let (items, mut root_of) = (&mut self.items[..], member.clone());
        numbers.enumerate().for_each(move |(at, number)| {
            items[at] = Item { code: root_of(number).0 as u32, number }
        });
        self.cells.clear();
        self.cells.extend((!spare.is_empty()).then_some(0..spare.len()));
        // Up to `end`, the items are of this root. After it, their codes are still their roots.
        let (mut root, mut end) = (0, 0);
        while let Some(cell) = self.cells.pop() {
            if cell.start == end {
                if self.divide(cell.clone(), 0, spare) {
                    continue;
                }
                (root, end) = (self.items[cell.start].code as usize, cell.end);
            }
            if cell.len() <= LANES {
                leaf(root, cell.len());
            } else if !self.divide(cell.clone(), LANES, spare) {
                encode(&mut self.items[cell.clone()], &member, threads);
                self.cells.push(cell);
            }
        }
    }

    /// Sorts a stretch by the first digit in which its codes differ, if any, and adds its parts to
    /// `cells`. Neighbouring digits stay together, in their order, while they have `most` items.
    fn divide(&mut self, stretch: Range<usize>, most: usize, spare: &mut [Location]) -> bool {
        let items = &mut self.items[stretch.clone()];
        let differing = items.iter().fold(0, |bits, item| bits | item.code ^ items[0].code);
        let Some(top) = differing.checked_ilog2() else { return false };
        let bits = (items.len().ilog2().saturating_sub(3)).clamp(1, MOST_BITS).min(top + 1);
        let digit = |item: &Item| (item.code >> (top + 1 - bits)) as usize & ((1 << bits) - 1);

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
            let widths = (1..=end.trailing_zeros()).map(|power| 1 << power);
            let first = end - widths.take_while(|&width| len(width) <= most).last().unwrap_or(1);
            cell_of[first..end].fill(first as u32);
            let [from, to] = [first, end].map(|digit| stretch.start + starts[digit] as usize);
            self.cells.extend((from < to).then_some(from..to));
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
        true
    }
}

/// Gives items whose positions agree so far the next codes, in which some differ.
fn encode<const D: usize>(
    items: &mut [Item],
    member: &(impl FnMut(u32) -> (usize, Position<D>) + Clone + Sync),
    threads: Threads,
) {
    let positions = || {
        let mut member = member.clone();
        move |item: &Item| member(item.number).1
    };
    let level = Position::first_level(items.iter().map(positions()));
    let jobs = items.chunks_mut(share(items.len(), items.len(), threads));
    threads.for_each(jobs.map(|items| (false, items)), |items| {
        let (mut position, level) = (positions(), level.unwrap_or(0));
        for item in items {
            item.code = position(item).code(level);
        }
    });
    if level.is_none() && items.iter().all(|item| item.code == items[0].code) {
        let mut position = positions();
        items.iter_mut().for_each(|item| item.code = position(item).tie);
    }
}

/// How many of `count` things make one thread's job, when they stand for so many members.
pub(super) fn share(count: usize, members: usize, threads: Threads) -> usize {
    const WORTH_SHARING: usize = 1 << 15;
    count.div_ceil(threads.count().min(members / WORTH_SHARING).max(1)).max(1)
}
