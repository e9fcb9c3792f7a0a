//! Relations, and a pair of hooks that must stay balanced.

use super::super::{in_all, in_some};
use super::fields::{Cargo, Dead, Kind};
use super::naive::Naive;
use super::trial::Trial;
use ecs::Index;
use ecs::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

in_some! {
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[component(save, clone)]
    #[relation]
    struct Aims(Entity);
}

in_all! {
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[component(save, clone)]
    #[relation(on_despawn = despawn)]
    struct Rides(Option<Entity>);
}

in_all! {
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[component(save, clone)]
    #[relation]
    struct Knows(Vec<Entity>);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Link {
    Aims,
    Rides,
    Knows,
}

/// Each holder's targets.
pub type Links = BTreeMap<(Entity, Link), Vec<Entity>>;

trait Linking: Component + Index + Clone + Send + Sync {
    const LINK: Link;
    /// How many targets it may have.
    const TARGETS: std::ops::RangeInclusive<usize>;
    fn of(targets: &[Entity]) -> Self;
    fn targets(&self) -> Vec<Entity>;
    fn holders(world: &World, target: Entity) -> Vec<Entity>;
}

macro_rules! linking {
    ($($type:ident, $count:expr, |$targets:ident| $of:expr, |$field:ident| $list:expr;)*) => {$(
        impl Linking for $type {
            const LINK: Link = Link::$type;
            const TARGETS: std::ops::RangeInclusive<usize> = $count;

            fn of($targets: &[Entity]) -> Self {
                Self($of)
            }

            fn targets(&self) -> Vec<Entity> {
                let $field = &self.0;
                $list
            }

            fn holders(world: &World, target: Entity) -> Vec<Entity> {
                world.lookup::<Self, Entity>().find(target).collect()
            }
        }
    )*};
}
linking! {
    Aims, 1..=1, |targets| targets[0], |field| vec![*field];
    Rides, 0..=1, |targets| targets.first().copied(), |field| field.as_slice().to_vec();
    Knows, 0..=4, |targets| targets.to_vec(), |field| field.clone();
}

/// Takes dead targets from their holders, and gives the holders that must go too.
pub fn drop_dead_targets(trial: &mut Trial) -> Vec<Entity> {
    let (records, mut going) = (&trial.naive.records, Vec::new());
    trial.naive.links.retain(|&(holder, link), targets| {
        let before = targets.len();
        targets.retain(|target| records.contains_key(target));
        let has_lost = targets.len() < before;
        let is_live = records.contains_key(&holder);
        going.extend((is_live && has_lost && link == Link::Rides).then_some(holder));
        is_live && !(has_lost && link == Link::Aims)
    });
    going
}

/// Gives some entities targets, which now and then are dead.
pub fn link(trial: &mut Trial) {
    fn some<T: Linking>(trial: &mut Trial) {
        let mut is_any_dead = false;
        for _ in 0..trial.pick(&[1, 1, 1, 3, if T::LINK == Link::Rides { 5 } else { 80 }]) {
            let (holder, count) = (trial.entity(), trial.rng.usize(T::TARGETS));
            let targets: Vec<_> = (0..count).map(|_| trial.entity()).collect();
            if !trial.is_live(holder) {
                continue;
            }
            is_any_dead |= !targets.iter().all(|&target| trial.is_live(target));
            let had = trial.naive.links.insert((holder, T::LINK), targets.clone()).is_some();
            if had && trial.rng.bool() {
                *trial.world.get_mut::<T>(holder).unwrap() = T::of(&targets);
            } else {
                trial.world.insert(holder, T::of(&targets)).unwrap();
            }
        }
        if is_any_dead {
            trial.run(());
            super::structure::note_despawns(trial, Vec::new());
        }
    }
    trial.pick(&[some::<Aims>, some::<Rides>, some::<Knows>])(trial);
}

pub fn unlink(trial: &mut Trial) {
    let Some(&(holder, link)) = trial.rng.choice(trial.naive.links.keys()) else { return };
    let world = &mut trial.world;
    assert!(match link {
        Link::Aims => world.remove::<Aims>(holder).is_ok(),
        Link::Rides => world.remove::<Rides>(holder).is_ok(),
        Link::Knows => world.remove::<Knows>(holder).is_ok(),
    });
    trial.naive.links.remove(&(holder, link));
}

pub fn check(trial: &mut Trial) {
    fn relation<T: Linking>(trial: &mut Trial) {
        let rows = trial.world.query::<(Entity, &T)>();
        let held: Links =
            rows.iter().map(|(holder, own)| ((holder, T::LINK), own.targets())).collect();
        let expected = trial.naive.links.iter().filter(|(key, _)| key.1 == T::LINK);
        assert_eq!(Vec::from_iter(&held), Vec::from_iter(expected));
        // Without a lookup, the index is left stale for the next despawn.
        let targets = BTreeSet::from_iter(held.values().flatten().take(trial.rng.usize(..2) * 20));
        for target in targets {
            let holders = held.iter().filter(|(_, own)| own.contains(target)).map(|(key, _)| key.0);
            assert_eq!(T::holders(&trial.world, *target), Vec::from_iter(holders));
        }
    }
    [relation::<Aims>, relation::<Rides>, relation::<Knows>].iter().for_each(|check| check(trial));

    let Some(pool) = &trial.pool else { return };
    assert_eq!(*pool.lock().unwrap(), due_a_handle(&trial.naive));
}

pub fn due_a_handle(naive: &Naive) -> BTreeSet<Entity> {
    let is_living = |&entity: &Entity| naive.get(entity, Kind::Dead).is_none();
    naive.having(Kind::Cargo).into_iter().filter(is_living).collect()
}

/// The entities for which the initializer has run, and the finalizer not yet.
pub type Pool = Arc<Mutex<BTreeSet<Entity>>>;

#[derive(Resource)]
#[resource(transient)]
struct SharedPool(Pool);

#[initializer(not = Dead, replaced)]
fn take(entity: Entity, _: &Cargo, pool: Res<SharedPool>) {
    assert!(pool.0.lock().unwrap().insert(entity));
}

#[finalizer(not = Dead, replaced)]
fn give_back(entity: Entity, _: &Cargo, pool: Res<SharedPool>) {
    assert!(pool.0.lock().unwrap().remove(&entity));
}

/// Half of the episodes have hooks, as a world without any takes other paths.
pub fn prepare(trial: &mut Trial, with_hooks: bool) {
    trial.world.register::<Aims>();
    trial.world.register::<Rides>();
    trial.world.register::<Knows>();
    if with_hooks {
        trial.world.insert_resource(SharedPool(trial.pool.insert(Pool::default()).clone()));
        trial.world.add_initializer(take);
        trial.world.add_finalizer(give_back);
    }
}
