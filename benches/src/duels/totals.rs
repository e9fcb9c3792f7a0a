//! The totals that an index keeps, against plain Rust that keeps them for the same world, without an index.

use super::{Duel, step};
use ecs::prelude::*;
use keyed::one_thread;
use peers::data::{id, picks};
use peers::{HashMap, Step};

const GRIDS: u32 = 100;
/// How many members the range has, in a world of at least that many.
const RANGE: usize = 10_000;

#[derive(Component)]
struct Grid(u32);

#[derive(Component)]
struct Watts<T>(T);

#[derive(Component)]
struct Level(u32);

#[index(key = Grid, sum = Watts<u32>)]
struct WholeLoad;

#[index(key = Grid, sum = Watts<f32>)]
struct FloatLoad;

#[index(key = Level, sorted, sum = Watts<u32>)]
struct ByLevel;

fn grid(member: usize) -> u32 {
    (id(member) >> 32) as u32 % GRIDS
}

/// Gives another thousandth of the members at each call.
struct Turns {
    all: Vec<Entity>,
    each: usize,
    next: usize,
}

impl Turns {
    fn new(members: &[Entity]) -> Self {
        let all = picks(members.len()).into_iter().map(|pick| members[pick]).collect();
        Self { all, each: members.len() / 1000, next: 0 }
    }

    fn next(&mut self) -> &[Entity] {
        self.next =
            if self.next + 2 * self.each > self.all.len() { 0 } else { self.next + self.each };
        &self.all[self.next..][..self.each]
    }
}

/// The duels for one type of amount, whose totals are `$total`s. The floats are whole, so that a plain sum agrees.
macro_rules! duels {
    ($name:ident, $index:ty, $amount:ty, $total:ty) => {
        fn $name(n: usize, size: &str) -> [Duel; 3] {
            const ONE: $amount = 1 as $amount;
            fn world(n: usize) -> (World, Turns) {
                let mut world = one_thread();
                let member = |member| (Grid(grid(member)), Watts((member % 1000) as $amount));
                let turns = Turns::new(world.spawn_batch((0..n).map(member)));
                (world, turns)
            }
            fn write(world: &World, turns: &mut Turns, writes_all: bool) {
                let mut rows = world.query::<&mut Watts<$amount>>();
                if writes_all {
                    return rows.for_each(|watts| watts.0 += ONE);
                }
                turns.next().iter().for_each(|&it| rows.get_mut(it).unwrap().0 += ONE);
            }
            fn read(total: impl Fn(u32) -> $total) -> u64 {
                (0..GRIDS)
                    .map(|grid| total(grid) as i64 as u64 ^ u64::from(grid))
                    .fold(0, u64::wrapping_add)
            }
            fn scan(world: &World, totals: &mut HashMap<u32, $total>) {
                totals.clear();
                world.query::<(&Grid, &Watts<$amount>)>().for_each(|(grid, watts)| {
                    *totals.entry(grid.0).or_default() += <$total>::from(watts.0);
                });
            }
            fn indexed(n: usize, writes_all: bool) -> Step {
                step(world(n), move |(world, turns)| {
                    write(world, turns, writes_all);
                    let load = world.lookup::<$index, Entity>();
                    read(|grid| load.total(Grid(grid)))
                })
            }
            fn scanned(n: usize, writes_all: bool) -> Step {
                let mut totals = HashMap::new();
                step(world(n), move |(world, turns)| {
                    write(world, turns, writes_all);
                    scan(world, &mut totals);
                    read(|grid| totals[&grid])
                })
            }
            fn by_hand(n: usize) -> Step {
                let (state, mut totals) = (world(n), HashMap::new());
                scan(&state.0, &mut totals);
                step(state, move |(world, turns)| {
                    let mut rows = world.query::<(&Grid, &mut Watts<$amount>)>();
                    for &it in turns.next() {
                        let (grid, watts) = rows.get_mut(it).unwrap();
                        watts.0 += ONE;
                        *totals.get_mut(&grid.0).unwrap() += <$total>::from(ONE);
                    }
                    read(|grid| totals[&grid])
                })
            }
            let name = |written| {
                format!(
                    "write {written} of {size} `{}`s, then read 100 totals",
                    stringify!($amount)
                )
            };
            [
                Duel::new(name("0.1%"), "a scan", move || [indexed(n, false), scanned(n, false)]),
                Duel::new(name("0.1%"), "kept by hand", move || [indexed(n, false), by_hand(n)]),
                Duel::new(name("all"), "a scan", move || [indexed(n, true), scanned(n, true)]),
            ]
        }
    };
}
duels!(of_integers, WholeLoad, u32, i64);
duels!(of_floats, FloatLoad, f32, f64);

fn range(start: u32) -> std::ops::Range<Level> {
    Level(start)..Level(start + RANGE as u32)
}

/// Each member has a level of its own. A step asks about 100 ranges.
fn ranges(n: usize, total: fn(&Lookup<ByLevel, &Watts<u32>>, u32) -> i64) -> Step {
    let mut world = one_thread();
    let level = |member| (member as u64 * 611_953 % n as u64) as u32;
    world.spawn_batch((0..n).map(|member| (Level(level(member)), Watts(member as u32 % 1000))));
    let mut starts = picks(n - RANGE).into_iter().cycle();
    step(world, move |world| {
        let lookup = world.lookup();
        starts.by_ref().take(100).map(|start| total(&lookup, start as u32) as u64).sum()
    })
}

pub fn features() -> Vec<Duel> {
    let mut duels = Vec::new();
    for (n, size) in [(3000, "3,000"), (1_000_000, "1M")] {
        duels.extend(of_integers(n, size).into_iter().chain(of_floats(n, size)));
    }
    for (n, size) in [(12_000, "12,000"), (1_000_000, "1M")] {
        duels.push(Duel::new(
            format!("100 totals of a range of 10,000 in {size}"),
            "summing its rows",
            move || {
                [
                    ranges(n, |lookup, start| lookup.total(range(start))),
                    ranges(n, |lookup, start| {
                        lookup.find(range(start)).map(|watts| i64::from(watts.0)).sum()
                    }),
                ]
            },
        ));
    }
    duels
}
