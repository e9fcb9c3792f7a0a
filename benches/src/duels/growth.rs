//! Ten times the size. A ratio of 0.10x is linear, and one of 1.00x is constant.

use super::{Duel, hierarchy, step};
use ecs::dynamic::{ComponentSpec, IndexSpec, Schema, Value};
use ecs::prelude::*;
use keyed::*;
use peers::data::mix;
use peers::{Step, Work, writing};

/// One indexed entity in each of about `count` archetypes, which are made one at a time while an
/// index and a query are in use.
fn many_archetypes(count: usize) -> (World, Vec<Entity>) {
    let mut world = one_thread();
    let tag = |bit| {
        world
            .register_dynamic(ComponentSpec::new(format!("tag {bit}"), Schema::Tuple(Vec::new())))
            .unwrap()
    };
    let tags: Vec<_> = (0..14).map(tag).collect();
    let all = with_ids(&mut world, count).to_vec();
    for (number, &entity) in all.iter().enumerate() {
        for (_, &tag) in tags.iter().enumerate().filter(|(bit, _)| number >> bit & 1 == 1) {
            world.insert_dynamic(entity, tag, Value::Tuple(Vec::new())).unwrap();
        }
        assert!(
            world.query::<&Health>().contains(entity)
                && world.lookup::<ById, Entity>().row(entity).is_some()
        );
    }
    (world, all)
}

fn write_and_find(archetypes: usize) -> Step {
    let (world, all) = many_archetypes(archetypes);
    step(world, move |world| {
        let rekey_and_find = |&entity: &Entity| {
            let new = Id(mix(world.get::<Id>(entity).unwrap().0));
            *world.get_mut(entity).unwrap() = new;
            u64::from(world.lookup::<ById, &Health>().get(new).unwrap().0)
        };
        all[..1000].iter().map(rekey_and_find).sum()
    })
}

fn many_indexes(count: usize) -> Step {
    let mut world = one_thread();
    let all = with_ids(&mut world, 10_000).to_vec();
    // Each leaves out a tag of its own, since equal declarations would be one index.
    let declare = |number| {
        let tag = ComponentSpec::new(format!("tag {number}"), Schema::Tuple(Vec::new()));
        let tag = world.register_dynamic(tag).unwrap();
        world.declare_index(IndexSpec::new().key([world.register::<Id>()]).not([tag])).unwrap()
    };
    let indexes: Vec<_> = (0..count).map(declare).collect();
    step(world, move |world| {
        for &entity in &all[..100] {
            let mut id = world.get_mut::<Id>(entity).unwrap();
            id.0 = mix(id.0);
        }
        let last = [Value::U64(world.get::<Id>(all[99]).unwrap().0)];
        let found = |&index: &_| world.lookup_dynamic(index).unwrap().find(&last).unwrap().count();
        indexes.iter().map(found).sum::<usize>() as u64
    })
}

pub fn growth() -> Vec<Duel> {
    let tenfold = |name: &str, size: usize, build: fn(usize) -> Step| {
        Duel::new(format!("{name}, at {size}"), "a tenth the size", move || {
            [build(size), build(size / 10)]
        })
        .unlike()
    };
    let mut duels = vec![
        tenfold("`SpawnBatch`", 10_000_000, |n| keyed::step(Work::SpawnBatch(n))),
        tenfold("`Iterate`", 10_000_000, |n| keyed::step(Work::Iterate(n))),
        tenfold("`HashBuild`", 10_000_000, |n| keyed::step(Work::HashBuild(n))),
        tenfold("`SortedBuild`", 10_000_000, |n| keyed::step(Work::SortedBuild(n))),
        tenfold("`SortedRekey` of a thousandth", 10_000_000, |n| {
            keyed::step(Work::SortedRekey(n, 1000))
        }),
        tenfold("`BigBuckets`", 10_000_000, |n| keyed::step(Work::BigBuckets(n))),
        tenfold("`Point`, the same probes", 10_000_000, |n| keyed::step(Work::Point(n))),
        tenfold("`Interleaved`, the same writes", 10_000_000, |n| {
            keyed::step(Work::Interleaved(n))
        }),
        tenfold("creating archetypes one by one, with a query and an index in use", 10_000, |n| {
            Box::new(move || many_archetypes(n).1.len() as u64)
        }),
        tenfold("a query over all archetypes", 10_000, |n| {
            writing(
                many_archetypes(n).0,
                |world| world.query::<&mut Health>().for_each(|own| own.0 = own.0.wrapping_add(1)),
                |world| world.query::<&Health>().iter().map(|own| u64::from(own.0)).sum(),
            )
        }),
        tenfold("the same writes and lookups among more archetypes", 10_000, write_and_find),
        tenfold("indexes on one written component", 100, many_indexes),
        super::relations::growth(),
    ];
    duels.extend([hierarchy::BUSHY].into_iter().chain(hierarchy::EXTREMES).map(
        |(shape, links)| {
            let build = move || {
                [1_000_000, 100_000]
                    .map(|nodes| hierarchy::build_and_despawn(links, nodes, hierarchy::Way::Direct))
            };
            Duel::new(format!("build and despawn {shape}, at 1000000"), "a tenth the size", build)
        },
    ));
    duels
}
