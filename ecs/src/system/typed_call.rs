//! A function with its type erased: called once, for each row, or for pieces of the rows.

#![allow(unsafe_code, reason = "calls a function with what its state has claimed")]

use super::erased::{ErasedSystem, SystemBody, SystemInfo};
use super::function::{Finalizer, Function, Initializer, Observer, Params, System, SystemFn};
use super::options::{
    FinalizerWay, InitializerWay, ObserverWay, Order, OrderOf, RowOptions, SystemWay, Way, WayFor,
    WayOf,
};
use super::outcome::Outcome;
use crate::param::{Needs, ParallelOutput, Source};
use crate::query::{Iter, Query, View};
use crate::rules::{Access, Effect, Role};
use crate::support::AssertShared;
use std::any::TypeId;
use std::marker::PhantomData;

/// `F`, known to take `P` and return `R`.
#[repr(transparent)]
struct Typed<F, P, R>(F, PhantomData<fn(P) -> R>);

impl<F: SystemFn<fn(P) -> R>, P, R: Outcome> System<fn(P) -> R> for F where WayOf<R>: SystemWay {}
impl<F: SystemFn<fn(P) -> R>, P, R: Outcome> Finalizer<fn(P) -> R> for F where WayOf<R>: FinalizerWay
{}
impl<F: SystemFn<fn(P) -> R>, P, R: Outcome> Initializer<fn(P) -> R> for F where
    WayOf<R>: InitializerWay
{
}
impl<F: SystemFn<fn(P) -> R>, P, R: Outcome> Observer<fn(P) -> R> for F where WayOf<R>: ObserverWay {}

#[diagnostic::do_not_recommend]
impl<F, P, R> SystemFn<fn(P) -> R> for F
where
    F: Function<P, R>,
    P: Params + 'static,
    R: Outcome + 'static,
    WayOf<R>: WayFor<F>,
{
    fn erase(self) -> ErasedSystem {
        let info = const {
            &SystemInfo {
                id: TypeId::of::<F>(),
                name: std::any::type_name::<F>,
                role: WayOf::<R>::ROLE,
                replaced: WayOf::<R>::REPLACED,
                has_row: P::PER_ROW || WayOf::<R>::FILTERED,
                exclusive: P::ACCESS.takes_world(),
                access: &Access::All(&[P::ACCESS, Access::Named("an option", &R::Options::ACCESS)]),
                declare: declare::<P, R::Options>,
            }
        };
        // SAFETY: both are of `F`.
        unsafe { ErasedSystem::new(info, Box::new(Typed::<F, P, R>(self, PhantomData))) }
    }
}

fn declare<P: Params, O: RowOptions>(needs: &mut Needs<'_>) {
    P::declare(needs);
    if P::PER_ROW || needs.always_rows {
        O::Order::declare(needs);
        needs.rows(Query::<P::Rows, O::Filter>::ask);
    }
}

impl<F: Function<P, R>, P: Params, R: Outcome> SystemBody for Typed<F, P, R>
where
    WayOf<R>: WayFor<F>,
{
    /// Each branch is on a constant `bool`, so that only the one taken is compiled for a function.
    unsafe fn call(&mut self, source: &mut Source<'_>, first_error: &mut Option<String>) -> bool {
        // SAFETY: the state has claimed the parameters and the plan, whose terms are the rows', and
        // lists no row twice.
        unsafe {
            if const { !P::PER_ROW } {
                self.0.invoke_once(source).report(first_error);
            } else if const { WayOf::<R>::ROLE.is_hook() || P::ACCESS.has(Effect::Trigger) } {
                let (storage, plan, spans) = source.rows();
                let row = plan.finder(storage).row::<P::Rows>(spans[0].first());
                self.0.invoke(&P::hold(source), row).report(first_error);
            } else if const { WayOf::<R>::COPY.is_some() } {
                *first_error = split_rows(&self.0, source);
            } else {
                let ((storage, plan, spans), held) = (source.rows(), P::hold(source));
                if const { OrderOf::<R>::SCATTERED } {
                    for spans in plan.prefetching(spans) {
                        each_row(&mut self.0, &held, first_error, move || {
                            Iter::over(storage, plan, spans)
                        });
                    }
                } else {
                    each_row(&mut self.0, &held, first_error, move || {
                        Iter::over(storage, plan, spans)
                    });
                }
            }
        }
        true
    }
}

/// [`each_row`] on several threads, each with its own copy of the function.
///
/// # Safety
/// As for [`SystemBody::call`]. The rules of `parallel` have passed it.
unsafe fn split_rows<F: Function<P, R>, P: Params, R: Outcome>(
    function: &F,
    source: &mut Source<'_>,
) -> Option<String>
where
    WayOf<R>: WayFor<F>,
{
    let copy = WayOf::<R>::COPY.expect("the system is `parallel`");
    let (world, (_, plan, spans)) = (source.world(), source.rows());
    let view = &View::new(&world.data, plan, Some(spans));
    let output = ParallelOutput::default();
    let call_for = |function: &F, held: &P::Held<'_>, rows: Iter<'_, P::Rows>, position| {
        let mut first_error = None;
        // SAFETY: the caller's promise.
        unsafe { each_row(&mut copy(function), held, &mut first_error, || rows) };
        if let Some(error) = first_error {
            output.fail(position, error);
        }
    };
    // SAFETY: the caller's promise. The parameters only read and none is pinned, except that commands
    // and events are written: to a piece's own lists, or by the only thread.
    unsafe {
        if const { P::ACCESS.has(Effect::ParCommands) || P::ACCESS.has(Effect::SendsEvents) }
            && view.data.threads.count() > 1
        {
            let shared = AssertShared::new((function, &*source));
            output.deliver_after(world, &|| {
                Iter::split(view, |rows, position| {
                    let ((function, source), mut rows) = (*shared.get(), Some(rows));
                    output.with_piece(source, position, &mut |source| {
                        let Some(rows) = rows.take() else { return };
                        call_for(function, &P::hold(source), rows, position);
                    });
                })
            });
        } else {
            let held = P::hold(source);
            let shared = AssertShared::new((function, &held));
            Iter::split(view, |rows, position| {
                let (function, held) = *shared.get();
                call_for(function, held, rows, position);
            });
        }
    }
    output.first_error()
}

/// Every row is visited even if some fail, so that the outcome does not depend on how they are
/// split.
///
/// # Safety
/// `held` is of `P::hold`, and is claimed for as long as the rows.
#[inline(always)]
unsafe fn each_row<'a, P: Params, R: Outcome>(
    function: &mut impl Function<P, R>,
    held: &P::Held<'_>,
    first_error: &mut Option<String>,
    rows: impl FnOnce() -> Iter<'a, P::Rows>,
) {
    // SAFETY: only the lifetime changes, to the rows' shorter one.
    let held = unsafe { &*std::ptr::from_ref(held).cast::<P::Held<'a>>() };
    Iter::fold_wide::<<R::Options as RowOptions>::Filter, _>(rows, (), |(), row| {
        // SAFETY: the function is done with one row's copies before it gets the next.
        unsafe { function.invoke(held, row) }.report(first_error)
    });
}

#[repr(transparent)]
struct Predicate<F, P>(F, PhantomData<fn(P)>);

impl ErasedSystem {
    pub(crate) fn condition<F: Function<P, bool>, P: Params + 'static>(function: F) -> Self {
        let info = const {
            let (id, name) = (TypeId::of::<F>(), std::any::type_name::<F>);
            &SystemInfo {
                id,
                name,
                role: Role::Condition,
                replaced: false,
                has_row: false,
                exclusive: P::ACCESS.takes_world(),
                access: &P::ACCESS,
                declare: P::declare,
            }
        };
        // SAFETY: both are of `F`.
        unsafe { Self::new(info, Box::new(Predicate::<F, P>(function, PhantomData))) }
    }
}

impl<F: Function<P, bool>, P: Params> SystemBody for Predicate<F, P> {
    unsafe fn call(&mut self, source: &mut Source<'_>, _: &mut Option<String>) -> bool {
        // SAFETY: the caller's promise. The rules refuse a condition that has a row's parameter.
        unsafe { self.0.invoke_once(source) }
    }
}
