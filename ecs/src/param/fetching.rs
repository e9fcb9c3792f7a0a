//! System parameters: what each declares, and how it is fetched.
#![allow(unsafe_code, reason = "hands a system the values that its state has claimed")]

use super::cause::Cause;
use super::declaring::Needs;
use super::events::{EventReader, EventWriter, Removed};
use super::hierarchy::Hierarchy;
use super::local::{Local, LocalValue, Rewindable, Scratch};
use super::on::On;
use super::resources::{Res, ResMut};
use super::single::Single;
use super::source::Source;
use super::state::{LogId, ParamState};
use crate::command::Commands;
use crate::component::{AnyComponent, Component, Descriptor, Resource};
use crate::entity::Entity;
use crate::index::{Blueprint, Index, KeyClaim, Lookup};
use crate::query::{Filter, Has, Iter, PlainFilter, Query, Row, WorldData};
use crate::rules::{Access, Effect, Mode, Purpose};
use crate::world::World;
use std::any::TypeId;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

/// What a system can take. Derive it with [`Param`](derive@crate::Param) for a struct of them.
///
/// # Safety
/// `fetch` takes exactly the slots that `declare` added, and `ACCESS` tells of all that it does,
/// with `PerRow` only if it overrides `pick`. An `Item` owns nothing, so that a row system can be
/// given a copy of its bits for each row.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system parameter",
    note = "a system takes `Query`, `Single`, `Lookup`, `Rekey`, `Res`, `ResMut`, `Local`, `Scratch`, \
            `Commands`, `ParCommands`, `EventReader`, `EventWriter`, `Removed`, `Hierarchy`, a \
            `#[derive(Param)]` struct, or `&World` or `&mut World` alone",
    note = "a row system takes `Entity`, or `&T`, `&mut T`, `Option<&T>`, `Option<&mut T>` or \
            `Has<T>` of a type with `#[derive(Component)]`"
)]
pub unsafe trait Param {
    /// The same type, borrowing the world for `'a`.
    type Item<'a>: Param;

    /// What it takes of each row: `()` unless it is a row's parameter.
    #[doc(hidden)]
    type Row: Row;
    #[doc(hidden)]
    const ACCESS: Access;

    #[doc(hidden)]
    fn declare(_needs: &mut Needs<'_>) {}

    /// # Safety
    /// The source's next slots are those of `declare`. They are prepared, and claimed for `'a`.
    #[doc(hidden)]
    unsafe fn fetch<'a>(source: &mut Source<'a>) -> Self::Item<'a>;

    /// The argument for one row.
    ///
    /// # Safety
    /// Unless it is a row's parameter, `held` is of `fetch`, and no earlier copy is still in use.
    #[doc(hidden)]
    #[inline]
    unsafe fn pick<'a>(
        held: &MaybeUninit<Self::Item<'a>>,
        _row: <Self::Row as Row>::Item<'a>,
    ) -> Self::Item<'a> {
        // SAFETY: the caller's promise, and an item owns nothing.
        unsafe { held.assume_init_read() }
    }
}

macro_rules! row_params {
    ($([$($generics:tt)*] $type:ty => $item:ty),*) => {$(
        // SAFETY: it has no slot, and is made of the row's item.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($generics)*> Param for $type {
            type Item<'a> = $item;
            type Row = Self;
            const ACCESS: Access = Access::All(&[Access::Effect(Effect::PerRow), <Self as Row>::ACCESS]);

            unsafe fn fetch<'a>(_: &mut Source<'a>) -> Self::Item<'a> {
                unreachable!("a row's parameter comes from the row")
            }

            #[inline]
            unsafe fn pick<'a>(_: &MaybeUninit<Self::Item<'a>>, row: <Self as Row>::Item<'a>) -> Self::Item<'a> {
                row.into()
            }
        }
    )*};
}
row_params!(
    [] Entity => Entity,
    [T: AnyComponent] &T => &'a T,
    [T: Component] &mut T => &'a mut T,
    [T: AnyComponent] Option<&T> => Option<&'a T>,
    [T: Component] Option<&mut T> => Option<&'a mut T>,
    [T: AnyComponent] Has<T> => Has<T>
);

/// Implements `Param` for a type with one slot, which must match the pattern.
macro_rules! params {
    ($(
        [$($generics:tt)*] $type:ty => $item:ty,
        $access:expr,
        |$needs:ident| $declare:expr,
        |$world:pat_param, $need:pat_param $(, $piece:ident)?| $fetch:expr;
    )*) => {$(
        // SAFETY: it declares one slot and takes one, and its item only borrows. What a safe trait
        // adds to its access lies in a `Select`, and the ledger checks the claims again.
        unsafe impl<$($generics)*> Param for $type {
            type Item<'a> = $item;
            type Row = ();
            const ACCESS: Access = $access;

            fn declare($needs: &mut Needs<'_>) {
                $declare
            }

            #[inline]
            unsafe fn fetch<'a>(source: &mut Source<'a>) -> Self::Item<'a> {
                #[allow(irrefutable_let_patterns)]
                let ($world, $need) = source.next() else { unreachable!("the slot is of another parameter") };
                $(let $piece = source.piece;)?
                $fetch
            }
        }
    )*};
}

params! {
    [Q: Row, F: Filter] Query<'_, Q, F> => Query<'a, Q, F>,
    Access::Select(&Access::All(&[Q::ACCESS, F::ACCESS])),
    |needs| needs.query(Query::<Q, F>::ask, None),
    // SAFETY: the plan is that of `ask`, and is claimed for this parameter.
    |world, query| unsafe { Query::claimed(query.view(&world.data)) };

    [Q: Row, F: Filter] Option<Single<'_, Q, F>> => Option<Single<'a, Q, F>>,
    Query::<Q, F>::ACCESS,
    |needs| needs.query(Query::<Q, F>::ask, None),
    // SAFETY: the plan is that of `ask`, and is claimed for this parameter.
    |world, query| unsafe { Single::claimed(query, &world.data) };

    [Q: Row, F: Filter] Single<'_, Q, F> => Single<'a, Q, F>,
    Query::<Q, F>::ACCESS,
    |needs| needs.query(Query::<Q, F>::ask, Some(std::any::type_name::<Q>)),
    // SAFETY: as for the optional form.
    |world, query| unsafe { Single::claimed(query, &world.data) }.expect("a system without its row is skipped");

    [I: Index, Q: Row, F: PlainFilter, C: KeyClaim] Lookup<'_, I, Q, F, C> => Lookup<'a, I, Q, F, C>,
    Access::All(&[
        Access::Select(&Access::All(&[I::FILTER, Access::All(&I::DECLARED.access(C::MODE, Purpose::Key))])),
        Access::Select(&Access::All(&[I::FILTER, Access::All(&I::DECLARED.access(Mode::Read, Purpose::Order)), Q::ACCESS, F::ACCESS])),
    ]),
    |needs| needs.lookup(Blueprint::of::<I>(), Lookup::<I, Q, F, C>::ASK),
    // SAFETY: the plan is that of `ask`, and is claimed for this parameter. The index is up to
    // date.
    |world, lookup @ &ParamState::Lookup { changed, .. }| unsafe { Lookup::claimed(lookup.opened(world), changed) };

    [T: Default + Rewindable + Send + 'static] Local<'_, T> => Local<'a, T>,
    Access::Effect(Effect::State),
    |needs| needs.add(ParamState::Local(LocalValue::rewound::<T>())),
    // SAFETY: nothing else reaches a slot's value during its system's call.
    |_, ParamState::Local(local)| Local(LocalValue::typed(unsafe { &mut *local.value.as_ptr() }));

    [T: Default + Send + 'static] Scratch<'_, T> => Scratch<'a, T>,
    Access::Effect(Effect::State),
    |needs| needs.add(ParamState::Local(LocalValue::default())),
    // SAFETY: as for `Local`.
    |_, ParamState::Local(local)| Scratch(LocalValue::typed(unsafe { &mut *local.value.as_ptr() }));

    [const IDS: bool] Commands<'_, IDS> => Commands<'a, IDS>,
    Access::Effect(if IDS { Effect::Commands } else { Effect::ParCommands }),
    |needs| needs.add(ParamState::Commands),
    |world, ParamState::Commands, piece| Commands { storage: &world.data.storage, queue: piece.map_or(&world.queue, |piece| &piece.queue) };

    [E: Send + Sync + 'static] EventWriter<'_, E> => EventWriter<'a, E>,
    Access::Effect(Effect::SendsEvents),
    |needs| needs.event_writer::<E>(),
    |world, &ParamState::EventWriter { channel }, piece| match piece {
        Some(piece) => EventWriter(piece.outbox(channel)),
        None => world.events.writer(channel),
    };

    [E: Send + Sync + 'static] EventReader<'_, E> => EventReader<'a, E>,
    Access::Effect(Effect::State),
    |needs| needs.event_reader::<E>(),
    |world, ParamState::Reader { log: LogId::Events(channel), reader, .. }| world.events.reader(*channel, reader);

    [T: AnyComponent] Removed<'_, T> => Removed<'a, T>,
    Access::Effect(Effect::State),
    |needs| needs.removals(Descriptor::of::<T>()),
    |world, ParamState::Reader { log: LogId::Removals(component), reader, .. }| Removed::new(&world.data.storage, *component, reader);
}

impl<'w, Q: Row, F: Filter> Single<'w, Q, F> {
    /// # Safety
    /// The slot is of a `Query<Q, F>`, and is claimed for `'w`.
    #[inline]
    unsafe fn claimed(slot: &'w ParamState, data: &'w WorldData) -> Option<Self> {
        let (plan, listed) = slot.rows(data);
        let spans = listed.unwrap_or_else(|| plan.rows(&data.storage));
        // SAFETY: the caller's promise.
        let mut rows = unsafe { Iter::<Q>::over(&data.storage, plan, spans) };
        if rows.len() == 1 { Some(Self(rows.next()?, PhantomData)) } else { None }
    }
}

macro_rules! resource_params {
    ($($name:ident $mode:ident),*) => {$(
        params! {
            [T: Resource] Option<$name<'_, T>> => Option<$name<'a, T>>,
            Access::Value(Access::label::<T>(), Mode::$mode, Purpose::Resource),
            |needs| needs.resource(Descriptor::of::<T>(), Mode::$mode, true),
            // SAFETY: it is the number of `T`, which is claimed in this mode.
            |world, &ParamState::Resource { component, news, .. }| unsafe {
                $name::claimed(&world.data.storage, component, news)
            };

            [T: Resource] $name<'_, T> => $name<'a, T>,
            <Option<Self>>::ACCESS,
            |needs| needs.resource(Descriptor::of::<T>(), Mode::$mode, false),
            // SAFETY: as for the optional form.
            |world, &ParamState::Resource { component, news, .. }| unsafe {
                $name::claimed(&world.data.storage, component, news).expect("a system without its resources is skipped")
            };
        }
    )*};
}
resource_params!(Res Read, ResMut Write);

// SAFETY: it has no slot, and the rules let it stand only alone.
#[diagnostic::do_not_recommend]
unsafe impl Param for &mut World {
    type Item<'a> = &'a mut World;
    type Row = ();
    const ACCESS: Access = Access::Effect(Effect::World);

    unsafe fn fetch<'a>(source: &mut Source<'a>) -> &'a mut World {
        source.exclusive.take().expect("an exclusive system is given the world")
    }
}

// SAFETY: it has no slot, and the rules let it stand only alone.
#[diagnostic::do_not_recommend]
unsafe impl Param for &World {
    type Item<'a> = &'a World;
    type Row = ();
    const ACCESS: Access = Access::Effect(Effect::SharedWorld);

    unsafe fn fetch<'a>(source: &mut Source<'a>) -> &'a World {
        // SAFETY: the caller's promise.
        unsafe { <&mut World>::fetch(source) }
    }
}

// SAFETY: it has no slot, and links change only through `&mut World`.
unsafe impl Param for Hierarchy<'_> {
    type Item<'a> = Hierarchy<'a>;
    type Row = ();
    const ACCESS: Access = Access::Select(&Access::NONE);

    unsafe fn fetch<'a>(source: &mut Source<'a>) -> Hierarchy<'a> {
        Hierarchy(&source.world().data.storage)
    }
}

// SAFETY: it has no slot.
#[diagnostic::do_not_recommend]
unsafe impl Param for Cause {
    type Item<'a> = Self;
    type Row = ();
    const ACCESS: Access = Access::Effect(Effect::Cause);

    unsafe fn fetch<'a>(source: &mut Source<'a>) -> Self::Item<'a> {
        source.hook.expect("a hook is given the cause").cause
    }
}

// SAFETY: it has no slot.
unsafe impl<E: Send + Sync + 'static> Param for On<'_, E> {
    type Item<'a> = On<'a, E>;
    type Row = ();
    const ACCESS: Access = Access::Effect(Effect::Trigger);

    fn declare(needs: &mut Needs<'_>) {
        needs.observed = Some(TypeId::of::<E>());
    }

    #[inline]
    unsafe fn fetch<'a>(source: &mut Source<'a>) -> On<'a, E> {
        let (event, target) =
            source.hook.and_then(|hook| hook.trigger).expect("an observer is given its event");
        // SAFETY: an observer has one `On`, and is called only for the type that this has declared.
        On { event: unsafe { event.cast().as_ref() }, target }
    }
}
