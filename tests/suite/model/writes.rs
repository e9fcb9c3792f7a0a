//! Steps that write values, through every access path.

use super::fields::*;
use super::lookups::{ByTeam, Living, Modelled};
use super::scan::Scan;
use super::trial::Trial;
use ecs::prelude::*;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

/// Writes new values to some of the rows that it is handed, and remembers them all.
struct Pen {
    /// The entities that get a new value, in a random order.
    targets: Vec<Entity>,
    numbers: BTreeMap<Entity, i64>,
    handed: Mutex<Vec<Entity>>,
}

impl Pen {
    fn write<T: Field>(&self, entity: Entity, value: &mut T) {
        if let Some(&number) = self.numbers.get(&entity) {
            *value = T::of(number);
        }
        self.handed.lock().unwrap().push(entity);
    }
}

/// Hands rows to the pen, and says which it should have.
type Path = fn(&mut Trial, &Arc<Pen>) -> Vec<Entity>;

fn write_through(trial: &mut Trial, kind: Kind, path: Path) {
    let targets = trial.some_of(trial.naive.having(kind));
    let numbers = targets.iter().map(|&entity| (entity, trial.number(kind))).collect();
    let pen = Arc::new(Pen { targets, numbers, handed: Mutex::default() });
    let (mut expected, mut handed) = (path(trial, &pen), pen.handed.lock().unwrap());
    expected.sort_unstable();
    handed.sort_unstable();
    assert_eq!(*handed, expected);
    for entity in expected {
        let number = pen.numbers.get(&entity).copied().or(trial.naive.get(entity, kind));
        trial.note(entity, kind, number);
    }
}

pub fn write(trial: &mut Trial) {
    fn field<T: Field>(trial: &mut Trial) {
        let paths: [Path; _] =
            [by_entity::<T>, by_entity::<T>, every_row::<T>, in_scope::<T>, living_rows::<T>];
        let path = trial.pick(&paths);
        write_through(trial, T::KIND, path);
    }
    trial.pick(&for_each_field!(field))(trial);
}

fn by_entity<T: Field>(trial: &mut Trial, pen: &Arc<Pen>) -> Vec<Entity> {
    let (world, path) = (&trial.world, trial.rng.u8(..4));
    for &entity in &pen.targets {
        match path {
            0 => pen.write(entity, &mut *world.get_mut::<T>(entity).unwrap()),
            1 => pen.write(entity, world.query_one::<&mut T>(entity).unwrap().get()),
            2 => pen.write(entity, world.query::<&mut T>().get_mut(entity).unwrap()),
            _ => {
                let mut forgotten = world.get_mut::<T>(entity).unwrap();
                pen.write(entity, &mut *forgotten);
                std::mem::forget(forgotten);
            }
        }
    }
    if path == 3 {
        end_forgotten_claims(trial);
    }
    pen.targets.clone()
}

fn end_forgotten_claims(trial: &mut Trial) {
    trial.run(());
}

fn every_row<T: Field>(trial: &mut Trial, pen: &Arc<Pen>) -> Vec<Entity> {
    let query = || trial.world.query::<(Entity, &mut T)>();
    let write = |(entity, value): (Entity, &mut T)| pen.write(entity, value);
    match trial.rng.u8(..7) {
        0 => query().iter_mut().for_each(write),
        1 => query().for_each(write),
        2 => query().par_for_each(write),
        3 => {
            for (entities, values) in query().chunks_mut() {
                entities.iter().copied().zip(values).for_each(write);
            }
        }
        4 => {
            for (entity, value) in &mut trial.world.query::<(Entity, Option<&mut T>)>() {
                value.into_iter().for_each(|value| pen.write(entity, value));
            }
        }
        5 => {
            let mut forgotten = query();
            forgotten.for_each(write);
            std::mem::forget(forgotten);
            end_forgotten_claims(trial);
        }
        _ => {
            let pen = pen.clone();
            trial.run(move |entity: Entity, value: &mut T| pen.write(entity, value));
        }
    }
    trial.naive.having(T::KIND)
}

fn in_scope<T: Field>(trial: &mut Trial, pen: &Arc<Pen>) -> Vec<Entity> {
    let member = trial.entity();
    let root = trial.world.parent(member).unwrap_or(member);
    let Ok(scope) = trial.world.scope(root) else { return Vec::new() };
    let mut rows = if trial.rng.bool() {
        scope.query::<(Entity, &mut T)>().for_each(|(entity, value)| pen.write(entity, value));
        trial.naive.having(T::KIND)
    } else {
        for &entity in &pen.targets {
            _ = scope.get_mut::<T>(entity).map(|mut value| pen.write(entity, &mut *value));
        }
        pen.targets.clone()
    };
    rows.retain(|&entity| trial.naive.sees(root, entity));
    rows
}

fn living_rows<T: Field>(trial: &mut Trial, pen: &Arc<Pen>) -> Vec<Entity> {
    let mut lookup = trial.world.lookup::<Living, (Entity, &mut T)>();
    let write = |(entity, value): (Entity, &mut T)| pen.write(entity, value);
    let mut rows = if trial.rng.bool() {
        lookup.iter_mut().for_each(write);
        trial.naive.having(T::KIND)
    } else {
        pen.targets.iter().for_each(|&entity| lookup.row_mut(entity).into_iter().for_each(write));
        pen.targets.clone()
    };
    rows.retain(|entity| Living::key(&trial.naive.records[entity]).is_some());
    rows
}

pub fn through_found_rows(trial: &mut Trial) {
    write_through(trial, Kind::Score, |trial, pen| {
        let team = trial.number(Kind::Team);
        let mut lookup = trial.world.lookup::<ByTeam, (Entity, &mut Score)>();
        lookup.find_mut(Team::of(team)).for_each(|(entity, score)| pen.write(entity, score));
        let mut rows = trial.naive.having(Kind::Score);
        rows.retain(|&entity| trial.naive.get(entity, Kind::Team) == Some(team));
        rows
    });
}

#[derive(Resource)]
#[resource(transient)]
struct SharedPen(Arc<Pen>);

#[system(order = Score)]
fn rescore(entity: Entity, score: &mut Score, pen: Res<SharedPen>) {
    pen.0.write(entity, score);
}

/// A row system writes the key that orders it.
pub fn in_key_order(trial: &mut Trial) {
    write_through(trial, Kind::Score, |trial, pen| {
        let order = Scan::of(&trial.naive, Score::key, false).entities(|_| true);
        trial.world.insert_resource(SharedPen(pen.clone()));
        trial.run(rescore);
        assert_eq!(*pen.handed.lock().unwrap(), order);
        order
    });
}

pub fn rekey(trial: &mut Trial) {
    let (entity, number) = (trial.entity(), trial.number(Kind::Id));
    let outcome = trial.world.rekey::<Id, Entity>().set(entity, Id::of(number));
    let holder = trial.scan::<Id>().entities(|key| key[0] == number).pop();
    let expected = match holder {
        _ if trial.naive.get(entity, Kind::Id).is_none() => Err(RekeyError::NotMember),
        Some(holder) if holder != entity => Err(RekeyError::Taken(holder)),
        _ => Ok(()),
    };
    assert_eq!(outcome, expected);
    if outcome.is_ok() {
        trial.note(entity, Kind::Id, Some(number));
        // `set` updates the index at once, which can end a duplicate.
        trial.scan::<Id>();
    }
}

pub fn dynamic(trial: &mut Trial) {
    let (id, path) = (trial.mana, trial.rng.u8(..5));
    let pool = if path < 2 { Kind::Team } else { Kind::Mana };
    for entity in trial.some_of(trial.naive.having(pool)) {
        let (number, old) = (trial.number(Kind::Mana), trial.naive.get(entity, Kind::Mana));
        let world = &mut trial.world;
        match path {
            0 | 1 => world.insert_dynamic(entity, id, mana(number)).unwrap(),
            2 => assert_eq!(world.set_dynamic(entity, id, mana(number)).ok(), old.map(mana)),
            3 => {
                let mut plan = world.plan();
                let ticket = plan.write_dynamic(id).unwrap();
                plan.claim().get_mut(entity).unwrap().set(&ticket, mana(number)).unwrap();
            }
            _ => assert_eq!(world.remove_dynamic(entity, id).ok(), old.map(mana)),
        }
        trial.note(entity, Kind::Mana, (path < 4).then_some(number));
    }
}
