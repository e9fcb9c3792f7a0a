//! Steps that copy entities, or move them to another world and back.

use super::fields::Kind;
use super::links::Link;
use super::naive::Naive;
use super::structure::note_despawns;
use super::trial::Trial;
use crate::common::sorted;
use ecs::prelude::*;
use std::collections::{BTreeMap, BTreeSet};

/// A live entity with its descendants, and with `riders`, all that a despawn would take.
fn group(naive: &Naive, root: Entity, riders: bool) -> BTreeSet<Entity> {
    let (mut group, mut open) = (BTreeSet::new(), vec![root]);
    while let Some(entity) = open.pop() {
        if group.insert(entity) {
            let rides = naive.links.iter().filter(|(key, _)| riders && key.1 == Link::Rides);
            open.extend(rides.filter(|(_, targets)| targets[..] == [entity]).map(|(key, _)| key.0));
            open.extend(naive.children(entity));
        }
    }
    group
}

/// Notes the entities that are new to the model as copies of the `originals` that were in `before`.
/// With `is_home`, they keep the links and targets that lead outside.
fn note_copies(trial: &mut Trial, before: &Naive, originals: &BTreeSet<Entity>, is_home: bool) {
    let new = sorted(trial.world.query::<Entity>().iter().filter(|&one| !trial.is_live(one)));
    assert_eq!(new.len(), originals.len());
    let copies = BTreeMap::from_iter(originals.iter().copied().zip(new));
    let follow = |old: &Entity| copies.get(old).copied().or(is_home.then_some(*old));
    for (original, &copy) in &copies {
        let record = before.records[original];
        let values = Kind::ALL.into_iter().filter_map(|kind| Some((kind, record.get(kind)?)));
        trial.note_spawn(copy, &Vec::from_iter(values));
        trial.naive.records.get_mut(&copy).unwrap().parent =
            record.parent.as_ref().and_then(follow);
    }
    for (&(holder, link), targets) in &before.links {
        let targets = Vec::from_iter(targets.iter().filter_map(follow));
        if let Some(&copy) =
            copies.get(&holder).filter(|_| link != Link::Aims || !targets.is_empty())
        {
            trial.naive.links.insert((copy, link), targets);
        }
    }
}

pub fn copy(trial: &mut Trial) {
    let root = trial.entity();
    if !trial.is_live(root) || trial.world.len() > 2 * trial.population {
        return;
    }
    let (mut before, originals) = (trial.naive.clone(), group(&trial.naive, root, false));
    if trial.rng.bool() {
        trial.world.clone_entity(root).unwrap();
    } else {
        let scene = trial.world.scene([root]).unwrap();
        before.records.get_mut(&root).unwrap().parent = None;
        trial.command(move |commands| commands.spawn_scene(&scene));
    }
    note_copies(trial, &before, &originals, true);
}

pub fn move_and_return(trial: &mut Trial) {
    let (root, mut other) = (trial.entity(), World::new());
    if !trial.is_live(root) {
        return;
    }
    let (before, going) = (trial.naive.clone(), group(&trial.naive, root, true));
    let would_die = before.links.iter().any(|((holder, link), targets)| {
        *link == Link::Rides
            && going.contains(holder)
            && targets.iter().any(|to| !going.contains(to))
    });
    let moved = trial.world.move_to(root, &mut other);
    assert_eq!(moved.is_err(), would_die);
    let Ok(moved) = moved else { return };
    note_despawns(trial, vec![root]);
    other.run(()).unwrap();
    assert_eq!(other.len(), going.len());
    other.move_to(moved, &mut trial.world).unwrap();
    note_copies(trial, &before, &going, false);
}
