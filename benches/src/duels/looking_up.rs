//! Every way to find members, with every kind of key.

use super::{Duel, step};
use ecs::dynamic::{IndexSpec, Value};
use ecs::prelude::*;
use keyed::*;
use peers::data::{id, name, picks, score};
use peers::{HashMap, Step, bevy};
use std::hash::Hash;

#[index(key = Id, sorted, unique)]
struct Ranking;

/// 100,000 probes of a hand-kept map of hecs entities, each hit reading a component.
fn by_hand<K: Hash + Eq + 'static>(n: usize, key: fn(usize) -> K, probe: fn(usize) -> K) -> Step {
    let mut world = hecs::World::new();
    let map: HashMap<_, _> = (0..n).map(|i| (key(i), world.spawn((Health(i as u32),)))).collect();
    let wanted: Vec<_> = picks(n).into_iter().map(probe).collect();
    step(world, move |world| {
        let view = world.view_mut::<&Health>();
        total(wanted.iter().map(|key| map.get(key).map(|&e| view.get(e).unwrap())))
    })
}

/// The same through an index. `sum` gets the world and the probes.
fn indexed<B: Bundle, P: 'static>(
    n: usize,
    key: fn(usize) -> B,
    probe: fn(usize) -> P,
    sum: fn(&World, &[P]) -> u64,
) -> Step {
    let mut world = one_thread();
    world.spawn_batch((0..n).map(|i| (key(i), Health(i as u32))));
    let wanted: Vec<_> = picks(n).into_iter().map(probe).collect();
    step(world, move |world| sum(world, &wanted))
}

/// A miss counts too, so that the checksum of misses alone is not 0.
fn total<'a>(found: impl Iterator<Item = Option<&'a Health>>) -> u64 {
    found.map(|hit| hit.map_or(1, |health| u64::from(health.0))).sum()
}

fn by_id(n: usize, sum: fn(&World, &[Id]) -> u64) -> Step {
    indexed(n, |i| Id(id(i)), |i| Id(id(i)), sum)
}

fn sorted_points() -> Step {
    by_id(1_000_000, |world, ids| {
        let ranking = world.lookup::<Ranking, &Health>();
        total(ids.iter().map(|id| ranking.get(id)))
    })
}

pub fn features() -> Vec<Duel> {
    let dynamic = |n: usize| {
        Duel::new(format!("dynamic `get`, {n} members"), "static `get`", move || {
            let mut world = one_thread();
            with_ids(&mut world, n);
            let index = world
                .declare_index(IndexSpec::new().key([world.register::<Id>()]).unique())
                .unwrap();
            let wanted: Vec<_> = picks(n).into_iter().map(|i| [Value::U64(id(i))]).collect();
            let dynamic = step(world, move |world| {
                let lookup = world.lookup_dynamic(index).unwrap();
                wanted.iter().map(|key| lookup.get(key).unwrap().unwrap().to_bits()).sum()
            });
            let fixed = by_id(n, |world, ids| {
                let lookup = world.lookup::<ById, Entity>();
                ids.iter().map(|id| lookup.get(id).unwrap().to_bits()).sum()
            });
            [dynamic, fixed]
        })
    };
    let ranked = |name, sum: fn(&Lookup<Ranking, &Health>, &[Entity], usize) -> u64| {
        let build = move || {
            let mut world = one_thread();
            let all = with_ids(&mut world, 1_000_000).to_vec();
            let wanted = picks(1_000_000);
            let ours = step(world, move |world| {
                let ranking = world.lookup();
                wanted.iter().map(|&i| sum(&ranking, &all, i)).sum()
            });
            [ours, sorted_points()]
        };
        Duel::new(name, "`get` in the same index", build).unlike()
    };
    vec![
        dynamic(10_000),
        dynamic(1_000_000),
        ranked("`rank`, 1M members", |ranking, all, i| ranking.rank(all[i]).unwrap() as u64),
        ranked("`nth`, 1M members", |ranking, _, i| ranking.iter().nth(i).unwrap().0.into()),
    ]
}

#[derive(Component, Clone, Copy, PartialEq, Eq, Hash)]
#[index(unique)]
struct Wide([u64; 2]);

#[derive(Component, Clone, Copy, PartialEq, Eq, Hash)]
#[index(unique)]
struct Wider([u64; 3]);

#[derive(Key)]
struct Flipped(u64);

impl From<&Id> for Flipped {
    fn from(id: &Id) -> Self {
        Self(!id.0)
    }
}

#[index(key = Id as Flipped, unique)]
struct ByFlipped;

#[index(key = (Team, Score), unique)]
struct ByPair;

#[index(key = (Team, Label), unique)]
struct ByTeamAndLabel;

#[index(key = Score)]
struct Skewed;

/// A duel of `get` in one index against a map of the same keys.
macro_rules! points {
    ($name:literal, $n:expr, $index:ty, |$i:ident| $bundle:expr, $plain:expr, $probe:expr, |$key:ident| $given:expr) => {{
        let n: usize = $n;
        Duel::new(format!("{}, {n} members", $name), "hecs+map", move || {
            let ours = indexed(
                n,
                |$i| $bundle,
                |$i| $probe,
                |world, keys| {
                    let lookup = world.lookup::<$index, &Health>();
                    total(keys.iter().map(|$key| lookup.get($given)))
                },
            );
            [ours, by_hand(n, |$i| $plain, |$i| $probe)]
        })
    }};
}

fn of_size(n: usize) -> Vec<Duel> {
    let duel = |name: &str, sum: fn(&World, &[Id]) -> u64| {
        Duel::new(format!("{name}, {n} members"), "hecs+map", move || {
            [by_id(n, sum), by_hand(n, id, id)]
        })
    };
    vec![
        duel("`get_many`", |world, ids| total(world.lookup::<ById, &Health>().get_many(ids))),
        duel("a lookup made for each `get`", |world, ids| {
            ids.iter().map(|id| u64::from(world.lookup::<ById, &Health>().get(id).unwrap().0)).sum()
        }),
        points!("misses", n, ById, |i| Id(id(i)), id(i), !id(i), |key| Id(*key)),
        points!("sequential keys", n, ById, |i| Id(i as u64), i as u64, i as u64, |key| Id(*key)),
        points!("computed key", n, ByFlipped, |i| Id(id(i)), !id(i), !id(i), |key| Flipped(*key)),
        points!(
            "two parts",
            n,
            ByPair,
            |i| (Team(i as u8), Score(i as u32)),
            (i as u8, i as u32),
            (i as u8, i as u32),
            |key| (Team(key.0), Score(key.1))
        ),
        points!(
            "16-byte key",
            n,
            Wide,
            |i| Wide([id(i); 2]),
            Wide([id(i); 2]),
            Wide([id(i); 2]),
            |key| key
        ),
        points!(
            "24-byte key",
            n,
            Wider,
            |i| Wider([id(i); 3]),
            Wider([id(i); 3]),
            Wider([id(i); 3]),
            |key| key
        ),
        points!(
            "number and string",
            n,
            ByTeamAndLabel,
            |i| (Team(i as u8), Label(name(i))),
            (i as u8, name(i)),
            (i as u8, name(i)),
            |key| (Team(key.0), key.1.as_str())
        ),
        Duel::new(format!("first of a skewed key, {n} members"), "hecs+map", move || {
            fn skewed(i: usize) -> u32 {
                score(i) >> (score(i) % 32)
            }
            let ours = indexed(
                n,
                |i| Score(skewed(i)),
                skewed,
                |world, keys| {
                    let lookup = world.lookup::<Skewed, &Health>();
                    total(keys.iter().map(|&key| lookup.find(Score(key)).next()))
                },
            );
            let mut world = hecs::World::new();
            let mut map = HashMap::<_, Vec<_>>::new();
            (0..n).for_each(|i| {
                map.entry(skewed(i)).or_default().push(world.spawn((Health(i as u32),)))
            });
            let wanted: Vec<_> = picks(n).into_iter().map(skewed).collect();
            let theirs = step(world, move |world| {
                let view = world.view_mut::<&Health>();
                total(wanted.iter().map(|key| view.get(map[key][0])))
            });
            [ours, theirs]
        }),
    ]
}

/// `GetRandom` without a query, on both sides.
fn world_get(n: usize) -> Duel {
    Duel::new(format!("`world.get`, {n} entities"), "bevy `world.get`", move || {
        let mut world = one_thread();
        let all = world.spawn_batch((0..n as u32).map(Health));
        let wanted: Vec<_> = picks(n).into_iter().map(|i| all[i]).collect();
        let ours = step(world, move |world| {
            wanted.iter().map(|&e| u64::from(world.get::<Health>(e).unwrap().0)).sum()
        });
        let mut world = bevy_ecs::world::World::new();
        let all: Vec<_> = world.spawn_batch((0..n as u32).map(bevy::Health)).collect();
        let wanted: Vec<_> = picks(n).into_iter().map(|i| all[i]).collect();
        let theirs = step(world, move |world| {
            wanted.iter().map(|&e| u64::from(world.get::<bevy::Health>(e).unwrap().0)).sum()
        });
        [ours, theirs]
    })
}

/// `GetRandom` through `get_many`.
fn query_get_many(n: usize) -> Duel {
    Duel::new(format!("`Query::get_many`, {n} entities"), "sparsey `get`", move || {
        let mut world = one_thread();
        let all = world.spawn_batch((0..n as u32).map(Health));
        let wanted: Vec<_> = picks(n).into_iter().map(|i| all[i]).collect();
        let ours = step(world, move |world| {
            let healths = world.query::<&Health>();
            healths.get_many(&wanted).map(|health| u64::from(health.unwrap().0)).sum()
        });
        [ours, peers::sparsey::step(peers::Work::GetRandom(n)).unwrap()]
    })
}

pub fn wide() -> Vec<Duel> {
    let by_key = [3_000, 300_000].into_iter().flat_map(of_size);
    let by_entity = [10_000, 1_000_000].into_iter().flat_map(|n| [world_get(n), query_get_many(n)]);
    by_entity.chain(by_key).collect()
}
