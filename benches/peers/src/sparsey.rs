//! sparsey: sparse sets, grouped where that helps.

use sparsey::World;
use sparsey::world::WorldBuilder;
use workloads::{data::*, *};

components!();

fn builder() -> WorldBuilder {
    let mut builder = World::builder();
    builder
        .register::<Transform>()
        .register::<Position>()
        .register::<Rotation>()
        .register::<Velocity>();
    builder
}

fn positions(world: &mut World) -> u64 {
    digest(world.borrow::<Position>().as_slice().iter().flat_map(|position| position.0))
}

pub fn step(work: Work) -> Option<Step> {
    let new = || builder().build();
    // Only with the components that it uses, since a despawn visits every set.
    let mut world = World::builder().register::<Data>().register::<Health>().build();
    Some(match work {
        Work::SpawnBatch(n) => {
            filling(new, move |world| _ = world.extend((0..n).map(|_| body())), positions)
        }
        Work::SpawnEach(n) => {
            filling(new, move |world| (0..n).for_each(|_| _ = world.create(body())), positions)
        }
        Work::Iterate(n) => {
            let mut world = builder().add_group::<(Position, Velocity)>().build();
            world.extend((0..n).map(|_| body()));
            let advance = |world: &mut World| {
                world.for_each::<(&mut Position, &Velocity)>(|(p, v)| add(&mut p.0, &v.0));
            };
            writing(world, advance, positions)
        }
        Work::Fragmented => {
            // The 26 kinds would lie in sets of their own, which this never reads.
            world.extend((0..26 * 20).map(|_| (Data(1.0),)));
            writing(
                world,
                |world| {
                    world.borrow_mut::<Data>().as_mut_slice().iter_mut().for_each(|d| d.0 *= 2.0)
                },
                |world| digest(world.borrow::<Data>().as_slice().iter().map(|data| data.0)),
            )
        }
        Work::AddRemove(n) => {
            let all = world.extend((0..n).map(|_| (Data(0.0),))).to_vec();
            there_and_back(
                (world, all),
                |(world, all)| all.iter().for_each(|&e| _ = world.insert(e, (Health(0),))),
                |(world, all)| all.iter().for_each(|&e| _ = world.remove::<(Health,)>(e)),
                |(world, _)| world.borrow::<Health>().len() as u64,
            )
        }
        Work::GetRandom(n) => {
            let all = world.extend((0..n).map(|i| (Health(i as u32),))).to_vec();
            let wanted: Vec<_> = picks(n).into_iter().map(|i| all[i]).collect();
            Box::new(move || {
                let view = world.borrow::<Health>();
                wanted.iter().map(|&e| view.get(e).unwrap().0 as u64).sum()
            })
        }
        Work::Respawn(n) => {
            let mut world = new();
            let all = world.extend((0..n).map(|_| body())).to_vec();
            respawning(
                (world, all),
                |world, all, some| some.for_each(|i| _ = world.destroy(all[i])),
                |world, all, some| some.for_each(|i| all[i] = world.create(body())),
                positions,
            )
        }
        _ => return None,
    })
}
