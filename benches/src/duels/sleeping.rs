//! Disabled and unloaded entities.

use super::{Duel, step};
use ecs::prelude::*;
use peers::{Step, there_and_back};

#[derive(Component, Clone, PartialEq)]
#[index(spatial)]
struct Place([f32; 2]);

#[derive(Component)]
struct Pace([f32; 2]);

#[derive(Resource, Default)]
struct Seen(u64);

fn row(i: usize) -> (Place, Pace) {
    let pace = [(i % 7) as f32 - 3.0, (i % 5) as f32 - 2.0].map(|speed| speed / 64.0);
    (Place([(i % 100) as f32, (i / 100 % 100) as f32]), Pace(pace))
}

fn world_of(entities: usize) -> (World, Vec<Entity>) {
    let mut world = World::new();
    world.set_threads(1);
    let all = world.spawn_batch((0..entities).map(row)).to_vec();
    (world, all)
}

/// The sleepers were awake once, and lie among the others.
fn tick(asleep: usize) -> Step {
    fn walk(place: &mut Place, pace: &Pace) {
        (0..2).for_each(|axis| place.0[axis] = (place.0[axis] + pace.0[axis]).rem_euclid(100.0));
    }
    fn look(moved: Query<&Place, Changed<Place>>, places: Lookup<Place>, mut seen: ResMut<Seen>) {
        let near = moved.iter().step_by(100).map(|place| places.near(place, 2.0).count());
        seen.0 = (moved.len() + near.sum::<usize>()) as u64;
    }
    let (mut world, all) = world_of(10_000 + asleep);
    world.insert_resource(Seen::default());
    world.add_systems((walk, look));
    world.tick().unwrap();
    all[10_000..].iter().for_each(|&entity| world.disable(entity).unwrap());
    step(world, |world| {
        world.tick().unwrap();
        world.resource::<Seen>().unwrap().0
    })
}

const TOGGLED: usize = 100_000;

fn toggle() -> Step {
    there_and_back(
        world_of(TOGGLED),
        |(world, all)| all.iter().for_each(|&entity| world.disable(entity).unwrap()),
        |(world, all)| all.iter().for_each(|&entity| world.enable(entity).unwrap()),
        |(world, _)| world.query::<&Place>().len() as u64,
    )
}

mod bevy {
    use super::{Step, TOGGLED, row, there_and_back};
    use bevy_ecs::entity_disabling::Disabled;
    use bevy_ecs::prelude::*;

    #[derive(Component)]
    struct Place(#[allow(dead_code)] [f32; 2]);
    #[derive(Component)]
    struct Pace(#[allow(dead_code)] [f32; 2]);

    type State = (World, Vec<Entity>);

    pub fn toggle(disable: fn(&mut State)) -> Step {
        let mut world = World::new();
        let rows = (0..TOGGLED).map(row).map(|(place, pace)| (Place(place.0), Pace(pace.0)));
        let all = world.spawn_batch(rows).collect();
        there_and_back(
            (world, all),
            disable,
            |(world, all): &mut State| {
                all.iter().for_each(|&one| _ = world.entity_mut(one).remove::<Disabled>())
            },
            |(world, _): &mut State| world.query::<&Place>().iter(world).count() as u64,
        )
    }

    pub fn each((world, all): &mut State) {
        all.iter().for_each(|&entity| _ = world.entity_mut(entity).insert(Disabled));
    }

    pub fn bulk((world, all): &mut State) {
        world.insert_batch(all.iter().map(|&entity| (entity, Disabled)));
    }
}

/// Each of 100 chunks takes its turn. They are spread over the world.
fn stream(entities: usize) -> Step {
    let (mut world, all) = world_of(entities);
    let roots = Vec::from_iter(all.chunks(entities / 100).map(|part| {
        part[1..100].iter().for_each(|&child| world.set_parent(child, part[0]).unwrap());
        part[0]
    }));
    let mut turns = roots.into_iter().cycle();
    step(world, move |world| {
        let chunk = world.unload(turns.next()).unwrap();
        let len = chunk.len() as u64;
        world.reload(chunk).unwrap();
        len
    })
}

pub fn features() -> Vec<Duel> {
    vec![
        Duel::new(
            "a tick of 10,000 among 1M disabled, with a spatial index and `Changed`",
            "the 10,000 alone",
            || [tick(1_000_000), tick(0)],
        ),
        Duel::new("disabling and enabling 100,000", "bevy | bevy bulk", || {
            [toggle(), bevy::toggle(bevy::each), bevy::toggle(bevy::bulk)]
        }),
        Duel::new("unloading and reloading 100 among 1M", "among 10,000", || {
            [stream(1_000_000), stream(10_000)]
        }),
    ]
}
