//! The same searches through each interface, on inputs unlike those of the race: `f64` places that
//! thin out from a centre, and keys of an `each(..)`.

use crate::Step;
use crate::data::mix;
use ecs::dynamic::{IndexSpec, Value};
use ecs::prelude::*;

const PROBES: usize = 2000;

pub const INTERFACES: [&str; 5] = ["world", "system", "row system", "scope", "dynamic"];

#[derive(Clone, Copy, Debug)]
pub enum Search {
    /// Those within 2 of a member.
    Near,
    /// The nearest to a point beside a member.
    Nearest,
    /// The eight nearest.
    Nearest8,
    /// The twelve or so that have a tag among their three.
    Each,
    /// For comparison, the twelve or so that have a key as their only one.
    OneKey,
}

impl Search {
    pub const ALL: [Self; 5] =
        [Self::Near, Self::Nearest, Self::Nearest8, Self::Each, Self::OneKey];
}

#[derive(Component, Clone, Copy)]
#[index(spatial)]
struct Spot([f64; 2]);

#[derive(Component)]
struct Tags(Vec<u32>);

#[index(key = each(Tags))]
struct Tagged;

#[derive(Component)]
#[index]
struct Squad(u32);

#[derive(Component, Clone, Copy)]
struct Probe {
    at: [f64; 2],
    key: u32,
}

#[derive(Resource)]
struct Sum(u64);

fn spot(n: usize, i: usize) -> [f64; 2] {
    let [out, around] =
        [2 * i, 2 * i + 1].map(|seed| (mix(seed) >> 11) as f64 / (1_u64 << 53) as f64);
    let (sin, cos) = (around * std::f64::consts::TAU).sin_cos();
    [sin, cos].map(|own| own * (1.0 - out).ln() * (n as f64).sqrt() / 5.0)
}

/// All members are children of the root.
fn world_of(n: usize) -> (World, Entity, Vec<Probe>) {
    let mut world = World::new();
    world.set_threads(1);
    world.insert_resource(Sum(0));
    let (root, key) = (world.spawn(()), |seed, keys| (mix(seed) % keys as u64) as u32);
    let tags = |i| Tags((0..3).map(|own| key(3 * i + own, n / 4)).collect());
    let members = (0..n).map(|i| (Spot(spot(n, i)), tags(i), Squad(key(i, n / 12))));
    for member in world.spawn_batch(members).to_vec() {
        world.set_parent(member, root).unwrap();
    }
    let probe =
        |i| Probe { at: spot(n, key(i, n) as usize).map(|own| own + 0.3), key: key(i, n / 12) };
    let probes: Vec<_> = (0..PROBES).map(probe).collect();
    world.spawn_batch(probes.iter().copied());
    (world, root, probes)
}

fn sum(found: impl Iterator<Item = Entity>) -> u64 {
    found.map(|entity| u64::from(entity.index())).sum()
}

/// A step for each of the [`INTERFACES`].
macro_rules! steps {
    ($n:ident, $index:ty, |$lookup:ident, $probe:ident| $search:expr, $spec:expr, $key:expr, |$value:ident| $dynamic:expr) => {{
        let all = |$lookup: &Lookup<$index>, probes: &[Probe]| -> u64 {
            probes.iter().map(|$probe| sum($search)).sum()
        };
        let one = |$probe: &Probe, $lookup: Lookup<$index>, mut total: ResMut<Sum>| {
            total.0 += sum($search);
        };
        let ticking = |mut world: World| -> Step {
            Box::new(move || {
                world.tick().unwrap();
                std::mem::take(&mut world.resource_mut::<Sum>().unwrap().0)
            })
        };
        let [direct, mut system, mut rows, scoped, mut dynamic] = [$n; 5].map(world_of);
        system.0.add_systems(move |lookup: Lookup<$index>, mut total: ResMut<Sum>| {
            total.0 = all(&lookup, &system.2)
        });
        rows.0.add_systems(one);
        let spec = $spec(&mut dynamic.0);
        let id = dynamic.0.declare_index(spec).unwrap();
        let values: Vec<Value> = dynamic.2.iter().map($key).collect();
        [
            Box::new(move || all(&direct.0.lookup(), &direct.2)),
            ticking(system.0),
            ticking(rows.0),
            Box::new(move || all(&scoped.0.scope(scoped.1).unwrap().lookup(), &scoped.2)),
            Box::new(move || {
                let $lookup = dynamic.0.lookup_dynamic(id).unwrap();
                values.iter().map(|$value| sum($dynamic)).sum()
            }),
        ]
    }};
}

fn spatial(world: &mut World) -> IndexSpec {
    IndexSpec::new().key([world.register::<Spot>()]).spatial()
}

fn point(probe: &Probe) -> Value {
    Value::Tuple(probe.at.map(Value::from).into())
}

fn nearest<const K: usize>(n: usize) -> [Step; 5] {
    steps!(
        n,
        Spot,
        |index, probe| index.nearest(probe.at, f64::INFINITY).take(K).map(|own| own.1),
        spatial,
        point,
        |at| index.nearest(at, f64::INFINITY).unwrap().take(K).map(|own| own.1)
    )
}

pub fn steps(search: Search, n: usize) -> [Step; 5] {
    let each = |world: &mut World| IndexSpec::new().each(world.register::<Tags>());
    let plain = |world: &mut World| IndexSpec::new().key([world.register::<Squad>()]);
    let key = |probe: &Probe| Value::from(probe.key);
    match search {
        Search::Near => {
            steps!(n, Spot, |index, probe| index.near(probe.at, 2.0), spatial, point, |at| {
                index.near(at, 2.0).unwrap()
            })
        }
        Search::Nearest => nearest::<1>(n),
        Search::Nearest8 => nearest::<8>(n),
        Search::Each => steps!(n, Tagged, |index, probe| index.find(probe.key), each, key, |key| {
            index.find(std::slice::from_ref(key)).unwrap()
        }),
        Search::OneKey => {
            steps!(n, Squad, |index, probe| index.find(Squad(probe.key)), plain, key, |key| {
                index.find(std::slice::from_ref(key)).unwrap()
            })
        }
    }
}

/// The bytes for each member of an index of `f64` points, once built and while all of them move.
pub fn bytes_per_member(n: usize) -> [f64; 2] {
    let world = world_of(n).0;
    [1, 4].map(|runs| {
        for _ in 0..runs {
            world.query::<&mut Spot>().for_each(|spot| spot.0[0] += 0.1);
            drop(world.lookup::<Spot, Entity>());
        }
        world.index_stats::<Spot>().unwrap().bytes as f64 / n as f64
    })
}
