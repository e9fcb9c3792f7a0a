//! How a derive reaches the handles in a field, whose type it does not know. Each question is an
//! inherent method that exists if the answer is yes, beside a fallback in [`NoHandles`].

use crate::component::Describe;
use crate::entity::{Entity, Holds, Map, MapEntities, MapFields};
use crate::support::Values;
use std::any::Any;
use std::marker::PhantomData;

/// A field, or a part of one. `N` picks one of a container's type arguments.
pub struct Field<'a, const N: usize, T: ?Sized>(pub &'a mut T);

impl<const N: usize, T: MapEntities + ?Sized> Field<'_, N, T> {
    pub fn by_impl(self, map: Map<'_>) -> bool {
        self.0.map_entities(map);
        true
    }
}

impl<const N: usize, T: MapFields + ?Sized> Field<'_, N, T> {
    pub fn by_derive(self, map: Map<'_>) -> bool {
        self.0.map_fields(map);
        true
    }
}

impl<const N: usize, T: Holds<N> + ?Sized> Field<'_, N, T> {
    pub fn has_part(self) -> bool {
        true
    }

    pub fn each_part(self, visit: impl FnMut(&mut T::Part)) {
        self.0.each_part(visit);
    }
}

impl<const N: usize, T: Any> Field<'_, N, T> {
    /// For a type parameter, of which nothing is known until the program runs.
    pub fn if_entity(self, map: Map<'_>) -> bool {
        fn map_as<H: MapEntities + Any>(any: &mut dyn Any, map: Map<'_>) -> bool {
            any.downcast_mut::<H>().map(|own| own.map_entities(map)).is_some()
        }
        map_as::<Entity>(self.0, map)
            || map_as::<Option<Entity>>(self.0, map)
            || map_as::<Vec<Entity>>(self.0, map)
    }
}

pub trait NoHandles: Sized {
    fn by_impl(self, _: Map<'_>) -> bool {
        false
    }

    fn by_derive(self, _: Map<'_>) -> bool {
        false
    }

    fn has_part(self) -> bool {
        false
    }

    fn each_part(self, _: impl FnMut(&mut ())) {}

    fn if_entity(self, _: Map<'_>) -> bool {
        false
    }
}

impl<const N: usize, T: ?Sized> NoHandles for Field<'_, N, T> {}

impl<T: std::panic::UnwindSafe> super::Type<T> {
    /// A field of a packed struct or a union, which cannot be borrowed. This one holds no handles.
    pub fn out_of_reach() {}
}

/// Shows that exactly `T` has `MapEntities`. A function of the user's could swap the untyped list.
pub struct Mapped<T: ?Sized>(fn(&mut Values, Map<'_>), PhantomData<fn(&T) -> &T>);

impl<T: MapEntities + 'static> super::Type<T> {
    pub const MAPPED: Option<Mapped<T>> = Some(Mapped(Describe::<T>::MAP_VALUES, PhantomData));
}

/// Lets scenes reach a component's handles: by its own `MapEntities`, or else through its fields.
pub const fn with_handles<T: MapFields + 'static>(
    mut describe: Describe<T>,
    own: Option<Mapped<T>>,
) -> Describe<T> {
    describe.0.map_entities = match (own, T::ANY) {
        (Some(Mapped(map_values, _)), _) => Some(map_values),
        (None, true) => Some(|values, map| values.as_mut_slice::<T>().map_fields(map)),
        (None, false) => None,
    };
    describe
}
