//! Reaching the handles inside a value, so that a copy of some entities can point at itself.

use super::Entity;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::hash::{BuildHasher, Hash};
use std::mem::take;
use std::rc::Rc;
use std::sync::{Arc, Mutex, PoisonError, RwLock};

/// A type that holds handles, which a [`Scene`](crate::Scene) replaces with those of its copies.
///
/// Types that derive `Component` or `Key` do not need it. [Derive it](derive@crate::MapEntities) for
/// other types that they hold, and implement it where a derive cannot see the handles.
pub trait MapEntities {
    /// Replaces each handle with what `map` gives for it.
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity);
}

/// Gives the new handle for an old one.
pub type Map<'a> = &'a mut dyn FnMut(Entity) -> Entity;

/// The same, as `Component` and `Key` derive it. It is a trait of its own, so that those types can
/// still implement [`MapEntities`].
pub trait MapFields {
    /// Whether a field may hold a handle.
    const ANY: bool = false;

    /// See [`MapEntities::map_entities`].
    fn map_fields(&mut self, _: Map<'_>) {}
}

/// A container, and the values that it has of its `N`th type argument.
pub trait Holds<const N: usize> {
    type Part: ?Sized;

    fn each_part(&mut self, visit: impl FnMut(&mut Self::Part));
}

fn changed<T>(visit: &mut impl FnMut(&mut T), mut value: T) -> T {
    visit(&mut value);
    value
}

/// Each container is a holder of its parts, and has either way of mapping if all its parts have.
macro_rules! containers {
    ($self:ident $visit:ident; $([$($generics:tt)*] $type:ty { $($n:tt $part:ident => $body:expr),+ })*) => {$(
        containers!(@parts $self $visit [$($generics)*] $type; $($n $part => $body),+);

        impl<$($generics)*> MapEntities for $type where $($part: MapEntities),+ {
            fn map_entities(&mut self, map: Map<'_>) {
                $(Holds::<$n>::each_part(self, |part| part.map_entities(map));)+
            }
        }

        impl<$($generics)*> MapFields for $type where $($part: MapFields),+ {
            fn map_fields(&mut self, map: Map<'_>) {
                $(Holds::<$n>::each_part(self, |part| part.map_fields(map));)+
            }
        }
    )*};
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
    [T] [T] { 0 T => self.iter_mut().for_each(visit) }
    [T, const N: usize] [T; N] { 0 T => self.iter_mut().for_each(visit) }
    [T] Vec<T> { 0 T => self.iter_mut().for_each(visit) }
    [T] VecDeque<T> { 0 T => self.iter_mut().for_each(visit) }
    [T] LinkedList<T> { 0 T => self.iter_mut().for_each(visit) }
    [T: ?Sized] Box<T> { 0 T => visit(self) }
    [T: ?Sized] Cell<T> { 0 T => visit(self.get_mut()) }
    [T: ?Sized] RefCell<T> { 0 T => visit(self.get_mut()) }
    [T: ?Sized] Mutex<T> { 0 T => visit(self.get_mut().unwrap_or_else(PoisonError::into_inner)) }
    [T: ?Sized] RwLock<T> { 0 T => visit(self.get_mut().unwrap_or_else(PoisonError::into_inner)) }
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

/// The ends of the descent, in both ways of mapping.
macro_rules! leaves {
    ($($trait:ident $method:ident),*) => {$(
        impl $trait for Entity {
            fn $method(&mut self, map: Map<'_>) {
                *self = map(*self);
            }
        }
        leaves!(@plain $trait $method: (), bool, char, str, &'static str, String, std::time::Duration, f32, f64,
            u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);
        leaves!(@shared $trait $method: Arc<T>, Rc<T>, Arc<[T]>, Rc<[T]>);
    )*};
    (@plain $trait:ident $method:ident: $($type:ty),*) => {$(
        impl $trait for $type {
            fn $method(&mut self, _: Map<'_>) {}
        }
    )*};
    (@shared $trait:ident $method:ident: $($type:ty),*) => {$(
        /// It stays shared unless one of its handles changes.
        impl<T: $trait + Clone> $trait for $type {
            fn $method(&mut self, map: Map<'_>) {
                let (mut copy, mut changes) = ((**self).to_owned(), false);
                copy.$method(&mut |old| {
                    let new = map(old);
                    changes |= new != old;
                    new
                });
                if changes {
                    *self = copy.into();
                }
            }
        }
    )*};
}
leaves!(MapEntities map_entities, MapFields map_fields);
