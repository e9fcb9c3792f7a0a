//! Ready-made conditions for [`run_if`](crate::RunIf::run_if). Join them with
//! [`and`](Condition::and) and [`or`](Condition::or).
//!
//! ```
//! # use ecs::prelude::*;
//! use ecs::{Tick, when};
//!
//! #[derive(Resource, PartialEq)] enum Weather { Dry, Wet }
//! #[derive(Resource)] struct Pump;
//!
//! fn flood() {}
//!
//! let mut world = World::new();
//! world.init_resource::<Tick>();
//! let unprotected = when::equals(Weather::Wet).and(when::not(when::exists::<Pump>));
//! world.add_systems((Tick::advance, flood.run_if(when::every(60).and(unprotected))));
//! world.tick()?;
//! # Ok::<(), RunError>(())
//! ```

use crate::component::Resource;
use crate::param::{Res, Tick};
pub use crate::schedule::Combined;
use crate::schedule::Condition;

/// Holds while the world has the resource `R`. Write `exists::<R>`, without a call.
pub fn exists<R: Resource>(resource: Option<Res<R>>) -> bool {
    resource.is_some()
}

/// Holds where `condition` does not.
pub fn not<M>(condition: impl Condition<M>) -> Combined {
    condition.combined().negated()
}

/// Holds once for each [`Tick`] that is a multiple of `ticks`, zero included. So it does not hold again
/// while the clock stands still.
///
/// # Panics
/// If `ticks` is zero.
#[track_caller]
pub fn every(ticks: u64) -> Combined {
    assert!(ticks > 0, "`every` needs a period of one tick or more");
    (move |now: Res<Tick>| now.is_changed() && now.0.is_multiple_of(ticks)).combined()
}

/// Holds while the world has a resource that equals `value`.
pub fn equals<R: Resource + PartialEq + Send>(value: R) -> Combined {
    (move |resource: Option<Res<R>>| resource.is_some_and(|resource| *resource == value)).combined()
}
