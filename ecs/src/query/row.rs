//! Rows: what a query yields, and how each kind is fetched from its columns.
#![allow(unsafe_code, reason = "turns column pointers into references")]

use super::{Columns, PlanBuilder};
use crate::component::{AnyComponent, Component};
use crate::entity::Entity;
use crate::rules::{Access, Mode, Purpose};
use crate::support::{for_each_tuple, prefetch};
use std::marker::PhantomData;
use std::ops::Range;
use std::slice;

/// What a query yields for each entity: [`Entity`], `&T`, `&mut T`, `Option<Q>`, [`Has<T>`], a
/// tuple of these, or a struct that derives [`Row`](derive@crate::Row).
///
/// For columns that are chosen at run time, see [`PlanBuilder`].
///
/// # Safety
/// The other methods take exactly the terms that `plan` asked for, in that order, with those types
/// and in no stronger mode. `ReadOnly` takes the same terms, and `ACCESS` tells of each value.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not something that a query can yield",
    note = "use `Entity`, `&T` or `&mut T` of a component, `Option<..>`, `Has<T>`, a tuple of \
            these or a `#[derive(Row)]` struct",
    note = "`With`, `Without` and `Changed` go in the query's second type argument",
    note = "a resource is not a component: use `Res` or `world.resource()`. `Parent` is read-only"
)]
pub unsafe trait Row {
    /// The row, borrowing its holder for `'a`.
    type Item<'a>;
    /// The same with `&` for every `&mut`: what calls on `&self` yield.
    type ReadOnly: ReadOnlyRow;

    /// One archetype's column pointers.
    #[doc(hidden)]
    type Cursor: Copy;
    #[doc(hidden)]
    const ACCESS: Access;
    #[doc(hidden)]
    const TERMS: usize;

    #[doc(hidden)]
    fn plan(builder: &mut PlanBuilder<'_>);

    /// Whether the archetype has the columns that `enter` needs.
    ///
    /// # Safety
    /// `columns` is at this row's terms.
    #[doc(hidden)]
    unsafe fn is_in(columns: &mut Columns<'_>) -> bool;

    /// # Safety
    /// `columns` is at this row's terms, and `is_in` holds.
    #[doc(hidden)]
    unsafe fn enter(columns: &mut Columns<'_>) -> Self::Cursor;

    /// # Safety
    /// The row is live and claimed for `'a`, and if it is written, is not handed out twice.
    #[doc(hidden)]
    unsafe fn item<'a>(cursor: Self::Cursor, row: usize) -> Self::Item<'a>;

    /// Starts to load what `item` would reach.
    #[doc(hidden)]
    #[inline(always)]
    fn prefetch(_: Self::Cursor, _row: usize) {}
}

/// A [`Row`] without `&mut`.
///
/// # Safety
/// It writes nothing.
pub unsafe trait ReadOnlyRow: Row<ReadOnly = Self> {}

/// A [`Row`] that [`Query::chunks_mut`](super::Query::chunks_mut) can yield as slices.
///
/// # Safety
/// The slices reach what the rows would.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be yielded as slices",
    note = "query a tuple instead of a `#[derive(Row)]` struct"
)]
pub unsafe trait SliceRow: Row {
    /// A slice for each `&T`, `&mut T` and `Entity`, and a `bool` for each `Has`.
    type Slices<'a>;

    /// # Safety
    /// As for `item`, for each of the rows.
    #[doc(hidden)]
    unsafe fn slices<'a>(cursor: Self::Cursor, rows: Range<usize>) -> Self::Slices<'a>;
}

/// Whether the entity has a `T`, as a `bool`. It claims nothing.
///
/// As a field of a derived row it keeps its type, and dereferences to the `bool`.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Component)] struct Shielded;
///
/// let mut world = World::new();
/// let knight = world.spawn(Shielded);
/// world.spawn(());
/// for (entity, is_shielded) in &world.query::<(Entity, Has<Shielded>)>() {
///     assert_eq!(is_shielded, entity == knight);
/// }
/// ```
pub struct Has<T>(bool, PhantomData<fn() -> T>);

impl<T> From<bool> for Has<T> {
    fn from(has: bool) -> Self {
        Self(has, PhantomData)
    }
}

impl<T> std::ops::Deref for Has<T> {
    type Target = bool;

    fn deref(&self) -> &bool {
        &self.0
    }
}

impl<T> std::fmt::Debug for Has<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

macro_rules! reference {
    ([$($bounds:tt)*] $($mut:ident)?, $pointer:ty, $mode:ident, $take:ident, $slice:ident) => {
        // SAFETY: one term, of `T`, in the mode in which it is handed out.
        unsafe impl<'q, T: $($bounds)*> Row for &'q $($mut)? T {
            type Item<'a> = &'a $($mut)? T;
            type ReadOnly = &'q T;
            type Cursor = $pointer;
            const ACCESS: Access = Access::Value(Access::label::<T>(), Mode::$mode, Purpose::Row);
            const TERMS: usize = 1;

            fn plan(builder: &mut PlanBuilder<'_>) {
                builder.column(builder.component::<T>(), Some(Mode::$mode));
            }

            #[inline(always)]
            unsafe fn is_in(columns: &mut Columns<'_>) -> bool {
                // SAFETY: the next term is this one.
                unsafe { columns.has::<T>() }
            }

            #[inline(always)]
            unsafe fn enter(columns: &mut Columns<'_>) -> $pointer {
                // SAFETY: the next term is this one, and the archetype has it.
                unsafe { columns.$take() }
            }

            #[inline(always)]
            unsafe fn item<'a>(cursor: $pointer, row: usize) -> &'a $($mut)? T {
                // SAFETY: the caller's promise. In a sparse column, row 0 may lie outside the page.
                // The hint spares a test of each `Option` of a row.
                unsafe {
                    let value = cursor.wrapping_add(row);
                    std::hint::assert_unchecked(!value.is_null());
                    &$($mut)? *value
                }
            }

            #[inline(always)]
            fn prefetch(cursor: $pointer, row: usize) {
                prefetch(cursor.wrapping_add(row));
            }
        }

        // SAFETY: the same column.
        unsafe impl<T: $($bounds)*> SliceRow for &$($mut)? T {
            type Slices<'a> = &'a $($mut)? [T];

            #[inline]
            unsafe fn slices<'a>(cursor: $pointer, rows: Range<usize>) -> Self::Slices<'a> {
                // SAFETY: the caller's promise.
                unsafe { slice::$slice(cursor.wrapping_add(rows.start), rows.len()) }
            }
        }
    };
}
reference!([AnyComponent], *const T, Read, read, from_raw_parts);
reference!([Component] mut, *mut T, Write, write, from_raw_parts_mut);

// SAFETY: it only reads.
unsafe impl<T: AnyComponent> ReadOnlyRow for &T {}

// SAFETY: it has no terms.
unsafe impl Row for Entity {
    type Item<'a> = Self;
    type ReadOnly = Self;
    type Cursor = *const Self;
    const ACCESS: Access = Access::NONE;
    const TERMS: usize = 0;

    fn plan(_: &mut PlanBuilder<'_>) {}

    #[inline(always)]
    unsafe fn is_in(_: &mut Columns<'_>) -> bool {
        true
    }

    #[inline(always)]
    unsafe fn enter(columns: &mut Columns<'_>) -> *const Self {
        columns.entities()
    }

    #[inline(always)]
    unsafe fn item<'a>(cursor: *const Self, row: usize) -> Self::Item<'a> {
        // SAFETY: the row is live.
        unsafe { *cursor.add(row) }
    }
}

// SAFETY: it only reads.
unsafe impl ReadOnlyRow for Entity {}

// SAFETY: the same list.
unsafe impl SliceRow for Entity {
    type Slices<'a> = &'a [Self];

    #[inline]
    unsafe fn slices<'a>(cursor: *const Self, rows: Range<usize>) -> &'a [Self] {
        // SAFETY: the rows are live.
        unsafe { slice::from_raw_parts(cursor.add(rows.start), rows.len()) }
    }
}

// SAFETY: one term, whose values it never reaches.
unsafe impl<T: AnyComponent> Row for Has<T> {
    type Item<'a> = bool;
    type ReadOnly = Self;
    type Cursor = bool;
    const ACCESS: Access = Access::NONE;
    const TERMS: usize = 1;

    fn plan(builder: &mut PlanBuilder<'_>) {
        builder.column(builder.component::<T>(), None);
    }

    #[inline(always)]
    unsafe fn is_in(columns: &mut Columns<'_>) -> bool {
        columns.skip(1);
        true
    }

    #[inline(always)]
    unsafe fn enter(columns: &mut Columns<'_>) -> bool {
        // SAFETY: the next term is this one.
        unsafe { columns.has::<T>() }
    }

    #[inline(always)]
    unsafe fn item<'a>(has: bool, _: usize) -> Self::Item<'a> {
        has
    }
}

// SAFETY: it reaches no value.
unsafe impl<T: AnyComponent> ReadOnlyRow for Has<T> {}

// SAFETY: it reaches no value.
unsafe impl<T: AnyComponent> SliceRow for Has<T> {
    type Slices<'a> = bool;

    #[inline]
    unsafe fn slices<'a>(has: bool, _: Range<usize>) -> Self::Slices<'a> {
        has
    }
}

// Unless these methods are always inlined, a loop over an optional part loses its vectors, and takes
// four to six times as long.
// SAFETY: `Q`'s terms, entered only where they are present.
unsafe impl<Q: Row> Row for Option<Q> {
    type Item<'a> = Option<Q::Item<'a>>;
    type ReadOnly = Option<Q::ReadOnly>;
    type Cursor = Option<Q::Cursor>;
    const ACCESS: Access = Access::Optional(&Q::ACCESS);
    const TERMS: usize = Q::TERMS;

    fn plan(builder: &mut PlanBuilder<'_>) {
        builder.optionally(Q::plan);
    }

    #[inline(always)]
    unsafe fn is_in(columns: &mut Columns<'_>) -> bool {
        columns.skip(Q::TERMS);
        true
    }

    #[inline(always)]
    unsafe fn enter(columns: &mut Columns<'_>) -> Self::Cursor {
        let mut own = columns.clone();
        columns.skip(Q::TERMS);
        // SAFETY: `own` is at `Q`'s terms, and is entered only if they are there.
        unsafe { if Q::is_in(&mut own.clone()) { Some(Q::enter(&mut own)) } else { None } }
    }

    #[inline(always)]
    unsafe fn item<'a>(cursor: Self::Cursor, row: usize) -> Self::Item<'a> {
        // SAFETY: the caller's promise.
        Some(unsafe { Q::item(cursor?, row) })
    }

    #[inline(always)]
    fn prefetch(cursor: Self::Cursor, row: usize) {
        cursor.into_iter().for_each(|cursor| Q::prefetch(cursor, row));
    }
}

// SAFETY: `Q` only reads.
unsafe impl<Q: ReadOnlyRow> ReadOnlyRow for Option<Q> {}

// SAFETY: `Q`'s slices.
unsafe impl<Q: SliceRow> SliceRow for Option<Q> {
    type Slices<'a> = Option<Q::Slices<'a>>;

    #[inline]
    unsafe fn slices<'a>(cursor: Self::Cursor, rows: Range<usize>) -> Self::Slices<'a> {
        // SAFETY: the caller's promise.
        Some(unsafe { Q::slices(cursor?, rows) })
    }
}

macro_rules! tuple {
    ($($name:ident $position:tt)*) => {
        // SAFETY: each element takes its own terms, in order.
        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        unsafe impl<$($name: Row),*> Row for ($($name,)*) {
            type Item<'a> = ($($name::Item<'a>,)*);
            type ReadOnly = ($($name::ReadOnly,)*);
            type Cursor = ($($name::Cursor,)*);
            const ACCESS: Access = Access::All(&[$($name::ACCESS),*]);
            const TERMS: usize = 0 $(+ $name::TERMS)*;

            fn plan(builder: &mut PlanBuilder<'_>) {
                $($name::plan(builder);)*
            }

            #[inline(always)]
            unsafe fn is_in(columns: &mut Columns<'_>) -> bool {
                // SAFETY: the caller's promise.
                unsafe { true $(& $name::is_in(columns))* }
            }

            #[inline(always)]
            unsafe fn enter(columns: &mut Columns<'_>) -> Self::Cursor {
                // SAFETY: the caller's promise.
                unsafe { ($($name::enter(columns),)*) }
            }

            #[inline(always)]
            unsafe fn item<'a>(cursor: Self::Cursor, row: usize) -> Self::Item<'a> {
                // SAFETY: the caller's promise. The plan has checked that the elements do not
                // alias.
                unsafe { ($($name::item(cursor.$position, row),)*) }
            }

            #[inline(always)]
            fn prefetch(cursor: Self::Cursor, row: usize) {
                $($name::prefetch(cursor.$position, row);)*
            }
        }

        // SAFETY: no element writes.
        unsafe impl<$($name: ReadOnlyRow),*> ReadOnlyRow for ($($name,)*) {}

        // SAFETY: the elements' slices.
        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        unsafe impl<$($name: SliceRow),*> SliceRow for ($($name,)*) {
            type Slices<'a> = ($($name::Slices<'a>,)*);

            #[inline]
            unsafe fn slices<'a>(cursor: Self::Cursor, rows: Range<usize>) -> Self::Slices<'a> {
                // SAFETY: as for `item`.
                unsafe { ($($name::slices(cursor.$position, rows.clone()),)*) }
            }
        }
    };
}
for_each_tuple!(tuple);
