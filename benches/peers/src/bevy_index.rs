//! bevy_ecs with bevy_mod_index, which has hashed indexes only.

use crate::bevy::{At, By, Cell, Health, Id, Label};
use bevy_ecs::prelude::*;
use bevy_ecs::system::RunSystemOnce;
use bevy_mod_index::prelude::*;
use workloads::{Step, Work, data::*};

macro_rules! index {
    ($component:ident, $value:ty) => {
        impl IndexInfo for $component {
            type Component = Self;
            type Value = $value;
            type Storage = HashmapStorage<Self>;
            const REFRESH_POLICY: IndexRefreshPolicy = IndexRefreshPolicy::WhenRun;
            fn value(component: &Self) -> $value {
                component.0.clone()
            }
        }
    };
}
index!(Id, u64);
index!(Label, String);
index!(Cell, [i32; 2]);

fn repeat<M>(mut world: World, system: impl IntoSystem<(), u64, M> + 'static) -> Step {
    let system = world.register_system(system);
    Box::new(move || world.run_system(system).unwrap())
}

pub fn step(work: Work) -> Option<Step> {
    let mut world = World::new();
    let mut tick = 0;
    let with_ids = |world: &mut World, n| -> Vec<Entity> {
        world.spawn_batch((0..n).map(|i| (Id(id(i)), Health(i as u32)))).collect()
    };
    Some(match work {
        Work::Point(n) => {
            with_ids(&mut world, n);
            let wanted: Vec<_> = picks(n).into_iter().map(id).collect();
            repeat(world, move |mut index: Index<Id>, health: Query<&Health>| -> u64 {
                wanted.iter().map(|id| health.get(index.single(id)).unwrap().0 as u64).sum()
            })
        }
        Work::PointText(n) => {
            world.spawn_batch((0..n).map(|i| (Label(name(i)), Health(i as u32))));
            let wanted: Vec<_> = picks(n).into_iter().map(name).collect();
            repeat(world, move |mut index: Index<Label>, health: Query<&Health>| -> u64 {
                wanted.iter().map(|name| health.get(index.single(name)).unwrap().0 as u64).sum()
            })
        }
        Work::HashBuild(n) => Box::new(move || {
            let mut world = World::new();
            with_ids(&mut world, n);
            let find = |mut index: Index<Id>| -> u64 { index.lookup(&id(0)).count() as u64 };
            world.run_system_once(find).unwrap()
        }),
        Work::HashRekey(n, one_in) => {
            let all = with_ids(&mut world, n);
            let write = world.register_system(move |mut ids: Query<&mut Id>| -> u64 {
                tick += 1;
                if one_in == 1 {
                    ids.iter_mut().for_each(|mut id| id.0 = mix(id.0));
                    return ids.get(all[n / 2]).unwrap().0;
                }
                changing(n, one_in, tick).fold(0, |_, i| {
                    let mut id = ids.get_mut(all[i]).unwrap();
                    id.0 = mix(id.0);
                    id.0
                })
            });
            let read = world.register_system(
                |In(id): In<u64>, mut index: Index<Id>, health: Query<&Health>| -> u64 {
                    health.get(index.single(&id)).unwrap().0.into()
                },
            );
            Box::new(move || {
                let last: u64 = world.run_system(write).unwrap();
                world.run_system_with(read, last).unwrap()
            })
        }
        Work::Grid(n) => {
            let side = side(n);
            world.spawn_batch(
                (0..n).map(|i| agent(i, side)).map(|(at, by)| (At(at), By(by), Cell([0; 2]))),
            );
            let write = world.register_system(move |mut rows: Query<(&mut At, &By, &mut Cell)>| {
                for (mut at, by, mut cell) in &mut rows {
                    let to = advance(&mut at.0, by.0, side);
                    if cell.0 != to {
                        cell.0 = to;
                    }
                }
            });
            let read =
                world.register_system(|mut index: Index<Cell>, rows: Query<(&At, &Cell)>| -> u64 {
                    let mut pairs = 0;
                    for (at, cell) in &rows {
                        for cell in around(cell.0) {
                            for other in index.lookup(&cell) {
                                pairs += near(at.0, rows.get(other).unwrap().0.0);
                            }
                        }
                    }
                    pairs
                });
            Box::new(move || {
                world.run_system(write).unwrap();
                world.run_system(read).unwrap()
            })
        }
        _ => return None,
    })
}
