//! The game's clock.

use super::ResMut;
use crate::key::{Facts, Key, Schema, Sink};

/// The game's clock: a resource that counts steps, and a key value for timers. Snapshots and files
/// hold it.
///
/// Insert it, and put [`Tick::advance`] where time should pass. A timer is a component that holds
/// the `Tick` at which it ends. With `due`, a system visits only the timers whose time has come.
///
/// ```
/// # use ecs::prelude::*;
/// use ecs::Tick;
///
/// #[derive(Component)] #[index(sorted)] struct Fuse(Tick);
///
/// #[system(due = Fuse)]
/// fn explode(bomb: Entity, mut commands: Commands) {
///     commands.despawn(bomb);
/// }
///
/// let mut world = World::new();
/// world.init_resource::<Tick>();
/// world.add_systems((Tick::advance, explode));
/// world.spawn_batch([Fuse(Tick(1)), Fuse(Tick(300))]);
/// world.tick()?;
/// assert_eq!(world.len(), 1);
/// # Ok::<(), RunError>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, crate::Resource)]
#[resource(crate = crate, clone, name = "ecs::Tick")]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
#[cfg_attr(feature = "serde", resource(save))]
pub struct Tick(pub u64);

impl Tick {
    /// The system that moves the clock on by one. While it is skipped, time stands still.
    pub fn advance(mut now: ResMut<Self>) {
        *now = *now + 1;
    }
}

/// So many ticks later. It stops at `u64::MAX`, which can therefore stand for "never".
impl std::ops::Add<u64> for Tick {
    type Output = Self;

    #[inline]
    fn add(self, ticks: u64) -> Self {
        Self(self.0.saturating_add(ticks))
    }
}

impl Key for Tick {
    const FACTS: Facts = Facts { starts_with_tick: true, ..u64::FACTS };

    fn schema() -> Schema {
        u64::schema()
    }

    #[inline]
    fn encode<S: Sink>(&self, sink: &mut S) {
        self.0.encode(sink);
    }
}
