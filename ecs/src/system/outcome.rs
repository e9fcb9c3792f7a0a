//! What a system returns. A function's type cannot carry options, but its return type can, so
//! `#[system(..)]` turns `()` into a [`Done`] that names them.

use super::Needs;
use crate::index::RowOrder;
use crate::query::Filter;
use crate::rules::{Access, Effect, Mode, Purpose, Role};
use std::fmt;
use std::marker::PhantomData;

/// Nothing outside this crate can name it, or so implement its subtraits.
pub trait Sealed {}

/// What a system may return: `()`, or `Result<(), E>` where `E: Display`. It is sealed.
#[diagnostic::on_unimplemented(
    message = "a system cannot return `{Self}`",
    note = "return `()`, or `Result<(), E>` where `E` implements `Display`"
)]
pub trait Outcome: Sealed {
    #[doc(hidden)]
    type Options: RowOptions;
    /// The same, carrying the options `O`.
    #[doc(hidden)]
    type With<O>;

    #[doc(hidden)]
    fn with<O>(self) -> Self::With<O>;

    #[doc(hidden)]
    fn error(self) -> Option<String>;
}

/// What a finalizer, or a function with system options, returns in place of `()`.
pub struct Done<O>(PhantomData<fn() -> O>);

impl<O> fmt::Debug for Done<O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("()")
    }
}

/// `!`, which is what a closure that only panics returns. Stable Rust cannot name it otherwise.
type Never = <fn() -> ! as Returns>::Output;

pub trait Returns {
    type Output;
}

impl<T> Returns for fn() -> T {
    type Output = T;
}

macro_rules! successes {
    ($([$($generics:tt)*] $type:ty, $options:ty;)*) => {$(
        impl<$($generics)*> Sealed for $type {}

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Outcome for $type {
            type Options = $options;
            type With<New> = Done<New>;

            #[inline]
            fn with<New>(self) -> Done<New> {
                Done(PhantomData)
            }

            #[inline]
            fn error(self) -> Option<String> {
                None
            }
        }
    )*};
}
successes! {
    [] (), NoOptions;
    [] Never, NoOptions;
    [O: RowOptions] Done<O>, O;
}

impl<T, E> Sealed for Result<T, E> {}

#[diagnostic::do_not_recommend]
impl<T: Outcome, E: fmt::Display> Outcome for Result<T, E> {
    type Options = T::Options;
    type With<O> = Result<T::With<O>, E>;

    #[inline]
    fn with<O>(self) -> Self::With<O> {
        self.map(T::with)
    }

    #[inline]
    fn error(self) -> Option<String> {
        // The alternate form is where error libraries print their chain of causes.
        self.map_or_else(|error| Some(format!("{error:#}")), T::error)
    }
}

/// A filter, an order and a way to run.
pub struct Options<F, O, W>(PhantomData<(F, O, W)>);

/// Those of a function without the attribute.
pub struct NoOptions;

/// A public function returns these as an `impl RowOptions`, so that they can name private types.
#[allow(missing_docs)]
pub trait RowOptions: Sealed + 'static {
    type Filter: Filter;
    type Order: Order;
    type Way: Way;
    const ACCESS: Access;
}

impl Sealed for NoOptions {}
impl<F, O, W> Sealed for Options<F, O, W> {}

impl RowOptions for NoOptions {
    type Filter = ();
    type Order = Unordered;
    type Way = Serial;
    const ACCESS: Access = Access::NONE;
}

impl<F: Filter + 'static, O: Order, W: Way> RowOptions for Options<F, O, W> {
    type Filter = F;
    type Order = O;
    type Way = W;
    const ACCESS: Access = Access::All(&[Access::Effect(Effect::RowOption), F::ACCESS, O::ACCESS]);
}

/// The way to run that the outcome `R` carries.
pub type WayOf<R> = <<R as Outcome>::Options as RowOptions>::Way;

pub type OrderOf<R> = <<R as Outcome>::Options as RowOptions>::Order;

/// In which order a row system visits its rows.
pub trait Order: 'static {
    /// Its rows lie anywhere in their columns.
    const SCATTERED: bool;
    const ACCESS: Access;
    fn declare(needs: &mut Needs<'_>);
}

/// As a query would.
pub struct Unordered;
/// `order = I`.
pub struct InOrder<I>(I);

impl Order for Unordered {
    const SCATTERED: bool = false;
    const ACCESS: Access = Access::NONE;
    fn declare(_: &mut Needs<'_>) {}
}

impl<I: RowOrder> Order for InOrder<I> {
    const SCATTERED: bool = true;
    const ACCESS: Access =
        Access::All(&[I::FILTER, Access::All(&I::DECLARED.access(Mode::Read, Purpose::Order))]);

    fn declare(needs: &mut Needs<'_>) {
        needs.order::<I>();
    }
}

/// On one thread.
pub struct Serial;
/// `parallel`.
pub struct Parallel;

/// `#[initializer]`.
pub struct Initializing<const REPLACED: bool>;
/// `#[finalizer]`.
pub struct Finalizing<const REPLACED: bool>;

pub trait Way: 'static {
    const ROLE: Role;
    /// A hook's option `replaced`.
    const REPLACED: bool = false;
}

impl Way for Serial {
    const ROLE: Role = Role::System;
}

impl Way for Parallel {
    const ROLE: Role = Role::Parallel;
}

impl<const REPLACED: bool> Way for Initializing<REPLACED> {
    const ROLE: Role = Role::Initializer;
    const REPLACED: bool = REPLACED;
}

impl<const REPLACED: bool> Way for Finalizing<REPLACED> {
    const ROLE: Role = Role::Finalizer;
    const REPLACED: bool = REPLACED;
}

#[diagnostic::on_unimplemented(
    message = "a `#[finalizer]`, or a `parallel` system, is not an initializer",
    note = "write `#[initializer]` on the function"
)]
pub trait InitializerWay {}
#[diagnostic::do_not_recommend]
impl InitializerWay for Serial {}
#[diagnostic::do_not_recommend]
impl<const REPLACED: bool> InitializerWay for Initializing<REPLACED> {}

#[diagnostic::on_unimplemented(
    message = "an `#[initializer]` is not a finalizer",
    note = "give it to `add_initializer`, or write `#[finalizer]` in place of `#[initializer]`"
)]
pub trait FinalizerWay {}
#[diagnostic::do_not_recommend]
impl FinalizerWay for Serial {}
#[diagnostic::do_not_recommend]
impl FinalizerWay for Parallel {}
#[diagnostic::do_not_recommend]
impl<const REPLACED: bool> FinalizerWay for Finalizing<REPLACED> {}

/// A way that `run` and `tick` can run a function.
#[diagnostic::on_unimplemented(
    message = "a hook is not a system",
    label = "as a system, it would run on every entity, in every run",
    note = "give it to `add_finalizer` or `add_initializer`, or write `#[system]` on it instead"
)]
pub trait SystemWay: FinalizerWay {}
#[diagnostic::do_not_recommend]
impl SystemWay for Serial {}
#[diagnostic::do_not_recommend]
impl SystemWay for Parallel {}

/// A way to run that the function `F` allows.
pub trait WayFor<F> {
    /// A function of its own for each thread, if the rows are split.
    const COPY: Option<fn(&F) -> F>;
}

impl<F> WayFor<F> for Serial {
    const COPY: Option<fn(&F) -> F> = None;
}

impl<F, const REPLACED: bool> WayFor<F> for Initializing<REPLACED> {
    const COPY: Option<fn(&F) -> F> = None;
}

impl<F, const REPLACED: bool> WayFor<F> for Finalizing<REPLACED> {
    const COPY: Option<fn(&F) -> F> = None;
}

impl<F: Copy + Sync> WayFor<F> for Parallel {
    const COPY: Option<fn(&F) -> F> = Some(|function| *function);
}
