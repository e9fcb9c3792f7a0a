//! The totals that an index keeps, against plain Rust that has the members in a `Vec`.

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

/// Gives another thousandth of `n` members at each call.
struct Turns<T> {
    all: Vec<T>,
    each: usize,
    next: usize,
}

impl<T> Turns<T> {
    fn new(n: usize, member: impl Fn(usize) -> T) -> Self {
        Self { all: picks(n).into_iter().map(member).collect(), each: n / 1000, next: 0 }
    }

    fn next(&mut self) -> &[T] {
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
            fn members(n: usize) -> impl Iterator<Item = (u32, $amount)> {
                (0..n).map(|member| (grid(member), (member % 1000) as $amount))
            }
            fn read(total: impl Fn(u32) -> $total) -> u64 {
                (0..GRIDS)
                    .map(|grid| total(grid) as i64 as u64 ^ u64::from(grid))
                    .fold(0, u64::wrapping_add)
            }
            fn scan(members: &[(u32, $amount)], totals: &mut HashMap<u32, $total>) {
                totals.clear();
                for &(grid, watts) in members {
                    *totals.entry(grid).or_default() += <$total>::from(watts);
                }
            }
            fn indexed(n: usize, writes_all: bool) -> Step {
                let mut world = one_thread();
                let all =
                    world.spawn_batch(members(n).map(|(grid, watts)| (Grid(grid), Watts(watts))));
                let mut turns = Turns::new(n, |member| all[member]);
                step(world, move |world| {
                    let mut rows = world.query::<&mut Watts<$amount>>();
                    match writes_all {
                        true => rows.for_each(|watts| watts.0 += ONE),
                        false => {
                            turns.next().iter().for_each(|&it| rows.get_mut(it).unwrap().0 += ONE)
                        }
                    }
                    drop(rows);
                    let load = world.lookup::<$index, Entity>();
                    read(|grid| load.total(Grid(grid)))
                })
            }
            fn scanned(n: usize, writes_all: bool) -> Step {
                let (mut turns, mut totals) = (Turns::new(n, |member| member), HashMap::new());
                step(Vec::from_iter(members(n)), move |members| {
                    match writes_all {
                        true => members.iter_mut().for_each(|member| member.1 += ONE),
                        false => turns.next().iter().for_each(|&it| members[it].1 += ONE),
                    }
                    scan(members, &mut totals);
                    read(|grid| totals[&grid])
                })
            }
            fn by_hand(n: usize) -> Step {
                let (mut turns, mut totals) = (Turns::new(n, |member| member), HashMap::new());
                let members = Vec::from_iter(members(n));
                scan(&members, &mut totals);
                step(members, move |members| {
                    for &it in turns.next() {
                        members[it].1 += ONE;
                        *totals.get_mut(&members[it].0).unwrap() += <$total>::from(ONE);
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
