//! What a despawn takes with it, and what becomes of a relation that is given a dead target.

use super::declare::OnDespawn;
use super::lists::Unpruned;
use super::tracker::Tracker;
use crate::component::ComponentIdx;
use crate::entity::Entity;
use crate::failure::Failure;
use crate::hook::Aftermath;
use crate::param::Shared;
use crate::storage::change::{Change, Despawn, Discard};
use crate::storage::{EntityList, Storage};
use crate::support::{BitSet, Panics, sort_seldom};
use crate::world::World;

#[derive(Default)]
pub(crate) struct Relations {
    /// By name, so that no outcome depends on the order in which a world met them.
    pub(super) trackers: Vec<Tracker>,
    pub(super) unpruned: Unpruned,
    /// Kept for its memory.
    spare: Option<Box<Fallout>>,
}

/// What follows from a despawn.
#[derive(Default)]
pub(crate) struct Fallout {
    /// The slots of all that go.
    going: BitSet,
    /// Those that go because their target does, with their descendants.
    sources: Vec<Entity>,
    /// Those that lose a target, each with its tracker's position.
    bereft: Vec<(usize, Entity)>,
}

impl Relations {
    #[inline]
    pub(super) fn meet_new(&mut self, world: &mut Shared) {
        #[cold]
        fn meet(trackers: &mut Vec<Tracker>, world: &mut Shared) {
            while let Some(new) = world.data.storage.components.relation(trackers.len()) {
                trackers.push(Tracker::new(new, world));
            }
            let name = |tracker: &Tracker| (tracker.info.descriptor.label.type_name)();
            sort_seldom(trackers, |one, other| name(one).cmp(name(other)));
        }
        if self.trackers.len() != world.data.storage.components.relations() {
            meet(&mut self.trackers, world);
        }
    }

    /// A tracker's position, which lasts until a new relation is met.
    pub(super) fn position(&self, relation: ComponentIdx) -> usize {
        self.trackers.iter().position(|known| known.component == relation).expect("a tracker stays")
    }

    pub fn shrink_to_fit(&mut self) {
        self.spare = None;
        self.trackers.iter_mut().for_each(Tracker::shrink_to_fit);
    }
}

impl World {
    /// Adds to some whole subtrees all that goes with them. It changes nothing, so a thread check
    /// may refuse the lot.
    #[track_caller]
    pub(crate) fn gather_fallout(&mut self, going: &mut EntityList) -> Option<Box<Fallout>> {
        let Self { relations, shared: world, .. } = self;
        relations.meet_new(world);
        relations.trackers.first()?;
        relations.trackers.iter_mut().for_each(|tracker| tracker.prepare(world));

        let mut fallout = relations.spare.take().unwrap_or_default();
        let (storage, given) = (&world.data.storage, going.len());
        going.iter().for_each(|entity| fallout.going.insert(entity.packed_index()));
        let mut next = 0;
        while let Some(&target) = going.get(next) {
            let Fallout { going: slots, bereft, .. } = &mut *fallout;
            let mut goes_too = |entity: Entity| {
                if !slots.contains(entity.packed_index()) {
                    slots.insert(entity.packed_index());
                    going.push(entity);
                }
            };
            if next >= given {
                storage.check_linked_thread(target.index());
                let mut children = Default::default();
                storage.hierarchy.children_into(target.index(), &mut children);
                children.into_iter().for_each(|child| goes_too(storage.entities.id_at(child)));
            }
            for (position, tracker) in relations.trackers.iter().enumerate() {
                tracker.sources_of(target, world, |source, at| {
                    match tracker.policy(source, storage) {
                        None => {}
                        Some(OnDespawn::Despawn) => goes_too(source),
                        Some(OnDespawn::Remove) => {
                            storage.check_row_thread(at);
                            bereft.push((position, source));
                        }
                    }
                });
            }
            next += 1;
        }
        fallout.sources.extend(&going[given..]);
        if going.len() > 1 {
            fallout.bereft.sort_unstable();
            fallout.bereft.dedup();
        }
        Some(fallout)
    }

    /// Once the subtrees have gone, and the finalizers of all that go have run.
    pub(crate) fn apply_fallout(&mut self, mut fallout: Box<Fallout>, aftermath: &mut Aftermath) {
        let Fallout { going, sources, bereft } = &mut *fallout;
        for source in sources.drain(..) {
            // It is dead already if an ancestor came before it.
            _ = Despawn(source).apply(self.exclusive(), &mut aftermath.panics);
        }
        self.relations.put_off_long_lists(bereft, going, &mut self.shared.data.storage);
        // A dead target of another slot may be one that a command has yet to spawn.
        let is_gone = |target: Entity, _: &Storage| going.contains(target.packed_index());
        bereft.drain(..).for_each(|source| self.remove_targets(source, is_gone, aftermath));
        going.drain(drop);
        self.relations.spare = Some(fallout);
    }

    #[inline]
    fn remove_targets(
        &mut self,
        (position, source): (usize, Entity),
        is_gone: impl Fn(Entity, &Storage) -> bool + Copy,
        aftermath: &mut Aftermath,
    ) {
        let (tracker, storage) =
            (&mut self.relations.trackers[position], &mut self.shared.data.storage);
        if tracker.calls.forget.is_some() {
            return tracker.remove_entries(storage, source, is_gone);
        }
        // A hook may have given it another target.
        if tracker.holding(storage, source, is_gone).is_some() {
            self.remove_relation(position, source, aftermath);
        }
    }

    fn remove_relation(&mut self, position: usize, source: Entity, aftermath: &mut Aftermath) {
        let discard = Discard(source, self.relations.trackers[position].calls.component);
        // If a finalizer cannot run on this thread, the next sync point tries again.
        let mut refusal = Panics::default();
        if refusal.catch(|| self.change_within(discard, aftermath)).is_none() {
            self.relations.trackers[position].suspects.insert(source.packed_index());
            aftermath.panics.append(refusal);
        }
    }

    /// At the end of a sync point: treats the relations that hold a dead target, each followed by its
    /// hooks' commands. `None` if one of those replaces the world.
    pub(crate) fn settle_relations(&mut self, serial: u64) -> Option<()> {
        /// Each round treats what the hooks of the last one wrote.
        const MOST_ROUNDS: usize = 1024;
        // The commands of a run outside this one may yet spawn a target, or fail to.
        let (may_spawn, mut examined) = (self.shared.queue.get_mut().len() > 0, Vec::new());
        for _ in 0..MOST_ROUNDS {
            let Self { relations, shared: world, .. } = self;
            relations.meet_new(world);
            let mut suspects = Vec::new();
            for tracker in &mut relations.trackers {
                tracker.examine_writes(&mut world.data.storage);
                for slots in tracker.suspects.stretches() {
                    slots.for_each(|slot| suspects.push((tracker.component, slot)));
                }
            }
            if suspects.is_empty() {
                for (relation, slot) in examined {
                    let position = relations.position(relation);
                    relations.trackers[position].suspects.insert(slot);
                }
                return Some(());
            }
            for (relation, slot) in suspects {
                self.settle(relation, slot, may_spawn);
                examined.extend(may_spawn.then_some((relation, slot)));
                self.apply_commands(serial)?;
            }
        }
        self.scheduler.failures.push(Failure::EndlessChain { discarded: 0 });
        Some(())
    }

    /// Treats the relations of some entities, whose targets may have died while they were away.
    pub(crate) fn clean_up_relations(&mut self, entities: &[Entity], aftermath: &mut Aftermath) {
        self.relations.meet_new(&mut self.shared);
        for position in 0..self.relations.trackers.len() {
            for &source in entities {
                self.drop_dead_targets((position, source), false, aftermath);
            }
        }
    }

    /// With `may_spawn`, an id that has never lived is no dead target.
    fn drop_dead_targets(
        &mut self,
        (position, source): (usize, Entity),
        may_spawn: bool,
        aftermath: &mut Aftermath,
    ) {
        let (tracker, storage) =
            (&self.relations.trackers[position], &mut self.shared.data.storage);
        let is_dead = |target, storage: &Storage| {
            !(storage.entities.exists(target) || may_spawn && storage.entities.is_unspawned(target))
        };
        let Some(policy) = tracker.policy(source, storage) else { return };
        if policy == OnDespawn::Remove {
            self.remove_targets((position, source), is_dead, aftermath);
        } else if tracker.holding(storage, source, is_dead).is_some() {
            _ = self.change_within(Despawn(source), aftermath);
        }
    }

    fn settle(&mut self, relation: ComponentIdx, slot: u32, may_spawn: bool) {
        let (position, mut aftermath) = (self.relations.position(relation), Aftermath::default());
        if let Some((source, _)) = self.storage().entities.occupant(Entity::unpack_index(slot)) {
            self.drop_dead_targets((position, source), may_spawn, &mut aftermath);
        }
        self.count_towards_chain(&mut aftermath);
        aftermath.panics.resume();
        let position = self.relations.position(relation);
        self.relations.trackers[position].suspects.remove(slot);
    }
}
