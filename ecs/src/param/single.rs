//! The parameter for a query that has one row.

use crate::query::{Filter, Row};
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

/// The only row `Q` that passes `F`, to which it dereferences.
///
/// With no row, or several, the system is skipped and the run has a
/// [`Failure::NotSingle`](crate::Failure::NotSingle). An `Option<Single<..>>` is `None` then.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Component)] struct Pos(f32);
/// #[derive(Component)] struct Player;
///
/// fn step(mut pos: Single<&mut Pos, With<Player>>) {
///     pos.0 += 1.0;
/// }
///
/// let mut world = World::new();
/// assert!(world.run(step).is_err());
/// world.spawn((Pos(0.0), Player));
/// world.run(step)?;
/// # Ok::<(), RunError>(())
/// ```
pub struct Single<'w, Q: Row, F: Filter = ()>(
    pub(super) Q::Item<'w>,
    pub(super) PhantomData<fn() -> F>,
);

impl<'w, Q: Row, F: Filter> Single<'w, Q, F> {
    /// The row itself, as for taking a tuple apart.
    pub fn into_inner(self) -> Q::Item<'w> {
        self.0
    }
}

impl<'w, Q: Row, F: Filter> Deref for Single<'w, Q, F> {
    type Target = Q::Item<'w>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<Q: Row, F: Filter> DerefMut for Single<'_, Q, F> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl<'w, Q: Row<Item<'w>: std::fmt::Debug>, F: Filter> std::fmt::Debug for Single<'w, Q, F> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Single").field(&self.0).finish()
    }
}
