//! Telling an entity from one with the same id in another timeline.
//!
//! Restoring forks the history, and both branches give out the same ids. An id means one entity in
//! two states only if it was alive at the last moment that they share, which is always a snapshot's.
//! The living snapshots and the present are listed as the leaves of that tree, each with the last
//! moment that it shares with the one before. Any two then share the earliest moment between them.

use super::{Entity, SlotsCopy};
use crate::support::unique_serial;
use std::sync::{Arc, Weak};

/// When a snapshot or a scene was taken.
pub(crate) struct Moment {
    time: u64,
    /// The table as a snapshot found it, which nothing writes. No history forks at a scene.
    entities: Option<SlotsCopy>,
}

impl Moment {
    /// Whether a handle means one entity in two states, of which this is the last shared moment.
    pub fn vouches_for(&self, entity: Entity) -> bool {
        entity.is_transient() || self.entities.as_ref().is_none_or(|entities| entities.has(entity))
    }
}

/// Keeps a snapshot or a scene in the timelines of the worlds that took or restored it.
#[derive(Clone)]
pub(crate) struct Bookmark {
    pub moment: Arc<Moment>,
    /// A moment can outlive its snapshot.
    alive: Arc<()>,
}

#[derive(Default)]
struct Leaf {
    /// `None` for the present.
    snapshot: Option<Weak<()>>,
    shared_with_previous: Option<Arc<Moment>>,
}

pub(crate) struct Timeline {
    leaves: Vec<Leaf>,
    added_since_pruning: usize,
    /// What the scenes share that are taken before the next snapshot or jump.
    of_scenes: Option<Bookmark>,
    /// Changes with each jump, and no two timelines have the same.
    pub branch: u64,
}

impl Default for Timeline {
    fn default() -> Self {
        let leaves = vec![Leaf::default()];
        Self { leaves, added_since_pruning: 0, of_scenes: None, branch: unique_serial() }
    }
}

fn earlier(one: Option<Arc<Moment>>, other: Option<Arc<Moment>>) -> Option<Arc<Moment>> {
    Some(std::cmp::min_by_key(one?, other?, |moment| moment.time))
}

impl Timeline {
    fn position(&self, snapshot: Option<&Bookmark>) -> Option<usize> {
        let wanted = snapshot.map(|own| Arc::as_ptr(&own.alive));
        self.leaves.iter().rposition(|leaf| leaf.snapshot.as_ref().map(Weak::as_ptr) == wanted)
    }

    fn present(&self) -> usize {
        self.position(None).expect("the present is listed")
    }

    /// For a snapshot of the present.
    pub fn mark(&mut self, entities: &SlotsCopy) -> Bookmark {
        self.of_scenes = None;
        self.add(Some(entities.clone()))
    }

    /// For a scene of the present.
    pub fn mark_scene(&mut self) -> Bookmark {
        let bookmark = self.of_scenes.take().unwrap_or_else(|| self.add(None));
        self.of_scenes.insert(bookmark).clone()
    }

    #[allow(clippy::arc_with_non_send_sync, reason = "a moment's cells are only read")]
    fn add(&mut self, entities: Option<SlotsCopy>) -> Bookmark {
        self.added_since_pruning += 1;
        if self.added_since_pruning > self.leaves.len() / 8 {
            self.prune();
        }
        let moment = Arc::new(Moment { time: unique_serial(), entities });
        let (bookmark, present) = (Bookmark { moment, alive: Arc::default() }, self.present());
        self.leaves[present].snapshot = Some(Arc::downgrade(&bookmark.alive));
        self.continue_from(present, &bookmark);
        bookmark
    }

    /// The last moment that the present shares with a snapshot.
    pub fn shared_with(&self, snapshot: &Bookmark) -> Option<Arc<Moment>> {
        let (one, other) = (self.position(Some(snapshot))?, self.present());
        let between = &self.leaves[one.min(other) + 1..=one.max(other)];
        between.iter().map(|leaf| leaf.shared_with_previous.clone()).reduce(earlier)?
    }

    /// The present becomes a snapshot's, or without one, shares nothing with any.
    pub fn jump(&mut self, to: Option<&Bookmark>) {
        (self.of_scenes, self.branch) = (None, unique_serial());
        let present = self.present();
        self.leaves[present].snapshot = Some(Weak::new());
        match to {
            None => self.leaves.push(Leaf::default()),
            Some(to) => {
                let at = self.position(Some(to)).unwrap_or_else(|| {
                    let snapshot = Some(Arc::downgrade(&to.alive));
                    self.leaves.push(Leaf { snapshot, shared_with_previous: None });
                    self.leaves.len() - 1
                });
                self.continue_from(at, to);
            }
        }
        self.prune();
    }

    fn continue_from(&mut self, at: usize, snapshot: &Bookmark) {
        let present = Leaf { snapshot: None, shared_with_previous: Some(snapshot.moment.clone()) };
        self.leaves.insert(at + 1, present);
    }

    /// Forgets the snapshots that were dropped.
    pub fn prune(&mut self) {
        // What the next leaf shares at most with the last one kept. The first shares nothing.
        let mut limit = Some(None);
        self.leaves.retain_mut(|leaf| {
            if let Some(limit) = limit.take() {
                leaf.shared_with_previous = earlier(limit, leaf.shared_with_previous.take());
            }
            let is_dropped = leaf.snapshot.as_ref().is_some_and(|own| own.strong_count() == 0);
            limit = is_dropped.then(|| leaf.shared_with_previous.take());
            !is_dropped
        });
        self.added_since_pruning = 0;
    }
}
