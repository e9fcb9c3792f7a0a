//! Sparse components.

use super::{Duel, step};
use peers::{Step, Work, data::*};

const UNITS: u32 = 20_000;
const ROWS: usize = 100_000;

/// A tenth of the units on each tick.
fn is_picked(id: u32, tick: u32) -> bool {
    (id.wrapping_mul(2_654_435_761) >> 16) % 10 == tick % 10
}

mod ours {
    use super::*;
    use ecs::prelude::*;
    use keyed::{Data, Health, one_thread};

    #[derive(Component, Default)]
    struct Filler<const N: usize>(#[allow(dead_code)] [f32; 2]);
    #[derive(Component)]
    struct Id(u32);
    #[derive(Component)]
    #[index]
    struct Cell(u32);
    #[derive(Component, Clone, PartialEq)]
    struct Life(f32);
    #[derive(Component)]
    #[component(sparse)]
    struct Stunned(#[allow(dead_code)] u8);
    #[derive(Resource)]
    struct Tick(u32);

    #[derive(Component)]
    struct Position([f32; 3]);
    #[derive(Component)]
    pub struct Velocity([f32; 3]);
    #[derive(Component)]
    #[component(sparse)]
    pub struct Push([f32; 3]);

    pub fn status_effects() -> Step {
        let mut world = one_thread();
        world.insert_resource(Tick(0));
        type Fillers =
            (Filler<0>, Filler<1>, Filler<2>, Filler<3>, Filler<4>, Filler<5>, Filler<6>);
        let cell = |id: u32| Cell((id.wrapping_mul(40_503) >> 3) % 8192);
        world.spawn_batch((0..UNITS).map(|id| (Id(id), cell(id), Life(1.0), Fillers::default())));
        world.add_systems((
            |unit: Entity, _: &Stunned, mut commands: Commands| commands.remove::<Stunned>(unit),
            |unit: Entity, id: &Id, tick: Res<Tick>, mut commands: Commands| {
                if is_picked(id.0, tick.0) {
                    commands.insert(unit, Stunned(1));
                }
            },
            |cells: Lookup<Cell>| _ = std::hint::black_box(cells.len()),
            |hurt: Query<&Life, Changed<Life>>| _ = std::hint::black_box(hurt.len()),
        ));
        peers::writing(
            world,
            |world| {
                world.resource_mut::<Tick>().unwrap().0 += 1;
                world.tick().unwrap();
            },
            |world| world.query::<&Stunned>().len() as u64,
        )
    }

    /// One row in so many has a `T`, by which it moves.
    pub fn moving<T: Component>(
        one_in: usize,
        make: fn([f32; 3]) -> T,
        read: impl Fn(&T) -> &[f32; 3] + 'static,
    ) -> Step {
        let mut world = one_thread();
        let all = world.spawn_batch((0..ROWS).map(|_| Position([0.0; 3]))).to_vec();
        all.iter().step_by(one_in).for_each(|&e| world.insert(e, make([1.0; 3])).unwrap());
        peers::writing(
            world,
            move |world| {
                world.query::<(&mut Position, &T)>().for_each(|(at, by)| add(&mut at.0, read(by)))
            },
            |world| world.query::<&Position>().iter().map(|at| peers::digest(at.0)).sum(),
        )
    }

    pub fn ordinary() -> Step {
        moving(1, Velocity, |own| &own.0)
    }

    pub fn sparse(one_in: usize) -> Step {
        moving(one_in, Push, |own| &own.0)
    }

    pub fn add_remove_ordinary(count: usize) -> Step {
        let mut world = one_thread();
        let all = world.spawn_batch((0..count).map(|_| Data(0.0))).to_vec();
        peers::there_and_back(
            (world, all),
            |(world, all)| all.iter().for_each(|&e| world.insert(e, Health(0)).unwrap()),
            |(world, all)| all.iter().for_each(|&e| _ = world.remove::<Health>(e).unwrap()),
            |(world, _)| world.query::<&Health>().iter().count() as u64,
        )
    }

    pub fn get_random() -> Step {
        let mut world = one_thread();
        let all = world.spawn_batch((0..ROWS).map(|_| Push([1.0; 3])));
        let wanted: Vec<_> = picks(ROWS).into_iter().map(|i| all[i]).collect();
        step(world, move |world| {
            let pushes = world.query::<&Push>();
            wanted.iter().map(|&e| pushes.get(e).unwrap().0[0] as u64).sum()
        })
    }
}

mod bevy {
    use super::*;
    use bevy_ecs::prelude::*;

    #[derive(Component, Default)]
    struct Filler<const N: usize>(#[allow(dead_code)] [f32; 2]);
    #[derive(Component)]
    struct Id(u32);
    #[derive(Component)]
    struct Life(#[allow(dead_code)] f32);
    #[derive(Component)]
    #[component(storage = "SparseSet")]
    struct Stunned(#[allow(dead_code)] u8);
    #[derive(Resource)]
    struct Tick(u32);

    #[derive(Component)]
    struct Position([f32; 3]);
    #[derive(Component)]
    #[component(storage = "SparseSet")]
    struct Push([f32; 3]);

    pub fn status_effects() -> Step {
        let mut world = World::new();
        world.insert_resource(Tick(0));
        type Fillers = (
            Filler<0>,
            Filler<1>,
            Filler<2>,
            Filler<3>,
            Filler<4>,
            Filler<5>,
            Filler<6>,
            Filler<7>,
        );
        world.spawn_batch((0..UNITS).map(|id| (Id(id), Life(1.0), Fillers::default())));
        let lose = |stunned: Query<Entity, With<Stunned>>, mut commands: Commands| {
            stunned.iter().for_each(|unit| _ = commands.entity(unit).remove::<Stunned>());
        };
        let gain = |units: Query<(Entity, &Id)>, tick: Res<Tick>, mut commands: Commands| {
            units.iter().for_each(|(unit, id)| {
                if is_picked(id.0, tick.0) {
                    commands.entity(unit).insert(Stunned(1));
                }
            });
        };
        let hurt =
            |hurt: Query<&Life, Changed<Life>>| _ = std::hint::black_box(hurt.iter().count());
        let mut schedule = Schedule::default();
        schedule.set_executor(bevy_ecs::schedule::SingleThreadedExecutor::new());
        schedule.add_systems((lose, gain, hurt).chain_ignore_deferred());
        peers::writing(
            world,
            move |world| {
                world.resource_mut::<Tick>().0 += 1;
                schedule.run(world);
                world.clear_trackers();
            },
            |world| world.query::<&Stunned>().iter(world).count() as u64,
        )
    }

    pub fn sparse(one_in: usize) -> Step {
        let mut world = World::new();
        let all: Vec<_> = world.spawn_batch((0..ROWS).map(|_| Position([0.0; 3]))).collect();
        all.iter().step_by(one_in).for_each(|&e| _ = world.entity_mut(e).insert(Push([1.0; 3])));
        let mut pushed = world.query::<(&mut Position, &Push)>();
        peers::writing(
            world,
            move |world| {
                let rows = pushed.iter_mut(world);
                rows.for_each(|(mut at, by)| add(&mut at.bypass_change_detection().0, &by.0));
            },
            |world| world.query::<&Position>().iter(world).map(|at| peers::digest(at.0)).sum(),
        )
    }

    pub fn get_random() -> Step {
        let mut world = World::new();
        let all: Vec<_> = world.spawn_batch((0..ROWS).map(|_| Push([1.0; 3]))).collect();
        let wanted: Vec<_> = picks(ROWS).into_iter().map(|i| all[i]).collect();
        let mut pushes = world.query::<&Push>();
        step(world, move |world| {
            let pushes = pushes.query(world);
            wanted.iter().map(|&e| pushes.get(e).unwrap().0[0] as u64).sum()
        })
    }
}

pub fn features() -> Vec<Duel> {
    vec![
        Duel::new(
            "sparse: status effects, beside an index and `Changed`",
            "bevy sparse set",
            || [ours::status_effects(), bevy::status_effects()],
        ),
        Duel::new("sparse: iterate one that every row has", "an ordinary component", || {
            [ours::sparse(1), ours::ordinary()]
        }),
        Duel::new("sparse: iterate one that a row in 100 has", "bevy sparse set", || {
            [ours::sparse(100), bevy::sparse(100)]
        }),
        Duel::new("sparse: `Query::get`", "bevy sparse set", || {
            [ours::get_random(), bevy::get_random()]
        }),
        Duel::new("`AddRemove(10000)` of an ordinary component", "hecs", || {
            [ours::add_remove_ordinary(10_000), peers::hecs::step(Work::AddRemove(10_000)).unwrap()]
        }),
    ]
}
