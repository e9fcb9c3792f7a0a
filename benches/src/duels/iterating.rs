//! Every way to go through rows, with a small and a large body.

use super::{Duel, step};
use ecs::dynamic::{ComponentSpec, Schema, Value};
use ecs::prelude::*;
use keyed::*;
use peers::{Step, digest, writing};

const ROWS: usize = 10_000;

#[derive(Row)]
struct Mover<'a> {
    position: &'a mut Position,
    velocity: &'a Velocity,
}

#[inline(always)]
fn large(position: &mut [f32; 3], velocity: &[f32; 3]) {
    for _ in 0..4 {
        let length = position.iter().map(|x| x * x).sum::<f32>().sqrt().max(0.5);
        let [x, y, z] = position.map(|x| x / length);
        *position =
            [y * velocity[2] - z * 0.3 + 1.0, z * velocity[0] - x * 0.7, x * velocity[1] + y * 0.1];
    }
}

fn bodies() -> World {
    let mut world = one_thread();
    world.spawn_batch((0..ROWS).map(|_| body()));
    world
}

fn hecs_bodies() -> hecs::World {
    let mut world = hecs::World::new();
    world.spawn_batch((0..ROWS).map(|_| body()));
    world
}

fn ours(each: impl FnMut(&mut World) + 'static) -> Step {
    writing(bodies(), each, positions)
}

fn on_hecs(each: impl FnMut(&mut hecs::World) + 'static) -> Step {
    writing(hecs_bodies(), each, |world| {
        digest(world.query_mut::<&Position>().into_iter().flat_map(|position| position.0))
    })
}

macro_rules! ways {
    ($size:literal, $body:path) => {{
        #[system]
        fn row_system(position: &mut Position, velocity: &Velocity) {
            $body(&mut position.0, &velocity.0);
        }
        fn hecs_for_each() -> Step {
            on_hecs(|world| {
                world
                    .query_mut::<(&mut Position, &Velocity)>()
                    .into_iter()
                    .for_each(|(p, v)| $body(&mut p.0, &v.0))
            })
        }
        let duel = |way: &str, each: fn(&mut World)| {
            Duel::new(format!("{way}, {} body", $size), "hecs `for_each`", move || {
                [ours(each), hecs_for_each()]
            })
        };
        vec![
            duel("`for_each`", |world| {
                world.query::<(&mut Position, &Velocity)>().for_each(|(p, v)| $body(&mut p.0, &v.0))
            }),
            duel("row system", |world| world.run(row_system).unwrap()),
            duel("row closure", |world| {
                world.run(|p: &mut Position, v: &Velocity| $body(&mut p.0, &v.0)).unwrap()
            }),
            duel("derived row", |world| {
                world.query::<Mover>().for_each(|row| $body(&mut row.position.0, &row.velocity.0))
            }),
            duel("optional part", |world| {
                world.query::<(&mut Position, Option<&Velocity>)>().for_each(|(p, v)| {
                    if let Some(v) = v {
                        $body(&mut p.0, &v.0);
                    }
                })
            }),
            duel("`chunks_mut().for_each`", |world| {
                world.query::<(&mut Position, &Velocity)>().chunks_mut().for_each(|(ps, vs)| {
                    ps.iter_mut().zip(vs).for_each(|(p, v)| $body(&mut p.0, &v.0));
                })
            }),
            duel("`for` over `chunks_mut`", |world| {
                for (positions, velocities) in
                    world.query::<(&mut Position, &Velocity)>().chunks_mut()
                {
                    positions.iter_mut().zip(velocities).for_each(|(p, v)| $body(&mut p.0, &v.0));
                }
            }),
            Duel::new(concat!("`for`, ", $size, " body"), "hecs `for`", || {
                let ours = ours(|world| {
                    for (p, v) in &mut world.query::<(&mut Position, &Velocity)>() {
                        $body(&mut p.0, &v.0);
                    }
                });
                let theirs = on_hecs(|world| {
                    for (p, v) in world.query_mut::<(&mut Position, &Velocity)>() {
                        $body(&mut p.0, &v.0);
                    }
                });
                [ours, theirs]
            }),
        ]
    }};
}

fn small_yardstick() -> Step {
    peers::hecs::step(peers::Work::Iterate(ROWS)).unwrap()
}

pub fn wide() -> Vec<Duel> {
    let mut duels = ways!("small", peers::data::add);
    duels.extend(ways!("large", large));
    duels.push(Duel::new("`iter().map().sum()`", "hecs", || {
        fn sum<'a>(all: impl Iterator<Item = &'a Position>) -> u64 {
            all.map(|p| p.0[0].to_bits()).fold(0, u32::wrapping_add).into()
        }
        let ours = step(bodies(), |world| sum(world.query::<&Position>().iter()));
        let theirs = step(hecs_bodies(), |world| sum(world.query_mut::<&Position>().into_iter()));
        [ours, theirs]
    }));
    duels.push(Duel::new("a scope of all 10,000 rows", "hecs, unscoped", || {
        let mut world = one_thread();
        let root = world.spawn(());
        let children = world.spawn_batch((0..ROWS).map(|_| body())).to_vec();
        children.iter().for_each(|&child| world.set_parent(child, root).unwrap());
        let scoped = move |world: &mut World| {
            world
                .scope(root)
                .unwrap()
                .query::<(&mut Position, &Velocity)>()
                .for_each(|(p, v)| peers::data::add(&mut p.0, &v.0));
        };
        [writing(world, scoped, positions), small_yardstick()]
    }));
    duels.push(
        Duel::new("a dynamic query that writes", "hecs, typed", || {
            let mut world = one_thread();
            let mana = world.register_dynamic(ComponentSpec::new("mana", Schema::F64)).unwrap();
            for entity in world.spawn_batch((0..ROWS).map(|_| body())).to_vec() {
                world.insert_dynamic(entity, mana, Value::F64(0.0)).unwrap();
            }
            let regenerate = move |world: &mut World| {
                let mut plan = world.plan();
                let mana = plan.write_dynamic(mana).unwrap();
                let velocity = plan.ask::<&Velocity>();
                plan.claim().iter_mut().for_each(|mut row| {
                    let &Value::F64(old) = row.value(mana.read()) else { unreachable!() };
                    row.set(&mana, Value::F64(old + f64::from(row.get(velocity).0[0]))).unwrap();
                });
            };
            let look = move |world: &mut World| {
                let all: Vec<_> = world.query::<Entity>().iter().collect();
                let is_full =
                    |&&e: &&Entity| world.get_dynamic(e, mana).unwrap() == Value::F64(1.0);
                all.iter().filter(is_full).count() as u64
            };
            [writing(world, regenerate, look), small_yardstick()]
        })
        .unlike(),
    );
    duels
}
