//! hecs.

use hecs::{ColumnBatchBuilder, ColumnBatchType, CommandBuffer, Component, Entity, World};
use workloads::{data::*, *};

components!();

fn positions(world: &mut World) -> u64 {
    digest(world.query_mut::<&Position>().into_iter().flat_map(|position| position.0))
}

fn bodies(n: usize) -> (World, Vec<Entity>) {
    let mut world = World::new();
    let all = world.spawn_batch((0..n).map(|_| body())).collect();
    (world, all)
}

fn despawn(world: &mut World, all: &[Entity], some: Changing) {
    some.for_each(|i| world.despawn(all[i]).unwrap());
}

pub fn step(work: Work) -> Option<Step> {
    let mut world = World::new();
    Some(match work {
        Work::SpawnBatch(n) => filling(
            World::new,
            move |world| drop(world.spawn_batch((0..n).map(|_| body()))),
            positions,
        ),
        Work::SpawnEach(n) => filling(
            World::new,
            move |world| (0..n).for_each(|_| _ = world.spawn(body())),
            positions,
        ),
        Work::SpawnDeferred(n) => {
            let spawn = move |world: &mut World| {
                let mut commands = CommandBuffer::new();
                (0..n).for_each(|_| commands.spawn(body()));
                commands.run_on(world);
            };
            filling(World::new, spawn, positions)
        }
        Work::Iterate(n) => {
            let advance = |world: &mut World| {
                let rows = world.query_mut::<(&mut Position, &Velocity)>();
                rows.into_iter().for_each(|(p, v)| add(&mut p.0, &v.0));
            };
            writing(bodies(n).0, advance, positions)
        }
        Work::Fragmented => {
            each_kind!(kind => world.spawn((kind, Data(1.0))));
            writing(
                world,
                |world| world.query_mut::<&mut Data>().into_iter().for_each(|data| data.0 *= 2.0),
                |world| digest(world.query_mut::<&Data>().into_iter().map(|data| data.0)),
            )
        }
        Work::AddRemove(n) => {
            let all: Vec<_> = world.spawn_batch((0..n).map(|_| (Data(0.0),))).collect();
            there_and_back(
                (world, all),
                |(world, all)| all.iter().for_each(|&e| world.insert_one(e, Health(0)).unwrap()),
                |(world, all)| all.iter().for_each(|&e| _ = world.remove_one::<Health>(e).unwrap()),
                |(world, _)| world.query_mut::<&Health>().into_iter().count() as u64,
            )
        }
        Work::GetRandom(n) => {
            let all: Vec<_> = world.spawn_batch((0..n).map(|i| (Health(i as u32),))).collect();
            let wanted: Vec<_> = picks(n).into_iter().map(|i| all[i]).collect();
            Box::new(move || {
                let view = world.view_mut::<&Health>();
                wanted.iter().map(|&e| view.get(e).unwrap().0 as u64).sum()
            })
        }
        Work::Respawn(n) => respawning(
            bodies(n),
            despawn,
            |world, all, some| some.for_each(|i| all[i] = world.spawn(body())),
            positions,
        ),
        _ => return None,
    })
}

fn spawn_columns(world: &mut World, n: usize) {
    fn fill<T: Component + Copy>(batch: &ColumnBatchBuilder, n: usize, value: T) {
        let mut column = batch.writer().unwrap();
        (0..n).for_each(|_| _ = column.push(value));
    }
    let mut shape = ColumnBatchType::new();
    shape.add_bundle::<(Transform, Position, Rotation, Velocity)>();
    let (batch, body) = (shape.into_batch(n as u32), body());
    fill(&batch, n, body.0);
    fill(&batch, n, body.1);
    fill(&batch, n, body.2);
    fill(&batch, n, body.3);
    world.spawn_column_batch(batch.build().unwrap());
}

pub fn bulk(work: Work) -> Option<Step> {
    Some(match work {
        Work::SpawnBatch(n) => filling(World::new, move |world| spawn_columns(world, n), positions),
        Work::Respawn(n) => respawning(
            bodies(n),
            despawn,
            |world, all, some| {
                let new = world.spawn_batch((0..some.len()).map(|_| body()));
                new.zip(some).for_each(|(e, i)| all[i] = e);
            },
            positions,
        ),
        _ => return None,
    })
}
