//! A function with its type erased: called once, for each row, or for pieces of the rows.

#![allow(unsafe_code, reason = "calls a function with what its state has claimed")]

use super::erased::{ErasedSystem, SystemBody, SystemInfo, Verdict};
use super::function::{Finalizer, Function, Hook, Initializer, Observer, Params, System};
use super::options::{
    FinalizerWay, InitializerWay, ObserverWay, Order, OrderOf, RowOptions, SystemWay, Way, WayFor,
    WayOf,
};
use super::outcome::Outcome;
use crate::param::{Needs, ParallelOutput, PieceOutput, Source};
use crate::query::{Iter, View};
use crate::rules::{Access, Effect, Role};
use crate::support::AssertShared;
use std::any::TypeId;
use std::marker::PhantomData;

/// What a function pointer points to, and zero for any other function.
fn address_of<F>(function: &F) -> usize {
    // No trait bound picks out function pointers, but no other type's name starts like theirs.
    let is_pointer = size_of::<F>() == size_of::<fn()>()
        && ["fn(", "for<"].iter().any(|start| std::any::type_name::<F>().starts_with(start));
    if !is_pointer {
        return 0;
    }
    // SAFETY: it is a function pointer.
    unsafe { std::mem::transmute_copy::<F, *const ()>(function) }.addr()
}

/// `F`, known to take `P` and return `R`.
struct Typed<F, P, R>(F, PhantomData<fn(P) -> R>);

impl<F: Hook<fn(P) -> R>, P, R: Outcome> System<fn(P) -> R> for F where WayOf<R>: SystemWay {}
impl<F: Hook<fn(P) -> R>, P, R: Outcome> Finalizer<fn(P) -> R> for F where WayOf<R>: FinalizerWay {}
impl<F: Hook<fn(P) -> R>, P, R: Outcome> Initializer<fn(P) -> R> for F where WayOf<R>: InitializerWay
{}
impl<F: Hook<fn(P) -> R>, P, R: Outcome> Observer<fn(P) -> R> for F where WayOf<R>: ObserverWay {}

#[diagnostic::do_not_recommend]
impl<F, P, R> Hook<fn(P) -> R> for F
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
        ErasedSystem::new(info, address_of(&self), Box::new(Typed::<F, P, R>(self, PhantomData)))
    }
}

fn declare<P: Params, O: RowOptions>(needs: &mut Needs<'_>) {
    P::declare(needs);
    if P::PER_ROW || needs.always_rows {
        O::Order::declare(needs);
        needs.rows::<P::Rows, O::Filter>();
    }
}

impl<F: Function<P, R>, P: Params, R: Outcome> SystemBody for Typed<F, P, R>
where
    WayOf<R>: WayFor<F>,
{
    unsafe fn call(&mut self, source: &mut Source<'_>) -> Verdict {
        if const { !P::PER_ROW } {
            // SAFETY: the caller's promise.
            return unsafe { self.0.invoke_once(source) }.error().map_or(Ok(true), Err);
        }
        let (world, (plan, listed)) =
            source.shared.zip(source.rows).expect("a row system declared its rows");
        // SAFETY: the state has claimed the parameters and the plan, whose terms are the rows', and
        // lists no row twice.
        unsafe {
            let (data, plan) = (&world.data, plan.get(&world.data));
            match const { WayOf::<R>::COPY } {
                None => {
                    let spans = listed.unwrap_or_else(|| plan.rows(&data.storage));
                    let held = P::hold(source);
                    let mut visit = |spans| {
                        each_row(&mut self.0, &held, move || Iter::over(&data.storage, plan, spans))
                    };
                    match const { OrderOf::<R>::SCATTERED } {
                        true => plan.prefetching(spans).map(visit).fold(None, Option::or),
                        false => visit(spans),
                    }
                }
                Some(copy) => split_rows((&self.0, copy), source, &View::new(data, plan, listed)),
            }
            .map_or(Ok(true), Err)
        }
    }
}

/// [`each_row`] on several threads, each with its own copy of the function.
///
/// # Safety
/// As for [`SystemBody::call`], with the view of the system's rows. The rules of `parallel` have passed it.
unsafe fn split_rows<F: Function<P, R>, P: Params, R: Outcome>(
    (function, copy): (&F, fn(&F) -> F),
    source: &mut Source<'_>,
    view: &View<'_>,
) -> Option<String> {
    let world = source.shared.expect("a row system shares the world");
    let outcomes = ParallelOutput::default();
    let has_output =
        const { P::ACCESS.has(Effect::ParCommands) || P::ACCESS.has(Effect::SendsEvents) };
    // SAFETY: the caller's promise. The parameters only read and none is pinned, except that commands
    // and events are written: to a piece's own lists, or by the only thread.
    unsafe {
        if has_output && view.data.threads.count() > 1 {
            let shared = AssertShared::new((function, &*source, world));
            outcomes.deliver_after(world, || {
                Iter::split(view, |rows, position| {
                    let (function, source, world) = *shared.get();
                    outcomes.with_piece(
                        position,
                        PieceOutput::new(world, source.slots.as_slice()),
                        |piece| {
                            each_row(
                                &mut copy(function),
                                &P::hold(&mut source.for_piece(piece)),
                                || rows,
                            )
                        },
                    );
                })
            });
        } else {
            let held = P::hold(source);
            let shared = AssertShared::new((function, &held));
            Iter::split(view, |rows, position| {
                let (function, held) = *shared.get();
                outcomes.note(position, each_row(&mut copy(function), held, || rows));
            });
        }
    }
    outcomes.first_error()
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
    rows: impl FnOnce() -> Iter<'a, P::Rows>,
) -> Option<String> {
    // SAFETY: only the lifetime changes, to the rows' shorter one.
    let held = unsafe { &*std::ptr::from_ref(held).cast::<P::Held<'a>>() };
    Iter::fold_wide(rows, None, |first_error, row| {
        // SAFETY: the function is done with one row's copies before it gets the next.
        let error = unsafe { function.invoke(held, row) }.error();
        if error.is_some() && first_error.is_none() { error } else { first_error }
    })
}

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
        ErasedSystem::new(
            info,
            address_of(&function),
            Box::new(Predicate::<F, P>(function, PhantomData)),
        )
    }
}

impl<F: Function<P, bool>, P: Params> SystemBody for Predicate<F, P> {
    unsafe fn call(&mut self, source: &mut Source<'_>) -> Verdict {
        // SAFETY: the caller's promise. The rules refuse a condition that has a row's parameter.
        Ok(unsafe { self.0.invoke_once(source) })
    }
}
