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

pub const BUSHY: (&str, Links) = ("a tree of 8 children each", |link, _| (link, (link - 1) / 8));

/// Shapes that few programs have, and bevy's worst cases.
pub const EXTREMES: [(&str, Links); 3] = [
    ("a chain, from the root", |link, _| (link, link - 1)),
    ("a chain, from the leaf", |link, nodes| (nodes - link, nodes - link - 1)),
    ("one parent's children", |link, _| (link, 0)),
];

/// How the links are made.
#[derive(Clone, Copy)]
pub enum Way {
    Direct,
    /// With bevy's `insert_batch`. keyed-ecs links one at a time all the same.
    Batch,
    Commands,
}

fn pairs<E: Copy>(links: Links, all: &[E]) -> impl Iterator<Item = (E, E)> {
    (1..all.len())
        .map(move |link| links(link, all.len()))
        .map(|(child, parent)| (all[child], all[parent]))
}

/// Its checksum is whether the deepest node went with the root.
pub fn build_and_despawn(links: Links, nodes: usize, way: Way) -> Step {
    Box::new(move || {
        let mut world = World::new();
        let all = world.spawn_batch((0..nodes).map(|_| ())).to_vec();
        let (root, deepest) = (all[0], all[nodes - 1]);
        if let Way::Commands = way {
            let system = move |mut commands: Commands| {
                pairs(links, &all).for_each(|(child, parent)| commands.set_parent(child, parent));
                commands.despawn(root);
            };
            world.run(system).unwrap();
        } else {
            pairs(links, &all).for_each(|(child, parent)| world.set_parent(child, parent).unwrap());
            world.despawn(root).unwrap();
        }
        u64::from(!world.contains(deepest))
    })
}

fn on_bevy(links: Links, way: Way) -> u64 {
    let mut world = bevy_ecs::world::World::new();
    let all: Vec<_> = world.spawn_batch((0..NODES).map(|_| ())).collect();
    let pairs = pairs(links, &all).map(|(child, parent)| (child, ChildOf(parent)));
    match way {
        Way::Direct => pairs.for_each(|(child, link)| _ = world.entity_mut(child).insert(link)),
        Way::Batch => world.insert_batch(pairs),
        Way::Commands => {
            let mut commands = world.commands();
            pairs.for_each(|(child, link)| _ = commands.entity(child).insert(link));
        }
    }
    world.flush();
    world.despawn(all[0]);
    world.get_entity(all[NODES - 1]).is_err().into()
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
    let (shape, links) = BUSHY;
    let ways = [
        ("", "bevy `ChildOf`", Way::Direct),
        ("", "bevy `insert_batch`", Way::Batch),
        (", by commands", "bevy commands", Way::Commands),
    ];
    duels.extend(ways.map(|(how, yardstick, way)| {
        Duel::new(format!("build and despawn 1M: {shape}{how}"), yardstick, move || {
            [build_and_despawn(links, NODES, way), Box::new(move || on_bevy(links, way))]
        })
    }));
    duels.extend(EXTREMES.map(|(shape, links)| {
        let name = format!("build and despawn 1M: {shape} (a worst case for bevy)");
        // bevy despawns a chain by recursion.
        let theirs = move || {
            let thread = std::thread::Builder::new().stack_size(8 << 30);
            thread.spawn(move || on_bevy(links, Way::Direct)).unwrap().join().unwrap()
        };
        Duel::new(name, "bevy `ChildOf`", move || {
            [build_and_despawn(links, NODES, Way::Direct), Box::new(theirs)]
        })
    }));
    duels
}
