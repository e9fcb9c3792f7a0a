//! Nested schedules against a flat list, `ParCommands` against one thread, and `restore` with a
//! transient component against the same without.

use super::Duel;
use crate::timing::untimed;
use ecs::prelude::*;
use keyed::*;
use peers::data::{TINY_SYSTEMS, id, mix};
use peers::{Step, digest, writing};

#[schedule]
struct Level<const DEPTH: u8>;

/// The systems of `TinySystems`, spread over four schedules that stand one inside another.
fn nested() -> Step {
    let mut world = one_thread();
    world.spawn_batch((0..10).map(|_| body()));
    let quarter = || vec![movement; TINY_SYSTEMS / 4];
    world.add_systems(Level::<0>);
    world.add_systems_to(Level::<0>, (quarter(), Level::<1>));
    world.add_systems_to(Level::<1>, (Level::<2>, quarter()));
    world.add_systems_to(Level::<2>, (quarter(), Level::<3>));
    world.add_systems_to(Level::<3>, quarter());
    writing(world, |world| world.tick().unwrap(), positions)
}

/// As heavy as the other `parallel` system, with a command for one row in sixteen.
#[system(parallel)]
fn promote(entity: Entity, id: &mut Id, mut commands: ParCommands) {
    id.0 = (0..32).fold(id.0, |value, _| mix(value));
    if id.0.is_multiple_of(16) {
        commands.insert(entity, Score((id.0 >> 32) as u32));
    }
}

fn with_commands(mut world: World) -> Step {
    world.spawn_batch((0..500_000).map(|i| (Id(id(i)), Score(0))));
    world.add_systems(promote);
    let look = |world: &mut World| world.query::<&Score>().iter().map(|own| u64::from(own.0)).sum();
    writing(world, |world| world.tick().unwrap(), look)
}

#[derive(Component, Clone, Default)]
#[component(clone)]
struct Part<const N: usize>([f32; 2]);

#[derive(Component, Clone, Default)]
#[component(clone)]
struct Cloned(#[allow(dead_code, reason = "only its size matters")] u64);

#[derive(Component, Default)]
#[component(transient)]
struct Transient(#[allow(dead_code, reason = "only its size matters")] u64);

/// Before each restore, a wrong guess despawns some entities and spawns as many.
fn restore<Handle: Component + Default>(guessed: usize) -> Step {
    type Parts = (Part<1>, Part<2>, Part<3>, Part<4>, Part<5>, Part<6>, Part<7>, Part<8>);
    let row = |i: usize| (Part::<0>([i as f32; 2]), Parts::default(), Handle::default());
    let mut world = one_thread();
    let all = world.spawn_batch((0..20_000).map(row)).to_vec();
    let doomed: Vec<_> = all.into_iter().step_by(97).take(guessed).collect();
    let snapshot = world.snapshot().unwrap();
    let last = world.query::<Entity>().iter().last().unwrap();
    world.despawn(last).unwrap();
    let step = move |world: &mut World| {
        untimed(|| {
            for &entity in &doomed {
                world.insert(entity, Handle::default()).unwrap();
                world.despawn(entity).unwrap();
            }
            world.spawn_batch((0..guessed).map(row));
        });
        world.restore(&snapshot).unwrap();
    };
    writing(world, step, |world| digest(world.query::<&Part<0>>().iter().flat_map(|own| own.0)))
}

pub fn features() -> Vec<Duel> {
    let mut duels = vec![
        Duel::new("`TinySystems` in nested schedules", "one list", || {
            [nested(), tiny_systems(one_thread())]
        }),
        Duel::new("all cores: a heavy `parallel` system with `ParCommands`", "one thread", || {
            [with_commands(World::new()), with_commands(one_thread())]
        }),
    ];
    duels.extend([0, 100].map(|guessed| {
        Duel::new(
            format!("`restore` of 20,000 with a transient component, {guessed} replaced"),
            "that component cloned",
            move || [restore::<Transient>(guessed), restore::<Cloned>(guessed)],
        )
    }));
    duels
}
