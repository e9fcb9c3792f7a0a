//! No expansion raises a lint, needs the prelude, or minds the user's names.

#![no_implicit_prelude]
#![forbid(unsafe_code)]
#![deny(warnings, missing_docs, unused, rust_2018_idioms, unreachable_pub)]
#![deny(missing_debug_implementations, trivial_casts, trivial_numeric_casts, unused_lifetimes)]
#![deny(unused_qualifications, unused_results)]

use ::core::assert;
use ::ecs::prelude::*;

#[allow(dead_code, non_camel_case_types, non_upper_case_globals, unused_macros)]
mod shadows {
    pub(crate) struct Vec;
    pub(crate) struct Option;
    pub(crate) struct Result;
    pub(crate) struct Some;
    pub(crate) struct None;
    pub(crate) struct usize;
    pub(crate) struct bool;
    pub(crate) trait Copy {}
    pub(crate) trait Send {}
    pub(crate) mod ecs {}
    pub(crate) mod core {}
    pub(crate) mod std {}
}
#[allow(unused_imports)]
use shadows::*;

/// A key value.
#[derive(Debug, Key)]
pub enum Rank {
    /// Last.
    Low = 5,
    /// First.
    High = -1,
}

/// A component.
#[derive(Debug, Component)]
pub struct Unit {
    rank: Rank,
    #[key(with = parity)]
    number: u8,
}

fn parity(number: &u8) -> u8 {
    *number % 2
}

#[derive(Debug, Component)]
#[repr(C, packed)]
struct Secret(u8, u64);

#[derive(Component)]
struct Hidden;

/// A resource.
#[derive(Debug, Resource)]
pub struct Count(u8);

/// A public bundle of private components.
#[derive(Debug, Bundle)]
pub struct Spy(Unit, Secret);

/// A public row of private components.
#[derive(Debug, Row)]
pub struct Agent<'a> {
    /// Public.
    pub unit: &'a mut Unit,
    secret: &'a Secret,
}

#[derive(Row)]
struct Seen<'a>(Entity, &'a Unit);

/// A public parameter of private components.
#[derive(Debug, Param)]
pub struct Agents<'w> {
    secrets: Query<'w, &'static Secret>,
}

/// A public index of private components.
#[derive(Debug)]
#[index(key = (desc(Unit), Secret), sorted, not = Hidden)]
pub struct ByRank;

#[index]
struct Everything;

/// A system with options.
#[system(order = ByRank, with = Unit)]
pub fn promote(unit: &mut Unit, agents: Agents<'_>) {
    assert!(!agents.secrets.is_empty());
    unit.rank = Rank::High;
}

#[system]
fn inspect(agents: Query<'_, Agent<'_>>, all: Lookup<'_, Everything>) {
    for agent in &agents {
        assert!(agent.unit.number == agent.secret.0);
    }
    assert!(!all.is_empty());
}

#[finalizer(not = Hidden)]
fn count(_: &Unit, mut count: ResMut<'_, Count>) {
    count.0 += 1;
}

fn main() {
    let mut world = World::new();
    let _ = world.insert_resource(Count(0));
    world.add_finalizer(count);
    let _ = world.spawn(Spy(Unit { rank: Rank::Low, number: 1 }, Secret(1, 2)));
    world.run((promote, inspect)).unwrap();
    world.query::<Seen<'_>>().for_each(|Seen(entity, _)| assert!(world.contains(entity)));
}
