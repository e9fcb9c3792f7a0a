//! The model's components. Each value stands for a number, and values order as their numbers do,
//! so the naive model needs only the numbers.

use super::super::{in_all, in_some};
use ecs::dynamic::Value;
use ecs::prelude::*;
use serde::{Deserialize, Serialize};
use std::fmt::Debug;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Team,
    Score,
    Id,
    Name,
    Heat,
    Cargo,
    Alive,
    Dead,
    Global,
    /// The dynamic component.
    Mana,
}

impl Kind {
    pub const COUNT: usize = Self::Mana as usize + 1;
    pub const ALL: [Self; Self::COUNT] = {
        use Kind::*;
        [Team, Score, Id, Name, Heat, Cargo, Alive, Dead, Global, Mana]
    };

    /// How many values it has.
    pub fn values(self) -> i64 {
        match self {
            Self::Alive | Self::Dead | Self::Global => 1,
            Self::Team => 4,
            Self::Name | Self::Cargo => 81,
            Self::Score | Self::Heat | Self::Mana => 200,
            Self::Id => 3000,
        }
    }
}

pub trait Field: Component + Clone + PartialEq + Debug + Send + Sync {
    const KIND: Kind;
    fn of(number: i64) -> Self;
}

in_all! {
    #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[component(save, clone)]
    pub struct Team(u8);
}

in_some! {
    #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[component(save, clone)]
    #[index(sorted)]
    pub struct Score(i32);
}

in_all! {
    #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[component(save, clone)]
    #[index(unique)]
    pub struct Id(u64);
}

in_some! {
    #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[component(save, clone)]
    #[index]
    pub struct Name(String);
}

in_all! {
    #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[component(save, clone)]
    #[repr(align(64))]
    pub struct Heat(f64);
}

in_all! {
    #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[component(save, clone)]
    pub struct Alive;
}

in_some! {
    #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[component(save, clone)]
    #[repr(align(128))]
    pub struct Dead;
}

in_some! {
    /// Owns memory, and counts its instances.
    #[derive(Component, Debug, PartialEq, Serialize, Deserialize)]
    #[component(save, clone)]
    #[serde(from = "Box<i64>")]
    #[serde(into = "Box<i64>")]
    pub struct Cargo(Box<i64>);
}

static CARGOES: AtomicUsize = AtomicUsize::new(0);

impl Cargo {
    pub fn instances() -> usize {
        CARGOES.load(Relaxed)
    }
}

impl From<Box<i64>> for Cargo {
    fn from(number: Box<i64>) -> Self {
        CARGOES.fetch_add(1, Relaxed);
        Self(number)
    }
}

impl From<Cargo> for Box<i64> {
    fn from(cargo: Cargo) -> Self {
        cargo.0.clone()
    }
}

impl Clone for Cargo {
    fn clone(&self) -> Self {
        self.0.clone().into()
    }
}

impl Drop for Cargo {
    fn drop(&mut self) {
        CARGOES.fetch_sub(1, Relaxed);
    }
}

/// Names that are short and long, hold NULs, and are prefixes of one another.
fn name(number: i64) -> String {
    const STEMS: [&str; 9] =
        ["", "a", "ab", "b", "b, longer than a register or two", "c", "z", "é", "\u{10ffff}"];
    STEMS[number as usize / 9].to_owned() + &"\0".repeat(number as usize % 9)
}

macro_rules! fields {
    ($($type:ident: |$number:pat_param| $value:expr;)*) => {$(
        impl Field for $type {
            const KIND: Kind = Kind::$type;

            fn of($number: i64) -> Self {
                $value
            }
        }
    )*};
}
fields! {
    Team: |number| Self(number as u8 * 85);
    Score: |number| Self((number as i32 - 100) * 1000);
    Id: |number| Self(number as u64 * (u64::MAX / 3000));
    Name: |number| Self(name(number));
    Heat: |number| Self((number - 100) as f64 / 8.0);
    Cargo: |number| Box::new(number).into();
    Alive: |_| Self;
    Dead: |_| Self;
    Global: |_| Self;
}

pub fn mana(number: i64) -> Value {
    Value::I64(number - 100)
}

/// A computed key part: the tens of a score's number.
#[derive(Key)]
pub struct Band(pub i64);

impl From<&Score> for Band {
    fn from(score: &Score) -> Self {
        Self((i64::from(score.0) / 1000 + 100) / 10)
    }
}

#[derive(Resource, Clone, Serialize, Deserialize)]
#[resource(save, clone)]
pub struct Clock(pub u32);

/// An array of a generic function's instances, one for each [`Field`].
macro_rules! for_each_field {
    ($function:ident) => {{
        use super::fields::*;
        [
            $function::<Team>,
            $function::<Score>,
            $function::<Id>,
            $function::<Name>,
            $function::<Heat>,
            $function::<Cargo>,
            $function::<Alive>,
            $function::<Dead>,
            $function::<Global>,
        ]
    }};
}
pub(super) use for_each_field;
