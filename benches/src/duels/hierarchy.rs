//! The ledger, scopes and the hierarchy.

use super::{Duel, step};
use bevy_ecs::hierarchy::ChildOf;
use ecs::prelude::*;
use keyed::*;
use peers::Step;

const NODES: usize = 1_000_000;

fn row_claims(count: usize) -> Step {
    let mut world = one_thread();
    let all = with_ids(&mut world, count).to_vec();
    step(world, move |world| {
        all.iter().map(|&e| world.get_mut::<Health>(e).unwrap()).collect::<Vec<_>>().len() as u64
    })
}

fn small_scope(entities: usize) -> Step {
    let mut world = one_thread();
    let root = world.spawn(());
    let all = with_ids(&mut world, entities).to_vec();
    for (number, room) in all.chunks(entities / 100).enumerate() {
        let other_root = world.spawn(());
        world.get_mut::<Health>(room[0]).unwrap().0 = number as u32;
        world.set_parent(room[0], root).unwrap();
        room[1..].iter().for_each(|&other| world.set_parent(other, other_root).unwrap());
    }
    step(world, move |world| {
        world.scope(root).unwrap().query::<&Health>().iter().map(|health| u64::from(health.0)).sum()
    })
}

/// The child and parent of each link, in the order of linking. Node 0 is the root.
type Links = fn(usize, usize) -> (usize, usize);

pub const SHAPES: [(&str, Links); 3] = [
    ("a chain, from the root", |link, _| (link, link - 1)),
    ("a chain, from the leaf", |link, nodes| (nodes - link, nodes - link - 1)),
    ("one parent's children", |link, _| (link, 0)),
];

pub fn build_and_despawn(links: Links, nodes: usize) -> Step {
    Box::new(move || {
        let mut world = World::new();
        let all = world.spawn_batch((0..nodes).map(|_| ())).to_vec();
        for (child, parent) in (1..nodes).map(|link| links(link, nodes)) {
            world.set_parent(all[child], all[parent]).unwrap();
        }
        world.despawn(all[0]).unwrap();
        world.contains(all[nodes - 1]).into()
    })
}

fn on_bevy(links: Links) -> Step {
    let work = move || {
        let mut world = bevy_ecs::world::World::new();
        let all: Vec<_> = world.spawn_batch((0..NODES).map(|_| ())).collect();
        for (child, parent) in (1..NODES).map(|link| links(link, NODES)) {
            world.entity_mut(all[child]).insert(ChildOf(all[parent]));
        }
        world.despawn(all[0]);
        world.get_entity(all[NODES - 1]).is_ok().into()
    };
    // bevy despawns a chain by recursion.
    Box::new(move || {
        std::thread::Builder::new().stack_size(8 << 30).spawn(work).unwrap().join().unwrap()
    })
}

pub fn features() -> Vec<Duel> {
    let mut duels = vec![
        Duel::new("100,000 live row claims", "10,000", || {
            [row_claims(100_000), row_claims(10_000)]
        })
        .unlike(),
        Duel::new("a scope of 100 in a world of 1M", "in a world of 10,000", || {
            [small_scope(1_000_000), small_scope(10_000)]
        }),
    ];
    duels.extend(SHAPES.map(|(shape, links)| {
        Duel::new(format!("build and despawn 1M: {shape}"), "bevy `ChildOf`", move || {
            [build_and_despawn(links, NODES), on_bevy(links)]
        })
    }));
    duels
}
