//! Every call against a scan, for each type of coordinate, through random changes.
//!
//! The declared index lives through the changes. Each check also builds one at run time, which must
//! give the same rows in the same order. `ECS_MODEL_STEPS` lengthens it.

use super::scan::{Place, Scan};
use crate::common::*;
use ecs::dynamic::{IndexSpec, Value};
use ecs::prelude::*;
use ecs::space::Aabb;
use fastrand::Rng;
use std::array::from_fn;

#[derive(Component, Clone, Copy)]
#[component(clone)]
struct Side(u8);

#[derive(Component, Clone)]
#[component(clone)]
struct Moved;

#[derive(Component, Clone)]
#[component(clone, sparse)]
struct Asleep;

#[derive(Debug)]
struct Question {
    side: u8,
    region: Place,
    direction: Vec<f64>,
    radius: f64,
    with_pairs: bool,
}

#[derive(Debug, Default, PartialEq)]
struct Answers {
    near: Vec<Entity>,
    in_box: Vec<Entity>,
    nearest: Vec<(f64, Entity)>,
    ray: Vec<(f64, Entity)>,
    pairs: Vec<(Entity, Entity)>,
}

/// A component that is a place, with an index of it.
trait Kind: Component + Sized {
    const DIMENSIONS: usize;
    const BOXES: bool;

    /// The nearest coordinate, and the nearest distance.
    fn coordinate(value: f64) -> f64;
    fn round(value: f64) -> f64;
    fn new(place: &Place) -> Self;
    fn place(&self) -> Place;
    fn ask(world: &World, question: &Question) -> Answers;
    /// Its members, and how often it was built.
    fn stats(world: &World) -> (usize, u64);
}

macro_rules! kinds {
    ($($test:ident: $shape:ident $number:ident $dimensions:literal $distance:ident;)*) => {$(
        #[test]
        #[allow(clippy::unnecessary_cast, clippy::useless_conversion, reason = "some types are `f64`")]
        fn $test() {
            type Corner = [$number; $dimensions];
            fn corner(values: &[f64]) -> Corner {
                from_fn(|axis| values[axis] as $number)
            }

            #[derive(Component, Clone)]
            #[component(clone)]
            struct At(kinds!(@type $shape $number $dimensions));

            #[index(key = (Side, At), spatial, not = Asleep)]
            struct Awake;

            impl Kind for At {
                const DIMENSIONS: usize = $dimensions;
                const BOXES: bool = size_of::<Self>() > size_of::<Corner>();

                fn coordinate(value: f64) -> f64 {
                    value as $number as f64
                }

                fn round(value: f64) -> f64 {
                    value as $distance as f64
                }

                fn new(place: &Place) -> Self {
                    Self(kinds!(@new $shape corner(&place.min), corner(&place.max)))
                }

                fn place(&self) -> Place {
                    let [min, max] = kinds!(@corners $shape self.0).map(|own| own.map(f64::from).into());
                    Place { min, max }
                }

                fn ask(world: &World, question: &Question) -> Answers {
                    let lookup = world.lookup::<Awake, Entity>();
                    let (side, radius) = (lookup.among(Side(question.side)), question.radius as $distance);
                    let (min, max) = (corner(&question.region.min), corner(&question.region.max));
                    let widened = |(distance, entity): ($distance, _)| (distance.into(), entity);
                    Answers {
                        near: list(side.near(min, radius)),
                        in_box: list(side.in_box(min, max)),
                        nearest: list(side.nearest(min, radius).map(widened)),
                        ray: kinds!(@ray $shape {
                            let direction: [$distance; _] = from_fn(|axis| question.direction[axis] as _);
                            list(side.ray(min, direction, radius).map(widened))
                        }),
                        pairs: if question.with_pairs { list(side.pairs(radius)) } else { Vec::new() },
                    }
                }

                fn stats(world: &World) -> (usize, u64) {
                    (world.lookup::<Awake, Entity>().len(), world.index_stats::<Awake>().unwrap().rebuilds)
                }
            }
            run::<At>();
        }
    )*};
    (@type points $number:ident $dimensions:literal) => { [$number; $dimensions] };
    (@type boxes $number:ident $dimensions:literal) => { Aabb<$number, $dimensions> };
    (@new points $min:expr, $max:expr) => { $min };
    (@new boxes $min:expr, $max:expr) => { Aabb { min: $min, max: $max } };
    (@corners points $own:expr) => { [$own, $own] };
    (@corners boxes $own:expr) => { [$own.min, $own.max] };
    (@ray points $rays:block) => { Vec::new() };
    (@ray boxes $rays:block) => { $rays };
}

kinds! {
    flat_f32_points: points f32 2 f32;
    solid_f32_points: points f32 3 f32;
    flat_f32_boxes: boxes f32 2 f32;
    solid_f32_boxes: boxes f32 3 f32;
    flat_f64_points: points f64 2 f64;
    solid_f64_boxes: boxes f64 3 f64;
    flat_i8_boxes: boxes i8 2 f64;
    solid_u8_points: points u8 3 f64;
    solid_i16_points: points i16 3 f64;
    flat_u16_boxes: boxes u16 2 f64;
    flat_i32_points: points i32 2 f64;
    solid_u32_boxes: boxes u32 3 f64;
}

#[derive(Clone, Copy, Debug)]
enum Spread {
    Even,
    Clumped,
    Collinear,
    Coincident,
    /// Over every magnitude, with some NaNs.
    Wild,
}

struct Trial {
    rng: Rng,
    spread: Spread,
    world: World,
}

impl Trial {
    fn point<K: Kind>(&mut self) -> Vec<f64> {
        let rng = &mut self.rng;
        let (along, clump) = (rng.f64() * 200.0 - 100.0, f64::from(rng.i32(-2..2)));
        let coordinate = |axis| match self.spread {
            Spread::Even => (rng.f64() * 160.0 - 60.0).round() / 4.0,
            Spread::Clumped => clump.powi(3) * 1e3 + rng.f64() * 8.0,
            Spread::Collinear => {
                if axis == 0 {
                    along
                } else {
                    3.0
                }
            }
            Spread::Coincident => clump.signum() * f64::from(rng.u8(..40) == 0),
            Spread::Wild if rng.u8(..60) == 0 => [f64::NAN, -0.0, 5e-324, 1e-45][rng.usize(..4)],
            Spread::Wild => (rng.f64() - 0.5) * 2_f64.powi(rng.i32(-140..120)),
        };
        (0..K::DIMENSIONS).map(coordinate).map(K::coordinate).collect()
    }

    /// A few are inside out.
    fn region<K: Kind>(&mut self, min: Vec<f64>) -> Place {
        let size = [-1.0, 0.0, 1.0, 1.0, 2.0, 2.0, 3.0, 3.0, 9.0, 300.0][self.rng.usize(..10)];
        let max = min.iter().map(|min| K::coordinate(min + size * self.rng.f64()));
        Place { max: max.collect(), min }
    }

    fn value<K: Kind>(&mut self) -> K {
        let min = self.point::<K>();
        K::new(&self.region::<K>(min))
    }

    fn spawn<K: Kind>(&mut self) {
        let bundle = (self.value::<K>(), Side(self.rng.u8(..8) / 7));
        self.world.spawn(bundle);
    }

    fn change<K: Kind>(&mut self) {
        if self.world.len() < 100 {
            self.spawn::<K>();
        }
        let all = list(self.world.query::<Entity>().iter());
        let count = [1, 1, 8, 20, 20, all.len() / 2][self.rng.usize(..6)];
        for _ in 0..count {
            let entity = all[self.rng.usize(..all.len())];
            let Ok(old) = self.world.get::<K>(entity).map(|old| old.place()) else { continue };
            match self.rng.u8(..12) {
                0..3 => {
                    let step = self.rng.f64() * 2.0 - 1.0;
                    let moved = |corner: &[f64]| list(corner.iter().map(|own| own + step));
                    let new = Place { min: moved(&old.min), max: moved(&old.max) };
                    *self.world.get_mut(entity).unwrap() = K::new(&new);
                }
                3 => *self.world.get_mut::<K>(entity).unwrap() = self.value(),
                4 => self.world.get_mut::<Side>(entity).unwrap().0 = self.rng.u8(..3),
                5 | 6 => self.spawn::<K>(),
                7 | 8 => self.world.despawn(entity).unwrap(),
                9 => self.world.insert(entity, Moved).unwrap(),
                10 => self.world.insert(entity, Asleep).unwrap(),
                _ => _ = self.world.remove::<Asleep>(entity),
            }
        }
    }

    fn question<K: Kind>(&mut self, with_pairs: bool) -> Question {
        let mut point = self.point::<K>();
        point.iter_mut().filter(|own| own.is_nan()).for_each(|own| *own = 0.0);
        let radii = [0.0, 0.0, 1.0, 1.5, 4.0, 1e-20, 30.0, 1e25, f64::INFINITY, -1.0, f64::NAN];
        Question {
            side: self.rng.u8(..6).saturating_sub(3),
            region: self.region::<K>(point),
            direction: list((0..K::DIMENSIONS).map(|_| f64::from(self.rng.i8(-2..3)) / 2.0)),
            radius: K::round(radii[self.rng.usize(..if with_pairs { 6 } else { radii.len() })]),
            with_pairs,
        }
    }

    fn check<K: Kind>(&mut self, question: &Question) {
        let context = format!("{:?}, {question:?}", self.spread);
        let mut found = K::ask(&self.world, question);
        assert_eq!(found, self.ask_a_new_index::<K>(question), "{context}");

        let awake = self.world.query_filtered::<(Entity, &K, &Side), Without<Asleep>>();
        assert_eq!(K::stats(&self.world).0, awake.len());
        let members = awake.iter().filter(|member| member.2.0 == question.side);
        let scan = Scan::new(members.map(|member| (member.0, member.1.place())), K::round);
        let Question { region, direction, radius, .. } = question;
        let nearest = scan.nearest(&region.min, *radius);
        let expected = Answers {
            near: sorted(nearest.iter().map(|found| found.1)),
            in_box: scan.in_box(region),
            nearest,
            ray: if K::BOXES { scan.ray(&region.min, direction, *radius) } else { Vec::new() },
            pairs: if question.with_pairs { scan.pairs(*radius) } else { Vec::new() },
        };
        found.near.sort();
        found.in_box.sort();
        found.pairs =
            sorted(found.pairs.iter().map(|&(one, other)| (one.min(other), one.max(other))));
        assert_eq!(found, expected, "{context}");
    }

    fn ask_a_new_index<K: Kind>(&mut self, question: &Question) -> Answers {
        let world = &mut self.world;
        let key = [world.register::<Side>(), world.register::<K>()];
        let spec = IndexSpec::new().key(key).spatial().not([world.register::<Asleep>()]);
        let index = world.declare_index(spec).unwrap();
        let lookup = world.lookup_dynamic(index).unwrap();
        let side = lookup.among(&[question.side.into()]).unwrap();
        let [min, max, direction] =
            [&question.region.min, &question.region.max, &question.direction]
                .map(|point| Value::Tuple(list(point.iter().map(|&own| own.into()))));
        let answers = Answers {
            near: list(side.near(&min, question.radius).unwrap()),
            in_box: list(side.in_box(&min, &max).unwrap()),
            nearest: list(side.nearest(&min, question.radius).unwrap()),
            ray: side.ray(&min, &direction, question.radius).map(list).unwrap_or_default(),
            pairs: if question.with_pairs { list(side.pairs(question.radius)) } else { Vec::new() },
        };
        drop(lookup);
        world.drop_index(index).unwrap();
        answers
    }
}

fn run<K: Kind>() {
    use Spread::*;
    let steps = count_from_env("ECS_MODEL_STEPS", 12_000) / 800;
    for (spread, seed) in [Even, Clumped, Collinear, Coincident, Wild].into_iter().zip(0..) {
        let mut trial = Trial { rng: Rng::with_seed(seed), spread, world: World::new() };
        (0..260).for_each(|_| trial.spawn::<K>());
        let mut snapshot = trial.world.snapshot().unwrap();
        for step in 0..steps {
            match step % 15 {
                4 => snapshot = trial.world.snapshot().unwrap(),
                9 => trial.world.restore(&snapshot).unwrap(),
                12 => trial.world.shrink_to_fit(),
                _ => trial.change::<K>(),
            }
            let question = trial.question::<K>(step % 7 == 6);
            trial.check::<K>(&question);
        }
        assert!(K::stats(&trial.world).1 < steps * 2 / 3, "{spread:?} was seldom patched");
    }
}
