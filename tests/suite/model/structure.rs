//! Steps that change which entities there are, what they have, and how they are linked.

use super::fields::*;
use super::trial::Trial;
use ecs::prelude::*;

/// A bundle of random values, with their numbers.
trait Drawn: Bundle + Clone + Send {
    fn draw(trial: &mut Trial) -> (Self, Vec<(Kind, i64)>);
}

macro_rules! drawn {
    ($($name:ident = ($($field:ident),*);)*) => {$(
        type $name = ($($field,)*);

        impl Drawn for $name {
            fn draw(trial: &mut Trial) -> (Self, Vec<(Kind, i64)>) {
                let mut numbers = Vec::new();
                let mut draw = |kind| {
                    numbers.push((kind, trial.number(kind)));
                    numbers[numbers.len() - 1].1
                };
                (($($field::of(draw($field::KIND)),)*), numbers)
            }
        }
    )*};
}
drawn! {
    Player = (Team, Score, Id, Name, Heat, Alive);
    Crate = (Cargo, Heat, Team, Score);
    Marker = (Team);
}

pub fn spawn(trial: &mut Trial) {
    fn one<B: Drawn>(trial: &mut Trial) {
        let (bundle, numbers) = B::draw(trial);
        let entity = if trial.one_in(3) {
            trial.command(move |commands| commands.spawn(bundle.clone()))
        } else {
            trial.world.spawn(bundle)
        };
        trial.note_spawn(entity, &numbers);
    }
    trial.pick(&[one::<Player>, one::<Crate>, one::<Marker>])(trial);
}

pub fn spawn_batch(trial: &mut Trial) {
    fn batch<B: Drawn>(trial: &mut Trial) {
        let room = trial.population.saturating_sub(trial.world.len());
        let (bundles, numbers): (Vec<_>, Vec<_>) =
            (0..trial.rng.usize(..=room)).map(|_| B::draw(trial)).unzip();
        let entities = trial.world.spawn_batch(bundles).to_vec();
        assert_eq!(entities.len(), numbers.len());
        entities.iter().zip(numbers).for_each(|(&entity, own)| trial.note_spawn(entity, &own));
    }
    trial.pick(&[batch::<Player>, batch::<Player>, batch::<Crate>, batch::<Marker>])(trial);
}

fn despawn_subtree(trial: &mut Trial, root: Entity) {
    if trial.one_in(4) {
        trial.command(move |commands| commands.despawn(root));
    } else {
        assert_eq!(trial.world.despawn(root).is_ok(), trial.is_live(root));
    }
}

/// Notes that these entities went, and so their descendants and all that their relations take.
pub fn note_despawns(trial: &mut Trial, mut gone: Vec<Entity>) {
    loop {
        for entity in gone {
            if trial.is_live(entity) {
                trial.note_despawn(entity);
            }
        }
        gone = super::links::drop_dead_targets(trial);
        let is_orphan = |parent: Option<Entity>| parent.is_some_and(|own| !trial.is_live(own));
        let orphans = trial.naive.records.iter().filter(|(_, record)| is_orphan(record.parent));
        gone.extend(orphans.map(|(&entity, _)| entity));
        if gone.is_empty() {
            return;
        }
    }
}

pub fn despawn(trial: &mut Trial) {
    let entity = trial.entity();
    despawn_subtree(trial, entity);
    note_despawns(trial, vec![entity]);
}

/// Thins out one team, so that its group in an index shrinks.
pub fn despawn_many(trial: &mut Trial) {
    let team = trial.number(Kind::Team);
    let members = trial.naive.column(Kind::Team).filter(|&(_, own)| own == team);
    let mut members: Vec<_> = members.map(|(entity, _)| entity).collect();
    trial.rng.shuffle(&mut members);
    members.truncate(trial.rng.usize(..=members.len()));
    members.iter().for_each(|&entity| _ = trial.world.despawn(entity));
    note_despawns(trial, members);
}

fn insert_drawn<B: Bundle + Clone + Send>(trial: &mut Trial, bundle: B, numbers: &[(Kind, i64)]) {
    let entity = trial.entity();
    if trial.one_in(4) {
        trial.command(move |commands| commands.insert(entity, bundle.clone()));
    } else {
        assert_eq!(trial.world.insert(entity, bundle).is_ok(), trial.is_live(entity));
    }
    if trial.is_live(entity) {
        numbers.iter().for_each(|&(kind, number)| trial.note(entity, kind, Some(number)));
    }
}

pub fn insert(trial: &mut Trial) {
    fn one<T: Field>(trial: &mut Trial) {
        let number = trial.number(T::KIND);
        insert_drawn(trial, T::of(number), &[(T::KIND, number)]);
    }
    trial.pick(&for_each_field!(one))(trial);
}

/// Most often the entity has some of the bundle, and lacks the rest.
pub fn insert_bundle(trial: &mut Trial) {
    fn whole<B: Drawn>(trial: &mut Trial) {
        let (bundle, numbers) = B::draw(trial);
        insert_drawn(trial, bundle, &numbers);
    }
    trial.pick(&[whole::<Player>, whole::<Crate>])(trial);
}

pub fn remove(trial: &mut Trial) {
    fn one<T: Field>(trial: &mut Trial) {
        let entity = trial.entity();
        let number = trial.naive.get(entity, T::KIND);
        if trial.one_in(4) {
            trial.command(move |commands| commands.remove::<T>(entity));
        } else {
            assert_eq!(trial.world.remove::<T>(entity).ok(), number.map(T::of));
        }
        if number.is_some() {
            trial.note(entity, T::KIND, None);
        }
    }
    trial.pick(&for_each_field!(one))(trial);
}

pub fn set_parent(trial: &mut Trial) {
    let (child, other) = (trial.entity(), trial.entity());
    // A relative as often as a stranger, for siblings and for cycles.
    let relatives = [trial.naive.children(child).pop(), trial.world.parent(other), None, None];
    let parent = trial.pick(&relatives).unwrap_or(other);
    let allowed = trial.is_live(child)
        && trial.is_live(parent)
        && trial.naive.lineage(parent).all(|above| above != child);
    if allowed && trial.one_in(4) {
        trial.command(move |commands| commands.set_parent(child, parent));
    } else {
        assert_eq!(trial.world.set_parent(child, parent).is_ok(), allowed);
    }
    if allowed {
        trial.naive.records.get_mut(&child).unwrap().parent = Some(parent);
        assert_eq!(
            crate::common::sorted(trial.world.children(parent)),
            trial.naive.children(parent)
        );
    }
}

pub fn detach(trial: &mut Trial) {
    let linked = trial.naive.records.iter_mut().filter(|(_, record)| record.parent.is_some());
    if let Some((&child, record)) = trial.rng.choice(linked.collect::<Vec<_>>()) {
        trial.world.detach(child).unwrap();
        record.parent = None;
    }
}

pub fn clear(trial: &mut Trial) {
    trial.world.clear();
    note_despawns(trial, trial.naive.records.keys().copied().collect());
}
