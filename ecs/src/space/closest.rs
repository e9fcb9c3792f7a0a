//! The members in the order of a metric. After the [first](super::first), they come from a queue
//! that holds, for each leaf and node that has been opened, the closest lane that is left.

use super::first::{Candidate, Rank};
use super::float::{Bits, Float};
use super::lanes::{LANES, Mask, Metric, least};
use super::tree::{GroupIdx, Link, Tree};
use crate::entity::Location;
use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::mem::take;

/// A lane of a leaf or a node: its rank and its number, then its block.
type Waiting = Reverse<(u128, Link)>;

thread_local! {
    /// Queues are reused, so that a search does not allocate.
    static SPARE: RefCell<Vec<BinaryHeap<Waiting>>> = const { RefCell::new(Vec::new()) };
}

#[derive(Default)]
struct Queue(BinaryHeap<Waiting>);

impl Queue {
    fn reused() -> Self {
        Self(SPARE.try_with(|spare| spare.borrow_mut().pop()).ok().flatten().unwrap_or_default())
    }

    #[inline]
    fn push(&mut self, (measure, tie): Rank<f64>, lane: usize, block: Link) {
        let order = u128::from(measure) << 64 | u128::from(tie) << 32 | lane as u128;
        self.0.push(Reverse((order, block)));
    }

    fn pop(&mut self) -> Option<(Rank<f64>, usize, Link)> {
        let Reverse((order, block)) = self.0.pop()?;
        Some((((order >> 64) as u64, (order >> 32) as u32), order as usize % LANES, block))
    }
}

impl Drop for Queue {
    #[inline]
    fn drop(&mut self) {
        fn keep(mut heap: BinaryHeap<Waiting>) {
            _ = SPARE.try_with(|spare| {
                if spare.borrow().len() < 4 && heap.capacity() <= 1 << 12 {
                    heap.clear();
                    spare.borrow_mut().push(heap);
                }
            });
        }
        if self.0.capacity() > 0 {
            keep(take(&mut self.0));
        }
    }
}

/// No call is given a reference into it, so it stays in registers. Were it in memory, each search of
/// `Nearest` would wait for the last one's loads.
pub struct Closest<'a, F: Float, const D: usize, const C: usize, M> {
    tree: &'a Tree<F, D, C>,
    /// `None` once nothing more will be found.
    root: Option<Link>,
    metric: M,
    given: Option<Candidate<F>>,
    /// Without capacity until the second member.
    queue: Queue,
}

impl<F: Float, const D: usize, const C: usize> Tree<F, D, C> {
    #[inline]
    pub fn closest<M: Metric<F, D>>(&self, group: GroupIdx, metric: M) -> Closest<'_, F, D, C, M> {
        let root = self.root(group).filter(|_| metric.limit() >= F::ZERO);
        Closest { tree: self, root, metric, given: None, queue: Queue::default() }
    }

    #[inline(never)]
    fn after(
        &self,
        (measure, slot): Candidate<F>,
        root: Link,
        metric: impl Metric<F, D>,
        queue: &mut Queue,
    ) -> Option<Candidate<F>> {
        let past_given = (measure, self.leaves.all_ties()[slot] + 1);
        // A leaf starts after the members that were given. A node may have more under any lane.
        let start = |block: Link| if block.is_node() { (F::ZERO.bits(), 0) } else { past_given };
        if queue.0.capacity() == 0 {
            *queue = Queue::reused();
            self.enqueue(root, start(root), &metric, queue);
        }
        loop {
            let ((measure, tie), lane, block) = queue.pop()?;
            let measure = F::Bits::cut(measure);
            self.enqueue(block, (measure, tie + 1), &metric, queue);
            if !block.is_node() {
                return Some((measure, block.block().start + lane));
            }
            let child = self.nodes.items(block.block())[lane];
            self.enqueue(child, start(child), &metric, queue);
        }
    }

    /// Adds a block's first lane from a rank on, if that is within the limit.
    #[inline(never)]
    fn enqueue(&self, link: Link, from: Rank<F>, metric: &impl Metric<F, D>, queue: &mut Queue) {
        let (measure, equal, ties) = self.vectors.run(
            (self, link),
            #[cfg_attr(not(debug_assertions), inline(always))]
            |Self { nodes, leaves, .. }, link| {
                let block = link.block();
                let (mut measures, ties) = match link.is_node() {
                    true => (nodes.lanes(block).measures(metric), nodes.ties(block)),
                    false => (leaves.lanes(block).measures(metric), leaves.ties(block)),
                };
                for (measure, &tie) in measures.iter_mut().zip(ties) {
                    let is_past = (*measure < from.0) | (*measure == from.0) & (tie < from.1);
                    *measure = if is_past { F::Bits::MAX } else { *measure };
                }
                let measure = least(|lane| measures[lane]);
                (measure, Mask::of(|lane| measures[lane] == measure), ties)
            },
        );
        if measure <= metric.limit().bits() {
            // A leaf's lanes are in the order of their ties.
            let by_tie = link.is_node().then(|| equal.min_by_key(|&lane| ties[lane]));
            let lane = by_tie.flatten().unwrap_or(equal.lowest());
            queue.push((measure.into(), ties[lane]), lane, link);
        }
    }
}

impl<F: Float, const D: usize, const C: usize, M: Metric<F, D>> Iterator
    for Closest<'_, F, D, C, M>
{
    type Item = (F, Location);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let root = self.root.take()?;
        let (measure, slot) = match self.given {
            None => self.tree.first(root, self.metric),
            Some(given) => {
                let mut queue = take(&mut self.queue);
                let found = self.tree.after(given, root, self.metric, &mut queue);
                self.queue = queue;
                found
            }
        }?;
        (self.root, self.given) = (Some(root), Some((measure, slot)));
        Some((M::distance(F::from_bits(measure)), self.tree.leaves.all_items()[slot]))
    }
}
