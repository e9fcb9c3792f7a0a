//! How a derive reaches the handles in a field, whose type it does not know.

use crate::component::Describe;
use crate::entity::{Entity, Holds, MapEntities, MapFields, Visit};
use crate::support::Values;
use std::any::{Any, TypeId};
use std::marker::PhantomData;
use std::ops::Deref;

/// The walk that `#[derive(MapEntities)]` writes.
pub trait DerivedMapping {
    fn visit_fields(_: Visit<'_, Self>) {}
}

/// What a container has of its `N`th type argument. Any other type gets [`NoParts`].
pub struct Parts<'a, const N: usize, T: ?Sized>(pub Visit<'a, T>);

impl<const N: usize, T: Holds<N> + ?Sized> Parts<'_, N, T> {
    pub fn exist(self) -> bool {
        true
    }

    pub fn each(self, visit: impl FnMut(Visit<'_, T::Part>)) {
        T::visit_parts(self.0, visit);
    }
}

pub trait NoParts: Sized {
    fn exist(self) -> bool {
        false
    }

    fn each(self, _: impl FnMut(Visit<'_, ()>)) {}
}

impl<const N: usize, T: ?Sized> NoParts for Parts<'_, N, T> {}

/// Each rank dereferences to the next, so a call goes to the first whose bounds `T` meets.
pub struct Rank<const N: u8, T: ?Sized>(PhantomData<T>);

pub fn rank<T: ?Sized>(_: &Visit<'_, T>) -> Rank<0, T> {
    Rank(PhantomData)
}

macro_rules! ranks {
    ($($n:literal [$($bounds:tt)*] $visit:ident => $body:expr $(, $parameter:ident)?;)*) => {$(
        impl<T: $($bounds)*> Rank<$n, T> {
            pub fn visit(&self, $visit: Visit<'_, T>) {
                $body
            }

            $(pub fn $parameter(&self, visit: Visit<'_, T>) {
                self.visit(visit);
            })?
        }

        impl<T: ?Sized> Deref for Rank<$n, T> {
            type Target = Rank<{ $n + 1 }, T>;

            fn deref(&self) -> &Self::Target {
                &Rank(PhantomData)
            }
        }
    )*};
}

ranks! {
    0 [MapEntities] visit => visit.by_impl(), parameter;
    1 [MapEntities + ?Sized] visit => match visit {
        Visit::Type(survey) => survey.has_handles |= crate::entity::maps_itself::<T>(),
        Visit::Value(value, map) => value.map_entities(map),
    }, parameter;
    2 [MapFields + ?Sized] visit => T::visit(visit);
    3 [?Sized] visit => visit.out_of_reach::<T>();
}

impl<T: Any> Rank<3, T> {
    /// A type parameter with no bound. Only its id tells that it is a handle.
    pub fn parameter(&self, mut visit: Visit<'_, T>) {
        fn visit_as<H: MapEntities + Any, T: Any>(visit: &mut Visit<'_, T>) -> bool {
            let is_it = TypeId::of::<H>() == TypeId::of::<T>();
            if is_it {
                visit.field(
                    "",
                    |value| (value as &mut dyn Any).downcast_mut::<H>(),
                    |handles| handles.by_impl(),
                );
            }
            is_it
        }
        let is_handle = visit_as::<Entity, T>(&mut visit)
            || visit_as::<Option<Entity>, T>(&mut visit)
            || visit_as::<Vec<Entity>, T>(&mut visit);
        if !is_handle {
            self.visit(visit);
        }
    }
}

impl<T: ?Sized> Rank<4, T> {
    pub fn parameter(&self, visit: Visit<'_, T>) {
        visit.out_of_reach::<T>();
    }
}

/// For a field of a packed struct or a union, which cannot be borrowed.
pub fn out_of_reach<T, F: ?Sized>(visit: &mut Visit<'_, T>, name: &'static str) {
    visit.field(name, |whole| Some(whole), |whole| whole.out_of_reach::<F>());
}

/// Shows that exactly `T` has `MapEntities`. A function of the user's could swap the untyped list.
pub struct Mapped<T: ?Sized>(fn(Visit<'_, Values>), PhantomData<fn(&T) -> &T>);

impl<T: MapEntities + 'static> super::Type<T> {
    pub const MAPPED: Option<Mapped<T>> = Some(Mapped(Describe::<T>::MAP_VALUES, PhantomData));
}

impl<T: MapFields + 'static> Describe<T> {
    /// Lets scenes reach a component's handles: by its `MapEntities`, or else through its fields.
    pub const fn with_handles(mut self, mapped: Option<Mapped<T>>) -> Self {
        self.0.handles = match mapped {
            Some(Mapped(visit, _)) => Some(visit),
            None => const { through_fields::<T>() },
        };
        self
    }
}

const fn through_fields<T: MapFields + 'static>() -> Option<fn(Visit<'_, Values>)> {
    if !T::ANY {
        return None;
    }
    Some(|mut list| list.field("", |list| Some(list.as_mut_slice::<T>()), MapFields::visit))
}
