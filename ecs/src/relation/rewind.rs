//! Transient relations through a restore. One may stay with its holder while its target does not, and
//! the target's id may then be a stranger's.

use super::cleanup::Relations;
use super::declare::{OnDespawn, Removal};
use super::tracker::Tracker;
use crate::component::ComponentIdx;
use crate::entity::{Entity, Location};
use crate::param::Shared;
use crate::storage::{Storage, Turnover};
use crate::support::Panics;

/// The holders that stay and lose a target, each with its tracker's position.
#[derive(Default)]
pub(crate) struct Stranded {
    holders: Vec<(usize, Entity)>,
    /// The values that go as a whole, where they are before the restore.
    pub dropped: Vec<(ComponentIdx, Location)>,
    /// The holders that a despawn of their target would have taken along.
    pub dependent: foldhash::HashSet<Entity>,
}

impl Relations {
    /// Before the rows are replaced.
    pub fn stranded(&mut self, world: &mut Shared, turnover: &Turnover) -> Stranded {
        self.meet_new(world);
        let (storage, mut stranded) = (&mut world.data.storage, Stranded::default());
        for (position, tracker) in self.trackers.iter().enumerate() {
            if !turnover.is_transient(storage, tracker.component) {
                continue;
            }
            let archetypes = storage.archetypes_having(tracker.component).iter();
            let owners = archetypes.flat_map(|&at| storage.owners(at, tracker.component));
            for holder in Vec::from_iter(owners.filter(|&own| turnover.survives(own))) {
                let at = storage.linked(holder.index()).1;
                if !tracker.holds(storage, at, |target, _| !turnover.survives(target)) {
                    continue;
                }
                stranded.holders.push((position, holder));
                if !self.keeps_the_value(position) {
                    stranded.dropped.push((tracker.component, at));
                }
                if tracker.calls.on_despawn == OnDespawn::Despawn {
                    stranded.dependent.insert(holder);
                }
            }
        }
        stranded
    }

    /// Whether no relation is waiting to be searched for dead targets.
    pub fn is_settled(&self, storage: &Storage) -> bool {
        self.trackers.len() == storage.components.relations()
            && self.trackers.iter().all(Tracker::is_settled)
    }

    fn keeps_the_value(&self, position: usize) -> bool {
        let calls = self.trackers[position].calls;
        calls.on_despawn == OnDespawn::Remove && matches!(calls.removal, Removal::Entries(_))
    }

    /// Once they are replaced, and the finalizers of the dropped values have run. The new state
    /// may be known to have been [settled](Self::is_settled).
    pub fn after_rewind(
        &mut self,
        (stranded, was_settled): (&Stranded, bool),
        storage: &mut Storage,
        turnover: &Turnover,
        panics: &mut Panics,
    ) {
        // Otherwise a dead target can only be in a row that was written, and so is marked.
        self.trackers.iter_mut().for_each(|tracker| tracker.all_written |= !was_settled);
        for &(position, holder) in &stranded.holders {
            if self.keeps_the_value(position) {
                let at = storage.linked(holder.index()).1;
                self.trackers[position]
                    .remove_entries(storage, at, |own, _| !turnover.survives(own));
            } else {
                (self.trackers[position].calls.discard)(storage, holder, panics);
            }
        }
    }
}
