//! Giving values to a replica.

use super::{Departure, MirrorError, Type};
use crate::component::{ComponentIdx, Parent, on_thread_of};
use crate::entity::Entity;
use crate::hook::Aftermath;
use crate::input::Error;
use crate::storage::Components;
use crate::storage::change::{Discard, Insert};
use crate::storage::transfer::{Place, Placement};
use crate::support::{Panics, Values};
use crate::world::{HookCommands, World};

/// Changes a replica on its original's word. To indexes, filters and hooks these are ordinary changes.
///
/// An entity's values are [`read`](Self::read) first, and then given to it together. The calls know a
/// type by its position in the list that `new` is given. Whatever they are given, they leave the world
/// consistent.
pub struct Sink<'w> {
    pub(super) world: &'w mut World,
    types: &'w [Type],
    pub(super) most_ids: u32,
    /// The world's, which a hook's command may swap.
    serial: u64,
    /// For each type that has been met: the world's number for it, and room for a value.
    rooms: Vec<Option<(ComponentIdx, Values)>>,
    /// The types whose rooms hold one.
    staged: Vec<usize>,
    /// Of the last spawn, with its components. Most spawns follow one of their like.
    placement: Option<(Vec<ComponentIdx>, Placement)>,
}

impl<'w> Sink<'w> {
    /// It refuses an entity whose index is not below `most_ids`, as each lower one costs memory.
    pub fn new(world: &'w mut World, types: &'w [Type], most_ids: u32) -> Self {
        let (serial, (rooms, staged, placement)) = (world.shared.data.serial, Default::default());
        world.exclusive();
        Self { world, types, most_ids, serial, rooms, staged, placement }
    }

    /// The replica, for calls that are none of its original's.
    pub fn world(&mut self) -> &mut World {
        self.world
    }

    /// Whether the world is a replica: [`reset`](Self::reset) has made it one, and it has not been cleared.
    #[inline]
    pub fn is_replica(&self) -> bool {
        self.world.storage().entities.is_replica() && self.world.shared.data.serial == self.serial
    }

    /// Takes a value from the start of `data`, for the next entity.
    #[inline(always)]
    pub fn read(
        &mut self,
        number: usize,
        shape: &str,
        data: &mut &[u8],
    ) -> Result<(), MirrorError> {
        let marked = self.types[number];
        let outcome = match self.rooms.get_mut(number) {
            Some(Some((_, room))) if room.len() == 0 && marked.0.label.thread.is_none() => {
                self.staged.push(number);
                marked.replication().codec.parser.read_lone(shape, data, room)
            }
            _ => self.read_any(number, shape, data),
        };
        outcome.map_err(|why| {
            self.skip();
            marked.unreadable(why)
        })
    }

    #[inline(never)]
    fn read_any(&mut self, number: usize, shape: &str, data: &mut &[u8]) -> Result<(), Error> {
        let (marked, storage) = (self.types[number], self.world.storage());
        self.rooms.resize_with(self.rooms.len().max(number + 1), || None);
        let (component, room) = self.rooms[number].get_or_insert_with(|| {
            (storage.components.described(marked.0), Values::empty(marked.0.item))
        });
        if room.len() > 0 {
            return Err(Error::new("it is given twice"));
        }
        self.staged.push(number);
        let info = storage.components.info(*component);
        storage.home.admit(&info);
        let read = |room| marked.replication().codec.parser.read_lone(shape, data, room);
        on_thread_of(&info, &self.world.shared.named_threads, room, read)
    }

    /// Drops the values that were read.
    pub fn skip(&mut self) {
        let mut panics = Panics::default();
        self.drop_staged(&mut panics);
        panics.resume();
    }

    #[inline]
    fn drop_staged(&mut self, panics: &mut Panics) {
        for number in self.staged.drain(..) {
            self.rooms[number].iter_mut().for_each(|room| room.1.clear(panics));
        }
    }

    /// Gives the values that were read to a replica that the world has, or to the resource entity. It keeps
    /// its others.
    #[inline(always)]
    pub fn update(&mut self, entity: Entity) -> Result<(), MirrorError> {
        let mut panics = Panics::default();
        let is_done =
            self.is_replica() && !entity.is_transient() && self.overwrite(entity, &mut panics);
        panics.resume();
        if is_done { Ok(()) } else { self.give(entity, false) }
    }

    /// Makes the values that were read an entity's only marked ones. It spawns one that the world lacks.
    pub fn replace(&mut self, entity: Entity) -> Result<(), MirrorError> {
        self.give(entity, true)
    }

    /// Writes the values that the entity has already, and tells whether that was all.
    #[inline(always)]
    fn overwrite(&mut self, entity: Entity, panics: &mut Panics) -> bool {
        let storage = self.world.exclusive();
        let Ok(at) = storage.entities.locate_ordinary(entity) else { return false };
        storage.check_row_thread(at);
        for position in (0..self.staged.len()).rev() {
            let (component, room) =
                self.rooms[self.staged[position]].as_mut().expect("it holds a value");
            if *component != ComponentIdx::PARENT && storage.overwrite(at, *component, room, panics)
            {
                self.staged.swap_remove(position);
            }
        }
        self.staged.is_empty()
    }

    #[inline(never)]
    fn give(&mut self, entity: Entity, is_whole: bool) -> Result<(), MirrorError> {
        let mut aftermath = Aftermath::default();
        let outcome = self.check(entity, is_whole).and_then(|()| match entity {
            Entity::RESOURCES => {
                self.give_resources(is_whole);
                Ok(())
            }
            _ if self.world.contains(entity) => self.change(entity, is_whole, &mut aftermath),
            _ => self.spawn(entity, &mut aftermath),
        });
        self.drop_staged(&mut aftermath.panics);
        self.world.conclude(aftermath, HookCommands::Apply);
        outcome
    }

    fn check(&self, entity: Entity, is_whole: bool) -> Result<(), MirrorError> {
        self.is_replica().then_some(()).ok_or(MirrorError::Cleared)?;
        let is_resources = entity == Entity::RESOURCES;
        if !is_resources {
            self.check_id(entity)?;
        }
        let fits =
            self.staged.iter().all(|&number| self.types[number].is_resource() == is_resources);
        (fits && (is_whole || self.world.contains(entity)))
            .then_some(())
            .ok_or(MirrorError::Impossible(entity))
    }

    pub(super) fn check_id(&self, entity: Entity) -> Result<(), MirrorError> {
        match self.world.storage().entities.is_replicated(entity) {
            false => Err(MirrorError::Impossible(entity)),
            true if entity.index() < self.most_ids => Ok(()),
            true => Err(MirrorError::TooManyIds { entity, most: self.most_ids }),
        }
    }

    /// The values that were read, each with the world's number for its type.
    fn take_staged(&mut self) -> Vec<(ComponentIdx, Values)> {
        let take = |number: usize| {
            let (component, room) = self.rooms[number].as_mut().expect("it holds a value");
            (*component, std::mem::replace(room, Values::empty(room.item())))
        };
        self.staged.drain(..).map(take).collect()
    }

    fn staged_components(&self) -> Vec<ComponentIdx> {
        self.staged.iter().filter_map(|&number| Some(self.rooms[number].as_ref()?.0)).collect()
    }

    /// Takes out the parent that was read, if one was.
    fn take_parent(&mut self) -> Result<Option<Entity>, MirrorError> {
        let is_parent =
            |&number: &usize| self.types[number] == Type::of::<Parent>().expect("it is marked");
        let Some(position) = self.staged.iter().position(is_parent) else { return Ok(None) };
        let room = self.rooms[self.staged.remove(position)].as_mut();
        let Parent(parent) = room.and_then(|room| room.1.pop()).expect("it holds a value");
        self.check_id(parent).map(|()| Some(parent))
    }

    fn give_resources(&mut self, is_whole: bool) {
        let (given, storage) = (self.staged_components(), self.world.storage());
        let is_gone =
            |held: &ComponentIdx| is_whole && !given.contains(held) && storage.is_replicated(*held);
        let gone = Vec::from_iter(storage.resources().map(|held| held.0).filter(is_gone));
        let values =
            self.take_staged().into_iter().map(|(resource, value)| (resource, Some(value)));
        // States come last, so that their systems find the other resources.
        let mut all =
            Vec::from_iter(gone.into_iter().map(|resource| (resource, None)).chain(values));
        all.sort_by_key(|(resource, _)| self.world.storage().state_info(*resource).is_some());
        for (resource, value) in all {
            if self.is_replica() {
                self.world.replace_erased(resource, value);
            }
        }
    }

    fn change(
        &mut self,
        entity: Entity,
        is_whole: bool,
        aftermath: &mut Aftermath,
    ) -> Result<(), MirrorError> {
        let parent = self.take_parent()?;
        let mut wanted = self.staged_components();
        let marked = |world: &World| {
            let (storage, at) = (world.storage(), world.storage().linked(entity.index()).1);
            let held =
                storage.archetype(at.archetype).all_columns().filter(|column| column.has(at.row));
            let held =
                held.map(|column| column.component).filter(|&one| one != ComponentIdx::PARENT);
            Vec::from_iter(held.filter(|&component| storage.is_replicated(component)))
        };
        if !is_whole {
            wanted.extend(marked(self.world));
        }
        self.overwrite(entity, &mut aftermath.panics);
        for (component, mut value) in self.take_staged() {
            let insert = Insert(entity, Components::one(component), &mut value);
            self.world
                .change_within(insert, aftermath)
                .map_err(|_| MirrorError::Impossible(entity))?;
        }
        // An insert may have brought a requirement that the original lacks, or keeps to itself.
        for component in marked(self.world).into_iter().filter(|held| !wanted.contains(held)) {
            _ = self.world.change_within(Discard(entity, Components::one(component)), aftermath);
        }
        if is_whole || parent.is_some() {
            self.world.relink(entity, parent, aftermath);
        }
        Ok(())
    }

    fn spawn(&mut self, entity: Entity, aftermath: &mut Aftermath) -> Result<(), MirrorError> {
        let (parent, earlier) =
            (self.take_parent()?, self.world.storage().entities.in_slot_of(entity));
        if earlier != entity {
            self.world.remove_replicas(&[(earlier, Departure::Despawned)], aftermath);
            self.world.exclusive().entities.set_absent(entity, false);
        }
        let mut values = self.take_staged();
        values.extend(self.requirements(&values));
        let parent =
            parent.filter(|&parent| self.world.make_way_for_link(entity, parent, aftermath));
        values.extend(
            parent.map(|parent| (ComponentIdx::PARENT, Values::from_vec(vec![Parent(parent)]))),
        );
        let (components, mut lists): (Vec<_>, Vec<_>) = values.into_iter().unzip();

        let (storage, only) = (self.world.exclusive(), vec![0]);
        for info in components.iter().map(|&component| storage.components.info(component)) {
            storage.home.admit(&info);
        }
        self.placement.take_if(|last| last.0 != components);
        let (_, placement) = self.placement.get_or_insert_with(|| {
            let owned = Vec::from_iter(components.iter().map(|&component| (component, &only)));
            let placement = storage.plan_placement((1, &|_| false), &owned, &[]);
            (components, placement)
        });
        storage.entities.set_absent(entity, false);
        _ = self
            .world
            .change_within(Place { placement, entities: &[entity], lists: &mut lists }, aftermath);
        self.world.exclusive().refresh_global(entity.index());
        Ok(())
    }

    /// The defaults that some values require, but for the marked ones, which are the original's to give.
    fn requirements(&self, values: &[(ComponentIdx, Values)]) -> Vec<(ComponentIdx, Values)> {
        let (storage, mut defaults) = (self.world.storage(), Vec::<(_, Values)>::new());
        let mut open = Vec::from_iter(values.iter().map(|value| value.0));
        while let Some(requirer) = open.pop() {
            for required in &storage.components.info(requirer).requires {
                let component = storage.components.required(required);
                let is_local =
                    !storage.is_replicated(component) && component != ComponentIdx::TRANSIENT;
                if is_local && defaults.iter().all(|made| made.0 != component) {
                    defaults.push((component, required.make(1)));
                    open.push(component);
                }
            }
        }
        defaults
    }
}

impl std::fmt::Debug for Sink<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Sink").field("staged", &self.staged.len()).finish_non_exhaustive()
    }
}
