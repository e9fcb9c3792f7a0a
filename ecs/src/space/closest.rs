//! The members in the order of a metric, a batch at a time.
//!
//! Each batch is one search from the root, which goes into the closest subtrees first and skips
//! those that cannot better what it has. The first batch is of one member, which is all that most
//! callers take, and each is several times the last, so that all together cost little more than the last.

use super::blocks::Block;
use super::float::Float;
use super::lanes::{LANES, Lanes, Mask};
use super::regions::Metric;
use super::tree::{Group, Link, Tree};
use crate::entity::Location;
use crate::support::{prefetch_all, with_widest_vectors};
use smallvec::SmallVec;
use std::cell::Cell;

/// A member's place in the order: the bits of its measure, then its tie.
type Rank = (u64, u32);
type Candidate = (Rank, Location);

thread_local! {
    /// A long batch's buffer is reused, so that searches that go far do not allocate either.
    static SPARE: Cell<Vec<Candidate>> = const { Cell::new(Vec::new()) };
}
/// No longer one is kept.
const MOST_SPARE: usize = 1 << 15;

pub struct Closest<'a, F, const D: usize, const C: usize, M> {
    tree: &'a Tree<F, D, C>,
    root: Link,
    metric: M,
    /// The ranks that a search takes. It lowers the end once it has enough.
    from: Rank,
    to: Rank,
    /// The size of the next batch. Zero after one that was not full.
    wanted: usize,
    /// The batch of one, whose rank is `to`.
    best: Option<Location>,
    /// Between searches, the closest is last.
    batch: Batch,
}

#[derive(Default)]
struct Batch(SmallVec<[Candidate; 8]>);

impl Drop for Batch {
    #[inline]
    fn drop(&mut self) {
        if self.0.spilled() && self.0.capacity() <= MOST_SPARE {
            self.0.clear();
            _ = SPARE.try_with(|spare| spare.set(std::mem::take(&mut self.0).into_vec()));
        }
    }
}

impl<F: Float, const D: usize, const C: usize> Tree<F, D, C> {
    #[inline]
    pub fn closest<M: Metric<F, D>>(&self, group: Group, metric: M) -> Closest<'_, F, D, C, M> {
        let (from, wanted) = ((0, 0), usize::from(metric.limit() >= F::ZERO));
        let root = self.root(group).unwrap_or_default();
        Closest {
            tree: self,
            root,
            metric,
            from,
            to: from,
            wanted,
            best: None,
            batch: Batch::default(),
        }
    }
}

/// The top bits of a measure, with a lane in place of the others. So the least key tells its lane.
#[inline]
fn key<F: Float>(measure: u64, lane: usize) -> u32 {
    (measure >> (8 * size_of::<F>() - 32)) as u32 & !(LANES as u32 - 1) | lane as u32
}

impl<F: Float, const D: usize, const C: usize, M: Metric<F, D>> Closest<'_, F, D, C, M> {
    #[inline]
    fn search(&mut self) {
        self.to = (self.metric.limit().bits(), u32::MAX);
        self.visit(self.root);
    }

    fn next_batch(&mut self) {
        if 2 * self.wanted > self.batch.0.capacity() && !self.batch.0.spilled() {
            self.batch.0 = SmallVec::from_vec(SPARE.try_with(Cell::take).unwrap_or_default());
        }
        self.search();
        self.batch.0.sort_unstable_by_key(|found| found.0);
        self.batch.0.truncate(self.wanted);
        self.batch.0.reverse();
        self.wanted =
            if self.batch.0.len() < self.wanted { 0 } else { self.wanted.saturating_mul(4) };
    }

    #[inline]
    fn visit(&mut self, link: Link) {
        if link.is_node { self.visit_node(link.block()) } else { self.visit_leaf(link.block()) }
    }

    #[inline(always)]
    fn keys<const O: usize>(&self, lanes: &Lanes<'_, F, D, O>) -> [u32; LANES] {
        let (mut keys, unused) = ([0; LANES], lanes.unused::<u32>());
        for lane in 0..LANES {
            keys[lane] =
                key::<F>(self.metric.measure(&lanes.get(lane)).bits(), lane) | unused[lane];
        }
        keys
    }

    /// No lane with a higher key holds anything that the search takes.
    #[inline]
    fn last_key(&self) -> u32 {
        key::<F>(self.to.0, LANES - 1)
    }

    #[inline(never)]
    fn visit_node(&mut self, node: Block) {
        with_widest_vectors(
            #[inline(always)]
            || {
                let nodes = &self.tree.nodes;
                let (lanes, ties, links) = (nodes.lanes(node), nodes.ties(node), nodes.items(node));
                let keys = self.keys(&lanes);
                let least = keys.iter().fold(u32::MAX, |least, &key| least.min(key));
                let mut next = (least <= self.last_key()).then_some(least as usize % LANES);
                let mut open = Mask(u64::MAX);
                while let Some(lane) = next {
                    self.visit(links[lane]);
                    let last = self.last_key();
                    open = open & Mask(!(1 << lane)) & Mask::of(|lane| keys[lane] <= last);
                    if open.is_empty() {
                        return;
                    }
                    let ranks = open.map(|lane| {
                        ((self.metric.measure(&lanes.get(lane)).bits(), ties[lane]), lane)
                    });
                    next = ranks.min().filter(|least| least.0 <= self.to).map(|least| least.1);
                }
            },
        );
    }

    #[inline(never)]
    fn visit_leaf(&mut self, leaf: Block) {
        with_widest_vectors(
            #[inline(always)]
            || {
                let leaves = &self.tree.leaves;
                let (lanes, ties, rows) =
                    (leaves.lanes(leaf), leaves.ties(leaf), leaves.items(leaf));
                prefetch_all(ties);
                prefetch_all(rows);
                let keys = self.keys(&lanes);
                let mut floor = key::<F>(self.from.0, 0);
                loop {
                    // The keys below the floor wrap around to the top.
                    let above = keys
                        .iter()
                        .fold(u32::MAX, |least, &key| least.min(key.wrapping_sub(floor)));
                    let least = floor.saturating_add(above);
                    if least > self.last_key() {
                        return;
                    }
                    let lane = least as usize % LANES;
                    self.offer(
                        (self.metric.measure(&lanes.get(lane)).bits(), ties[lane]),
                        rows[lane],
                    );
                    floor = least + 1;
                }
            },
        );
    }

    #[inline(always)]
    fn offer(&mut self, rank: Rank, at: Location) {
        if rank > self.to {
        } else if self.wanted == 1 {
            (self.to, self.best) = (rank, Some(at));
        } else if rank >= self.from {
            self.add_to_batch(rank, at);
        }
    }

    fn add_to_batch(&mut self, rank: Rank, at: Location) {
        self.batch.0.push((rank, at));
        if self.batch.0.len().is_multiple_of(self.wanted) {
            self.to = self.batch.0.select_nth_unstable_by_key(self.wanted - 1, |found| found.0).1.0;
            self.batch.0.truncate(self.wanted);
        }
    }
}

impl<F: Float, const D: usize, const C: usize, M: Metric<F, D>> Iterator
    for Closest<'_, F, D, C, M>
{
    type Item = (F, Location);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let ((measure, tie), at) = if self.wanted == 1 {
            self.search();
            self.wanted = if self.best.is_some() { 4 } else { 0 };
            (self.to, self.best?)
        } else {
            if self.batch.0.is_empty() && self.wanted > 0 {
                self.next_batch();
            }
            self.batch.0.pop()?
        };
        self.from = (measure, tie + 1);
        Some((M::distance(F::from_bits(measure)), at))
    }
}
