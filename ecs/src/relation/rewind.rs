//! Transient relations through a restore. One may stay with its source while its target does not, and
//! the target's id may then be a stranger's.

use super::cleanup::Relations;
use super::declare::OnDespawn;
use super::tracker::Tracker;
use crate::component::ComponentIdx;
use crate::entity::{Entity, Location};
use crate::param::Shared;
use crate::storage::change::{Change, Discard};
use crate::storage::{Storage, Turnover};
use crate::support::Panics;

/// The sources that stay and lose a target, each with its tracker's position.
#[derive(Default)]
pub(crate) struct Stranded {
    sources: Vec<(usize, Entity)>,
    /// The values that go as a whole, where they are before the restore.
    pub dropped: Vec<(ComponentIdx, Location)>,
}

impl Relations {
    /// Before the rows are replaced: the transient entities that go with their parents or their targets,
    /// which it tells the turnover of.
    pub fn orphans(&mut self, world: &mut Shared, turnover: &mut Turnover) -> Vec<Entity> {
        self.meet_new(world);
        let storage = &mut world.data.storage;
        // Each transient entity, after one that it goes with.
        let links = storage.hierarchy.transient_children().into_iter();
        let mut ties = Vec::from_iter(links.map(|(child, parent)| {
            (storage.entities.id_at(parent), storage.entities.id_at(child))
        }));
        for tracker in self.trackers.iter().filter(|one| one.calls.on_despawn == OnDespawn::Despawn)
        {
            for source in sources(tracker, storage, false) {
                let (targets, _) = tracker.targets_at(storage, storage.linked(source.index()).1);
                ties.extend(targets.iter().map(|&target| (target, source)));
            }
        }
        let mut open =
            Vec::from_iter(ties.iter().filter(|tie| !turnover.survives(tie.0)).map(|tie| tie.1));
        ties.sort_unstable();
        while let Some(orphan) = open.pop() {
            if turnover.orphans.insert(orphan) {
                let after = &ties[ties.partition_point(|tie| tie.0 < orphan)..];
                open.extend(after.iter().take_while(|tie| tie.0 == orphan).map(|tie| tie.1));
            }
        }
        let mut orphans = Vec::from_iter(turnover.orphans.iter().copied());
        orphans.sort_unstable();
        orphans
    }

    /// After that.
    pub fn stranded(&self, storage: &mut Storage, turnover: &Turnover) -> Stranded {
        let mut stranded = Stranded::default();
        for (position, tracker) in self.trackers.iter().enumerate() {
            let stays = turnover.is_transient(storage, tracker.component);
            for source in sources(tracker, storage, stays) {
                if turnover.survives(source)
                    && let Some(at) =
                        tracker.holding(storage, source, |one, _| !turnover.survives(one))
                {
                    stranded.sources.push((position, source));
                    stranded
                        .dropped
                        .extend((!keeps_value(tracker)).then_some((tracker.component, at)));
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
        for &(position, source) in &stranded.sources {
            let tracker = &mut self.trackers[position];
            if keeps_value(tracker) {
                tracker.remove_entries(storage, source, |target, _| !turnover.survives(target));
            } else {
                _ = Discard(source, tracker.calls.component).apply(storage, panics);
            }
        }
    }
}

/// Whether a source that stays keeps its value when it loses a target.
fn keeps_value(tracker: &Tracker) -> bool {
    tracker.calls.on_despawn == OnDespawn::Remove && tracker.calls.forget.is_some()
}

/// The transient entities that have a relation, and with `ordinary_too` all that have it.
fn sources(tracker: &Tracker, storage: &Storage, ordinary_too: bool) -> Vec<Entity> {
    let archetypes = storage.archetypes_having(tracker.component).iter();
    let wanted = archetypes.filter(|&&at| ordinary_too || storage.archetype(at).is_transient);
    wanted.flat_map(|&at| storage.owners(at, tracker.component)).collect()
}
