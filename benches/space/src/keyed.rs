//! keyed-ecs's side, written as a user would.

use crate::data::*;
use crate::{Step, Work};
use ecs::prelude::*;
use ecs::space::Aabb;

#[derive(Component)]
struct Mass(u32);

/// Half the side of a box.
#[derive(Component)]
struct Half(f32);

#[derive(Component)]
struct Odd;

#[derive(Resource, Default)]
struct Tally {
    step: usize,
    sum: u64,
}

fn ticking(mut world: World) -> Step {
    world.insert_resource(Tally::default());
    Box::new(move || {
        world.tick().unwrap();
        let mut tally = world.resource_mut::<Tally>().unwrap();
        tally.step += 1;
        std::mem::take(&mut tally.sum)
    })
}

/// An index cannot be generic, so each number of dimensions has a module.
macro_rules! contender {
    ($module:ident, $dimensions:literal) => {
        pub mod $module {
            use super::*;

            #[derive(Component)]
            struct Pos(Point<$dimensions>);

            #[derive(Component)]
            struct Vel(Point<$dimensions>);

            #[derive(Key)]
            struct Bounds(Aabb<f32, $dimensions>);

            impl From<(&Pos, &Half)> for Bounds {
                fn from((pos, half): (&Pos, &Half)) -> Self {
                    Self(Aabb { min: pos.0.map(|x| x - half.0), max: pos.0.map(|x| x + half.0) })
                }
            }

            #[index(key = Pos, spatial)]
            struct Near;

            #[index(key = Pos, spatial, with = Odd)]
            struct Targets;

            #[index(key = (Pos, Half) as Bounds, spatial)]
            struct Solids;

            #[system]
            fn pace(pos: &mut Pos, vel: &Vel, tally: Res<Tally>) {
                advance(&mut pos.0, vel.0, tally.step);
            }

            #[system(order = Near)]
            fn look_around(pos: &Pos, near: Lookup<Near, &Mass>, mut tally: ResMut<Tally>) {
                tally.sum += near.near(pos, SIGHT).map(|mass| u64::from(mass.0)).sum::<u64>();
            }

            #[system(not = Odd)]
            fn aim(pos: &Pos, targets: Lookup<Targets, &Pos>, mut tally: ResMut<Tally>) {
                let (_, target) = targets.nearest(pos, f32::INFINITY).next().unwrap();
                tally.sum += nearness(pos.0, target.0);
            }

            fn world_of(agents: &[Agent<$dimensions>]) -> (World, Vec<Entity>) {
                let mut world = World::new();
                world.set_threads(1);
                let bundle =
                    |own: &Agent<_>| (Pos(own.at), Vel(own.by), Half(own.half), Mass(own.mass));
                let entities = world.spawn_batch(agents.iter().map(bundle)).to_vec();
                (world, entities)
            }

            /// A step in which one in so many moves, and then `count` gives the checksum.
            fn some_move(
                agents: &[Agent<$dimensions>],
                one_in: usize,
                count: impl Fn(&World) -> u64 + 'static,
            ) -> Step {
                let ((world, entities), mut step) = (world_of(agents), 0);
                Box::new(move || {
                    let mut bodies = world.query::<(&mut Pos, &Vel)>();
                    for (i, moves) in movers(entities.len(), one_in, step) {
                        let (pos, vel) = bodies.get_mut(entities[i]).unwrap();
                        advance(&mut pos.0, vel.0, moves);
                    }
                    drop(bodies);
                    step += 1;
                    count(&world)
                })
            }

            /// The bytes for each member of an index of points, once built and while all of them move.
            pub fn bytes_per_member(n: usize) -> [f64; 2] {
                let (mut world, _) = world_of(&agents(n, crate::Spread::Even));
                world.insert_resource(Tally::default());
                [1, 4].map(|runs| {
                    (0..runs).for_each(|_| world.run((pace, |_: Lookup<Near>| ())).unwrap());
                    world.index_stats::<Near>().unwrap().bytes as f64 / n as f64
                })
            }

            pub fn step(work: Work) -> Step {
                let masses = |(one, other): (&Mass, &Mass)| u64::from(one.0 + other.0);
                match work {
                    Work::Neighbours(n, spread) => {
                        let (mut world, _) = world_of(&agents(n, spread));
                        world.add_systems((pace, look_around));
                        ticking(world)
                    }
                    Work::Pairs(n, spread) => {
                        let (mut world, _) = world_of(&agents(n, spread));
                        world.add_systems((
                            pace,
                            move |near: Lookup<Near, &Mass>, mut tally: ResMut<Tally>| {
                                tally.sum = near.pairs(SIGHT).map(masses).sum();
                            },
                        ));
                        ticking(world)
                    }
                    Work::Nearest(n, spread) => {
                        let (mut world, entities) = world_of(&agents(n, spread));
                        entities
                            .iter()
                            .skip(1)
                            .step_by(2)
                            .for_each(|&odd| world.insert(odd, Odd).unwrap());
                        world.add_systems((pace, aim));
                        ticking(world)
                    }
                    Work::Regions(n, spread) => {
                        let agents = agents(n, spread);
                        let regions = regions(&agents);
                        some_move(&agents, 100, move |world| {
                            let near = world.lookup::<Near, &Mass>();
                            let inside =
                                regions.iter().flat_map(|&(low, high)| near.in_box(low, high));
                            inside.map(|mass| u64::from(mass.0)).sum()
                        })
                    }
                    Work::Overlaps(n) => {
                        some_move(&agents(n, crate::Spread::Even), 10, move |world| {
                            world.lookup::<Solids, &Mass>().pairs(0.0).map(masses).sum()
                        })
                    }
                    Work::Rays(n) => {
                        let rays = rays::<$dimensions>(n);
                        some_move(&agents(n, crate::Spread::Even), 100, move |world| {
                            let solids = world.lookup::<Solids, Entity>();
                            let first = rays
                                .iter()
                                .filter_map(|&(from, by)| solids.ray(from, by, RAY_LENGTH).next());
                            first.map(|(distance, _)| hit(distance)).sum()
                        })
                    }
                }
            }
        }
    };
}
contender!(flat, 2);
contender!(solid, 3);
