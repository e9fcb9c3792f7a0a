//! Filters: which entities a query visits.

use super::PlanBuilder;
use super::changes::Passing;
use super::last_values::Clones;
use crate::component::{AnyComponent, Skipped};
use crate::rules::{Access, Mode, Purpose};
use crate::storage::RowFilter;
use crate::support::for_each_tuple;
use std::marker::PhantomData;

/// Which entities a query visits: [`With`], [`Without`], [`Allow`], [`Or`], a change filter, or a tuple of
/// filters that must all hold.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a filter",
    note = "use `With<T>`, `Without<T>`, `Or<(..)>`, `Added<T>`, `Changed<T>`, `Touched<T>` or a tuple of these",
    note = "what the query yields goes in its first type argument, as a tuple if there are several"
)]
pub trait Filter: sealed::Sealed {
    #[doc(hidden)]
    const ACCESS: Access;

    #[doc(hidden)]
    fn filter(builder: &mut PlanBuilder<'_>) -> RowFilter;
}

/// A [`Filter`] that needs no last run, and so works outside systems.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a filter that works outside a system",
    note = "use `With<T>`, `Without<T>`, `Or<(..)>` or a tuple of these",
    note = "`Added`, `Changed` and `Touched` are relative to a system's last run: use `world.run(..)`"
)]
pub trait PlainFilter: Filter {}

mod sealed {
    pub trait Sealed {}
}

macro_rules! filter {
    ($(#[$doc:meta])* $name:ident [$($bounds:tt)*], $access:expr, |$builder:ident| $filter:expr) => {
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $name<T>(PhantomData<fn() -> T>);

        impl<T> sealed::Sealed for $name<T> {}

        impl<T: AnyComponent $($bounds)*> Filter for $name<T> {
            const ACCESS: Access = $access;

            fn filter($builder: &mut PlanBuilder<'_>) -> RowFilter {
                $filter
            }
        }
    };
}

filter! {
    /// Entities that have a `T`. It claims nothing.
    With [], Access::With(Access::label::<T>()), |builder| RowFilter::With(builder.component::<T>())
}
filter! {
    /// Entities that have no `T`. It claims nothing.
    Without [], Access::Without(Access::label::<T>()), |builder| RowFilter::Without(builder.component::<T>())
}
filter! {
    /// Entities with or without the tag `T`, which is [`Disabled`](crate::Disabled) or
    /// [`Transient`](crate::Transient). A query that does not name the tag skips those that have it.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component)] struct Age(u32);
    ///
    /// let mut world = World::new();
    /// world.spawn(Age(1));
    /// world.spawn((Age(2), Disabled));
    /// assert_eq!(world.query_filtered::<&Age, Allow<Disabled>>().len(), 2);
    /// ```
    Allow [+ Skipped], Access::NONE, |builder| RowFilter::Allow(builder.component::<T>())
}
filter! {
    /// Entities that gained a `T` since the system last ran.
    Added [], With::<T>::ACCESS, |builder| builder.change_filter::<T>(Passing::Added)
}
filter! {
    /// Entities that gained a `T` since the system last ran, or whose `T` was handed out mutably.
    /// The system's own writes do not count.
    Touched [], With::<T>::ACCESS, |builder| builder.change_filter::<T>(Passing::Touched)
}
filter! {
    /// Entities that gained a `T` since the system last ran, or whose `T` now differs. The system's
    /// own writes do not count.
    ///
    /// It claims a read, keeps a clone of every `T`, and compares those that were handed out
    /// mutably.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component, Clone, PartialEq)] struct Health(u32);
    ///
    /// let mut world = World::new();
    /// let (ada, _bob) = (world.spawn(Health(5)), world.spawn(Health(5)));
    /// for expected in [2, 1, 0] {
    ///     world.run(move |bars: Query<&Health, Changed<Health>>| assert_eq!(bars.len(), expected))?;
    ///     world.get_mut::<Health>(ada).unwrap().0 = 4;
    /// }
    /// # Ok::<(), RunError>(())
    /// ```
    Changed [+ Clone + PartialEq],
    Access::Value(Access::label::<T>(), Mode::Read, Purpose::Comparison),
    |builder| builder.change_filter::<T>(Passing::Changed(Box::<Clones<T>>::default()))
}

impl<T: AnyComponent> PlainFilter for With<T> {}
impl<T: AnyComponent> PlainFilter for Without<T> {}
impl<T: Skipped> PlainFilter for Allow<T> {}

/// Entities that pass at least one filter of the tuple.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Component)] struct Burning;
/// #[derive(Component)] struct Poisoned;
///
/// let mut world = World::new();
/// world.spawn(Burning);
/// world.spawn(Poisoned);
/// world.spawn(());
/// assert_eq!(world.query_filtered::<Entity, Or<(With<Burning>, With<Poisoned>)>>().len(), 2);
/// ```
#[derive(Debug)]
pub struct Or<Filters>(PhantomData<fn() -> Filters>);

impl<Filters> sealed::Sealed for Or<Filters> {}

macro_rules! tuple {
    ($($name:ident $position:tt)*) => {
        impl<$($name),*> sealed::Sealed for ($($name,)*) {}
        tuple!(@ All, ($($name,)*), $($name)*);
        tuple!(@ Any, Or<($($name,)*)>, $($name)*);
    };
    (@ $join:ident, $type:ty, $($name:ident)*) => {
        impl<$($name: Filter),*> Filter for $type {
            const ACCESS: Access = Access::$join(&[$($name::ACCESS),*]);

            #[allow(unused_variables)]
            fn filter(builder: &mut PlanBuilder<'_>) -> RowFilter {
                RowFilter::$join(vec![$($name::filter(builder)),*])
            }
        }

        impl<$($name: PlainFilter),*> PlainFilter for $type {}
    };
}
for_each_tuple!(tuple);
