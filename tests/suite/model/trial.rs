//! A world beside its model, and the calls that keep the model in step.

use super::fields::{Cargo, Clock, Field, Kind, for_each_field, mana};
use super::links::{self, Pool};
use super::lookups::{DynamicIndexes, Upkeep};
use super::naive::{Naive, Record};
use super::readers::{self, Reader};
use super::rewinds::Kept;
use super::scan::Duplicates;
use ecs::Systems;
use ecs::dynamic::{ComponentId, ComponentSpec, Schema};
use ecs::prelude::*;
use fastrand::Rng;
use std::sync::mpsc;

pub struct Trial {
    pub rng: Rng,
    pub world: World,
    pub naive: Naive,
    /// Batches stop at about this many entities.
    pub population: usize,
    pub mana: ComponentId,
    pub dynamic_indexes: DynamicIndexes,
    pub duplicates: Duplicates,
    pub upkeep: Upkeep,
    pub readers: Vec<Reader>,
    pub kept: Option<Kept>,
    pub pool: Option<Pool>,
    /// A handle that has died. A rewind may bring it back.
    pub departed: Entity,
}

impl Trial {
    pub fn new(seed: u64, upkeep: Upkeep) -> Self {
        let mut world = World::new();
        world.set_threads(1 + seed as usize % 3);
        world.insert_resource(Clock(0));
        let spec = ComponentSpec::new("mana", Schema::I64).save().cloned();
        let is_sparse = !module_path!().contains("none_sparse");
        let mana = world.register_dynamic(if is_sparse { spec.sparse() } else { spec }).unwrap();
        let departed = world.spawn(());
        world.despawn(departed).unwrap();
        let mut trial = Self {
            rng: Rng::with_seed(seed),
            naive: Naive::default(),
            population: [12, 700, 150, 2500][seed as usize % 4],
            dynamic_indexes: DynamicIndexes::declare(&mut world, mana),
            duplicates: Duplicates::default(),
            readers: Vec::new(),
            kept: None,
            pool: None,
            world,
            mana,
            upkeep,
            departed,
        };
        readers::subscribe(&mut trial);
        links::prepare(&mut trial, seed % 8 < 4);
        trial
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    pub fn one_in(&mut self, times: u32) -> bool {
        self.rng.u32(..times) == 0
    }

    pub fn number(&mut self, kind: Kind) -> i64 {
        self.rng.i64(0..kind.values())
    }

    /// A live entity, or now and then a dead one.
    pub fn entity(&mut self) -> Entity {
        let position = self.rng.usize(..=self.naive.records.len());
        let live = self.naive.records.keys().nth(position).copied();
        live.filter(|_| !self.one_in(30)).unwrap_or(self.departed)
    }

    pub fn is_live(&self, entity: Entity) -> bool {
        self.naive.records.contains_key(&entity)
    }

    /// Each of `entities` with one chance, which is anywhere from slight to certain.
    pub fn some_of(&mut self, mut entities: Vec<Entity>) -> Vec<Entity> {
        let times = self.pick(&[1, 3, 10, 30, 100, 100, 300, 300]);
        entities.retain(|_| self.one_in(times));
        self.rng.shuffle(&mut entities);
        entities
    }

    pub fn note_spawn(&mut self, entity: Entity, values: &[(Kind, i64)]) {
        assert!(self.naive.records.insert(entity, Record::default()).is_none());
        values.iter().for_each(|&(kind, number)| self.note(entity, kind, Some(number)));
    }

    /// A live entity's value was inserted, handed out mutably, or removed.
    pub fn note(&mut self, entity: Entity, kind: Kind, new: Option<i64>) {
        let record = self.naive.records.get_mut(&entity).unwrap();
        let old = std::mem::replace(&mut record.numbers[kind as usize], new);
        for reader in self.readers.iter_mut().filter(|reader| reader.kind == kind) {
            reader.note(entity, old, new);
        }
    }

    /// One entity went, whatever becomes of its children.
    pub fn note_despawn(&mut self, entity: Entity) {
        let record = self.naive.records.remove(&entity).unwrap();
        for reader in &mut self.readers {
            reader.note(entity, record.get(reader.kind), None);
        }
        self.departed = entity;
    }

    /// A run, whose only failures are the duplicates that are due.
    pub fn run<M>(&mut self, systems: impl Systems<M>) {
        self.duplicates.assert_reported(self.world.run(systems));
    }

    /// Issues commands in a run of their own.
    pub fn command<R: Send + 'static>(
        &mut self,
        issue: impl Fn(&mut Commands) -> R + Send + 'static,
    ) -> R {
        let (sender, receiver) = mpsc::channel();
        self.run(move |mut commands: Commands| sender.send(issue(&mut commands)).unwrap());
        receiver.try_recv().unwrap()
    }

    pub fn check_everything(&mut self) {
        for_each_field!(check_column).iter().for_each(|check| check(self));
        links::check(self);
        for (&entity, record) in &self.naive.records {
            assert_eq!(self.world.parent(entity), record.parent);
            let value = self.world.get_dynamic(entity, self.mana).ok();
            assert_eq!(value, record.get(Kind::Mana).map(mana));
        }
        assert_eq!(self.world.contains(self.departed), self.is_live(self.departed));
        assert_eq!(self.world.resource::<Clock>().unwrap().0, self.naive.clock);
        let copies = self.kept.as_ref().map_or(0, Kept::cargoes);
        assert_eq!(Cargo::instances(), self.naive.column(Kind::Cargo).count() + copies);
    }
}

fn check_column<T: Field>(trial: &Trial) {
    let query = trial.world.query::<(Entity, &T)>();
    assert_eq!(query.len(), trial.naive.column(T::KIND).count());
    for (entity, value) in &query {
        assert!(std::ptr::from_ref(std::hint::black_box(value)).is_aligned());
        assert_eq!(Some(value), trial.naive.get(entity, T::KIND).map(T::of).as_ref());
    }
}
