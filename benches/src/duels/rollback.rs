//! Snapshots against cloning vectors, and a large world against its moving part.

use super::Duel;
use crate::timing::untimed;
use ecs::prelude::*;
use peers::{Step, digest, writing};
use serde::{Deserialize, Serialize};
use std::hint::black_box;

const ENTITIES: usize = 100_000;

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(clone, save)]
struct Part<const NUMBER: usize>([f32; 3]);

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(clone, save)]
struct Transform([f32; 16]);

type Row = (Transform, Part<0>, Part<1>, Part<2>);
type Vectors = (Vec<Transform>, Vec<Part<0>>, Vec<Part<1>>, Vec<Part<2>>);

fn row(i: usize) -> Row {
    let value = i as f32 / 8.0;
    (Transform([value; 16]), Part([value; 3]), Part([value; 3]), Part([value; 3]))
}

fn change(transform: &mut Transform, a: &mut Part<0>, b: &mut Part<1>, c: &mut Part<2>) {
    for value in [&mut transform.0[0], &mut a.0[0], &mut b.0[0], &mut c.0[0]] {
        *value += 1.0;
    }
}

fn change_all((transforms, a, b, c): &mut Vectors) {
    (0..ENTITIES).for_each(|i| change(&mut transforms[i], &mut a[i], &mut b[i], &mut c[i]));
}

fn world() -> World {
    let mut world = World::new();
    world.set_threads(1);
    world.spawn_batch((0..ENTITIES).map(row));
    world.add_systems(change);
    world
}

fn ours(world: &World) -> u64 {
    digest(world.query::<&Part<0>>().iter().flat_map(|part| part.0))
}

fn theirs(vectors: &Vectors) -> u64 {
    digest(vectors.1.iter().flat_map(|part| part.0))
}

/// Each copy takes the place of the last.
fn snapshot() -> [Step; 2] {
    let (world, vectors) = (world(), Vectors::from_iter((0..ENTITIES).map(row)));
    let (snapshot, copy) = (world.snapshot().unwrap(), vectors.clone());
    let take = |(world, kept): &mut (World, Snapshot)| {
        untimed(|| world.tick().unwrap());
        *kept = world.snapshot().unwrap();
    };
    let held = |(_, kept): &mut (World, Snapshot)| {
        let mut other = World::new();
        other.restore(kept).unwrap();
        ours(&other)
    };
    let clone = |(vectors, kept): &mut (Vectors, Vectors)| {
        untimed(|| change_all(vectors));
        *kept = black_box(vectors.clone());
    };
    [
        writing((world, snapshot), take, held),
        writing((vectors, copy), clone, |both| theirs(&both.1)),
    ]
}

fn restore() -> [Step; 3] {
    let mut world = world();
    let snapshot = world.snapshot().unwrap();
    world.tick().unwrap();
    let go_back = move |world: &mut World| {
        untimed(|| world.tick().unwrap());
        world.restore(&snapshot).unwrap();
    };
    let peer = |go_back: fn(&mut Vectors, &Vectors)| {
        let kept = Vectors::from_iter((0..ENTITIES).map(row));
        let mut vectors = kept.clone();
        change_all(&mut vectors);
        let work = move |vectors: &mut Vectors| {
            untimed(|| change_all(vectors));
            go_back(black_box(vectors), &kept);
        };
        writing(vectors, work, |vectors| theirs(vectors))
    };
    let in_place = |vectors: &mut Vectors, kept: &Vectors| {
        vectors.0.clone_from(&kept.0);
        vectors.1.clone_from(&kept.1);
        vectors.2.clone_from(&kept.2);
        vectors.3.clone_from(&kept.3);
    };
    [
        writing(world, go_back, |world| ours(world)),
        peer(|vectors, kept| *vectors = kept.clone()),
        peer(in_place),
    ]
}

/// 10,000 entities that move, among some that stand still.
pub fn moving_among(still: usize) -> World {
    fn walk(position: &mut Part<0>, velocity: &Part<1>) {
        (0..3).for_each(|axis| position.0[axis] += velocity.0[axis]);
    }
    let mut world = World::new();
    world.set_threads(1);
    world.spawn_batch((0..still).map(|i| (row(i).1, row(i).3)));
    world.spawn_batch((0..10_000).map(|i| (row(i).1, row(i).2)));
    world.add_systems(walk);
    world
}

/// A wrong guess is taken back, and the tick is played again and summed up.
fn frame(still: usize) -> Step {
    let world = moving_among(still);
    let first = world.snapshot().unwrap();
    let frame = |(world, kept): &mut (World, Snapshot)| {
        world.tick().unwrap();
        world.restore(kept).unwrap();
        world.tick().unwrap();
        *kept = world.snapshot().unwrap();
        black_box(world.checksum().unwrap());
    };
    writing((world, first), frame, |(world, _)| {
        digest(world.query::<(&Part<0>, &Part<1>)>().iter().flat_map(|row| row.0.0))
    })
}

pub fn features() -> Vec<Duel> {
    vec![
        Duel::new("`snapshot` of 100,000 that all changed", "cloning the `Vec`s", snapshot),
        Duel::new(
            "`restore` of 100,000 that all changed",
            "cloning the `Vec`s | `clone_from` on the `Vec`s",
            restore,
        ),
        Duel::new(
            "a rollback of 10,000 that move, among 1M that stand still",
            "the 10,000 alone",
            || [frame(1_000_000), frame(0)],
        ),
    ]
}
