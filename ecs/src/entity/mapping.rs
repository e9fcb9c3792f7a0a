//! Reaching the handles inside a value, so that a copy of some entities can point at itself.

use super::Entity;
use super::hidden::{Survey, holds_no_handle, is_plain, maps_itself};
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::hash::{BuildHasher, Hash};
use std::marker::PhantomData;
use std::mem::take;
use std::rc::Rc;
use std::sync::{Arc, Mutex, PoisonError, RwLock};

/// A type that holds handles, which a [`Scene`](crate::Scene) replaces with those of its copies.
///
/// Types that derive `Component` or `Key` do not need it. [Derive it](derive@crate::MapEntities) for
/// other types that they hold, and implement it where a derive cannot see the handles.
///
/// ```
/// # use ecs::prelude::*;
/// /// A handle, as a script sees it.
/// struct Bits(u64);
///
/// impl MapEntities for Bits {
///     fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
///         self.0 = Entity::from_bits(self.0).map_or(0, |old| map(old).to_bits());
///     }
/// }
/// ```
pub trait MapEntities {
    /// Replaces each handle with what `map` gives for it.
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity);

    #[doc(hidden)]
    fn survey(survey: &mut Survey)
    where
        Self: Sized,
    {
        survey.has_handles |= !is_plain::<Self>();
    }
}

/// Gives the new handle for an old one.
pub type Map<'a> = &'a mut dyn FnMut(Entity) -> Entity;

/// The same, as `Component` and `Key` derive it. It is a trait of its own, so that those types can
/// still implement [`MapEntities`].
pub trait MapFields {
    /// Whether a field may hold a handle.
    const ANY: bool = false;

    /// Visits each field that may.
    fn visit_fields(_: Visit<'_, Self>) {}

    /// Where no impl of `MapEntities` is in sight. If there is one after all, the fields are no guide.
    #[inline]
    fn visit(visit: Visit<'_, Self>) {
        if maps_itself::<Self>() { visit.out_of_reach::<Self>() } else { Self::visit_fields(visit) }
    }
}

/// A type of std's that holds no handle.
pub(super) trait Plain {}

/// One walk serves to examine a type and to map a value, so the two cannot disagree.
pub enum Visit<'a, T: ?Sized> {
    /// Of the type alone.
    Type(&'a mut Survey),
    /// Of a value, whose handles are replaced.
    Value(&'a mut T, Map<'a>),
}

impl<T: ?Sized> Visit<'_, T> {
    /// A reborrow.
    #[inline]
    pub fn again(&mut self) -> Visit<'_, T> {
        match self {
            Self::Type(survey) => Visit::Type(survey),
            Self::Value(value, map) => Visit::Value(value, map),
        }
    }

    /// Whether to go on to the fields of a derived type.
    #[inline]
    pub fn enter(&mut self) -> bool {
        if let Self::Type(survey) = self { survey.enter(typeid::of::<T>()) } else { true }
    }

    /// `get` gives `None` in another variant.
    #[inline]
    pub fn field<F: ?Sized>(
        &mut self,
        name: &'static str,
        get: impl FnOnce(&mut T) -> Option<&mut F> + Copy,
        visit: impl FnOnce(Visit<'_, F>) + Copy,
    ) {
        match self {
            Self::Type(survey) => {
                let outer = std::mem::replace(&mut survey.field, name);
                visit(Visit::Type(survey));
                survey.field = outer;
            }
            Self::Value(value, map) => {
                if let Some(field) = get(value) {
                    visit(Visit::Value(field, map));
                }
            }
        }
    }

    /// The same for a field of a packed struct.
    #[inline]
    pub fn copied<F>(
        &mut self,
        name: &'static str,
        get: impl FnOnce(&T) -> F,
        set: impl FnOnce(&mut T, F),
        visit: impl FnOnce(Visit<'_, F>) + Copy,
    ) {
        let Self::Value(value, map) = self else { return self.field(name, |_| None, visit) };
        let mut copy = get(value);
        visit(Visit::Value(&mut copy, map));
        set(value, copy);
    }

    #[inline]
    pub(crate) fn by_impl(self)
    where
        T: MapEntities + Sized,
    {
        match self {
            Self::Type(survey) => T::survey(survey),
            Self::Value(value, map) => value.map_entities(map),
        }
    }

    /// For a part that no mapping reaches.
    #[inline]
    pub(crate) fn out_of_reach<P: ?Sized>(self) {
        if !holds_no_handle::<P>() {
            let survey = if let Self::Type(survey) = self { Some(survey) } else { None };
            note_hidden(survey, std::any::type_name::<P>());
        }
    }
}

fn note_hidden(survey: Option<&mut Survey>, part: &'static str) {
    // A survey does not see past a mapping that is written by hand.
    let Some(survey) = survey else {
        panic!(
            "`{part}` may hold handles that cannot be reached: give it `MapEntities`, or mark its \
             field `#[entities(skip)]`"
        )
    };
    survey.hidden.get_or_insert((survey.field, part));
}

/// A container, and the values that it has of its `N`th type argument.
pub trait Holds<const N: usize> {
    type Part: ?Sized;

    fn each_part(&mut self, visit: impl FnMut(&mut Self::Part));

    #[inline]
    fn visit_parts(whole: Visit<'_, Self>, mut visit: impl FnMut(Visit<'_, Self::Part>)) {
        match whole {
            Visit::Type(survey) => visit(Visit::Type(survey)),
            Visit::Value(value, map) => value.each_part(|part| visit(Visit::Value(part, map))),
        }
    }
}

fn changed<T>(visit: &mut impl FnMut(&mut T), mut value: T) -> T {
    visit(&mut value);
    value
}

/// Each container is a holder of its parts, and has either way of mapping if all its parts have.
macro_rules! containers {
    ($self:ident $visit:ident; $([$($generics:tt)*] $type:ty $(where $unsized:ident)? { $($n:tt $part:ident => $body:expr),+ })*) => {$(
        containers!(@parts $self $visit [$($generics)*] $type; $($n $part => $body),+);

        impl<$($generics)*> MapEntities for $type where $($part: MapEntities),+ {
            fn map_entities(&mut self, map: Map<'_>) {
                $(Holds::<$n>::each_part(self, |part| part.map_entities(map));)+
            }

            containers!(@survey $($unsized)?; $($part)+);
        }

        impl<$($generics)*> MapFields for $type where $($part: MapFields),+ {
            fn visit(mut whole: Visit<'_, Self>) {
                $(Holds::<$n>::visit_parts(whole.again(), MapFields::visit);)+
            }
        }

        impl<$($generics)*> Plain for $type where $($part: Plain),+ {}
    )*};
    (@survey maybe_unsized; $($part:ident)+) => {};
    (@survey ; $($part:ident)+) => {
        fn survey(survey: &mut Survey) {
            $($part::survey(survey);)+
        }
    };
    (@parts $self:ident $visit:ident [$($generics:tt)*] $type:ty; $n:tt $part:ident => $body:expr $(, $($rest:tt)+)?) => {
        impl<$($generics)*> Holds<$n> for $type {
            type Part = $part;

            #[allow(unused_mut)]
            fn each_part(&mut $self, mut $visit: impl FnMut(&mut $part)) {
                $body
            }
        }
        containers!(@parts $self $visit [$($generics)*] $type; $($($rest)+)?);
    };
    (@parts $self:ident $visit:ident $generics:tt $type:ty;) => {};
}

containers! { self visit;
    [T] Option<T> { 0 T => self.iter_mut().for_each(visit) }
    [T, E] Result<T, E> { 0 T => self.iter_mut().for_each(visit), 1 E => _ = self.as_mut().map_err(visit) }
    [T] [T] where maybe_unsized { 0 T => self.iter_mut().for_each(visit) }
    [T, const N: usize] [T; N] { 0 T => self.iter_mut().for_each(visit) }
    [T] Vec<T> { 0 T => self.iter_mut().for_each(visit) }
    [T] VecDeque<T> { 0 T => self.iter_mut().for_each(visit) }
    [T] LinkedList<T> { 0 T => self.iter_mut().for_each(visit) }
    [T: ?Sized] Box<T> where maybe_unsized { 0 T => visit(self) }
    [T: ?Sized] Cell<T> where maybe_unsized { 0 T => visit(self.get_mut()) }
    [T: ?Sized] RefCell<T> where maybe_unsized { 0 T => visit(self.get_mut()) }
    [T: ?Sized] Mutex<T> where maybe_unsized { 0 T => visit(self.get_mut().unwrap_or_else(PoisonError::into_inner)) }
    [T: ?Sized] RwLock<T> where maybe_unsized { 0 T => visit(self.get_mut().unwrap_or_else(PoisonError::into_inner)) }
    [T] std::cmp::Reverse<T> { 0 T => visit(&mut self.0) }
    [T: Ord] BinaryHeap<T> { 0 T => *self = self.drain().map(|own| changed(&mut visit, own)).collect() }
    [T: Ord] BTreeSet<T> { 0 T => *self = take(self).into_iter().map(|own| changed(&mut visit, own)).collect() }
    [T: Eq + Hash, S: BuildHasher] HashSet<T, S> {
        0 T => {
            let members = Vec::from_iter(self.drain().map(|own| changed(&mut visit, own)));
            self.extend(members);
        }
    }
    [K: Ord, V] BTreeMap<K, V> {
        0 K => *self = take(self).into_iter().map(|(key, value)| (changed(&mut visit, key), value)).collect(),
        1 V => self.values_mut().for_each(visit)
    }
    [K: Eq + Hash, V, S: BuildHasher] HashMap<K, V, S> {
        0 K => {
            let entries = Vec::from_iter(self.drain().map(|(key, value)| (changed(&mut visit, key), value)));
            self.extend(entries);
        },
        1 V => self.values_mut().for_each(visit)
    }
}

macro_rules! tuples {
    () => {};
    ($($part:ident $n:tt)+) => {
        containers! { self visit; [$($part),+] ($($part,)+) { $($n $part => visit(&mut self.$n)),+ } }
    };
}
crate::support::for_each_tuple!(tuples);

/// What a pointer shares is copied only if its type holds handles, and stays shared unless one changes.
macro_rules! shared {
    ($($pointer:ty),*) => {$(
        impl<T: Clone> Holds<0> for $pointer {
            type Part = <$pointer as std::ops::Deref>::Target;

            fn each_part(&mut self, mut visit: impl FnMut(&mut Self::Part)) {
                visit(<$pointer>::make_mut(self));
            }

            fn visit_parts(whole: Visit<'_, Self>, mut visit: impl FnMut(Visit<'_, Self::Part>)) {
                let (shared, map) = match whole {
                    Visit::Type(survey) => return visit(Visit::Type(survey)),
                    Visit::Value(shared, map) => (shared, map),
                };
                if Survey::of(|survey| visit(Visit::Type(survey))).is_blank() {
                    return;
                }
                let (mut copy, mut changes) = (shared.clone(), false);
                let mut noting = |old| {
                    let new = map(old);
                    changes |= new != old;
                    new
                };
                copy.each_part(|part| visit(Visit::Value(part, &mut noting)));
                if changes {
                    *shared = copy;
                }
            }
        }

        impl<T: MapEntities + Clone> MapEntities for $pointer {
            fn map_entities(&mut self, map: Map<'_>) {
                Self::visit_parts(Visit::Value(self, map), |part| match part {
                    Visit::Type(survey) => T::survey(survey),
                    Visit::Value(part, map) => part.map_entities(map),
                });
            }

            containers!(@survey ; T);
        }

        impl<T: MapFields + Clone> MapFields for $pointer {
            fn visit(whole: Visit<'_, Self>) {
                Self::visit_parts(whole, MapFields::visit);
            }
        }

        impl<T: Plain> Plain for $pointer {}
    )*};
}
shared!(Arc<T>, Rc<T>, Arc<[T]>, Rc<[T]>);

impl MapEntities for Entity {
    fn map_entities(&mut self, map: Map<'_>) {
        *self = map(*self);
    }
}

impl MapFields for Entity {
    fn visit(visit: Visit<'_, Self>) {
        visit.by_impl();
    }
}

macro_rules! plain {
    ($($(for<$parameter:ident>)? [$type:ty])*) => {$(
        impl$(<$parameter: ?Sized>)? MapEntities for $type {
            fn map_entities(&mut self, _: Map<'_>) {}
        }
        impl$(<$parameter: ?Sized>)? MapFields for $type {}
        impl$(<$parameter: ?Sized>)? Plain for $type {}
    )*};
}
plain! {
    [()] [bool] [char] [f32] [f64] [u8] [u16] [u32] [u64] [u128] [usize] [i8] [i16] [i32] [i64] [i128] [isize]
    [str] [&str] [String] [Arc<str>] [Rc<str>] [std::path::PathBuf] [std::time::Duration] for<T> [PhantomData<T>]
}
