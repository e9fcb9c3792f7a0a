//! The options of `#[system(..)]` and of the hooks' attributes, as types.

use super::outcome::{Outcome, Sealed};
use crate::index::{Blueprint, Index, RowOrder};
use crate::param::Needs;
use crate::query::Filter;
use crate::rules::{Access, Effect, Mode, Purpose, Role};
use std::marker::PhantomData;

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
/// `due = I`.
pub struct Due<I>(I);

impl Order for Unordered {
    const SCATTERED: bool = false;
    const ACCESS: Access = Access::NONE;
    fn declare(_: &mut Needs<'_>) {}
}

impl<I: RowOrder> Order for InOrder<I> {
    const SCATTERED: bool = true;
    const ACCESS: Access = Due::<I>::KEYS;

    fn declare(needs: &mut Needs<'_>) {
        needs.order(Blueprint::of::<I>(), false);
    }
}

impl<I: Index> Due<I> {
    const KEYS: Access =
        Access::All(&[I::FILTER, Access::All(&I::DECLARED.access(Mode::Read, Purpose::Order))]);
}

impl<I: Index> Order for Due<I> {
    const SCATTERED: bool = true;
    const ACCESS: Access = Self::KEYS;

    fn declare(needs: &mut Needs<'_>) {
        if let Some(refusal) = const { I::DECLARED.refusal_of_due() } {
            panic!("{refusal}");
        }
        needs.order(Blueprint::of::<I>(), true);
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

/// `#[observer]`. `FILTERED` is whether it has `with` or `not`.
pub struct Observing<const FILTERED: bool>;

pub trait Way: 'static {
    const ROLE: Role;
    /// A hook's option `replaced`.
    const REPLACED: bool = false;
    /// Whether an observer's options ask for a target.
    const FILTERED: bool = false;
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

impl<const FILTERED: bool> Way for Observing<FILTERED> {
    const ROLE: Role = Role::Observer;
    const FILTERED: bool = FILTERED;
}

#[diagnostic::on_unimplemented(
    message = "a hook, or a `parallel` system, is not an observer",
    note = "write `#[observer]` on the function"
)]
pub trait ObserverWay {}
#[diagnostic::do_not_recommend]
impl ObserverWay for Serial {}
#[diagnostic::do_not_recommend]
impl<const FILTERED: bool> ObserverWay for Observing<FILTERED> {}

#[diagnostic::on_unimplemented(
    message = "a `#[finalizer]`, an `#[observer]` or a `parallel` system is not an initializer",
    note = "write `#[initializer]` on the function"
)]
pub trait InitializerWay {}
#[diagnostic::do_not_recommend]
impl InitializerWay for Serial {}
#[diagnostic::do_not_recommend]
impl<const REPLACED: bool> InitializerWay for Initializing<REPLACED> {}

#[diagnostic::on_unimplemented(
    message = "an `#[initializer]` or an `#[observer]` is not a finalizer",
    note = "give it to `add_initializer` or `add_observer`, or write `#[finalizer]` on it instead"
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
    note = "give it to `add_finalizer`, `add_initializer` or `add_observer`, or write `#[system]` on it instead"
)]
pub trait SystemWay: FinalizerWay {}
#[diagnostic::do_not_recommend]
impl SystemWay for Serial {}
#[diagnostic::do_not_recommend]
impl SystemWay for Parallel {}

/// A way to run that the function `F` allows.
pub trait WayFor<F> {
    /// A function of its own for each thread, if the rows are split.
    const COPY: Option<fn(&F) -> F> = None;
}

impl<F> WayFor<F> for Serial {}
impl<F, const REPLACED: bool> WayFor<F> for Initializing<REPLACED> {}
impl<F, const REPLACED: bool> WayFor<F> for Finalizing<REPLACED> {}
impl<F, const FILTERED: bool> WayFor<F> for Observing<FILTERED> {}

impl<F: Copy + Sync> WayFor<F> for Parallel {
    const COPY: Option<fn(&F) -> F> = Some(|function| *function);
}
