//! Values that one system keeps from run to run.

use std::any::Any;
use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

/// A value that one system keeps from run to run. It starts as `T::default()`.
///
/// ```
/// # use ecs::prelude::*;
/// fn every_other(mut is_odd: Local<bool>) -> bool {
///     *is_odd = !*is_odd;
///     *is_odd
/// }
/// # fn blink() {}
/// World::new().add_systems(blink.run_if(every_other));
/// ```
///
/// A snapshot holds a clone of it, so `T` is `Clone`. A file cannot hold it, so saving is refused while
/// an added system has one. In a game that is saved, keep such a value in a resource.
#[derive(Debug)]
pub struct Local<'w, T>(pub(crate) &'w mut T);

/// A [`Local`] that no snapshot holds and `restore` leaves alone, so `T` need not be `Clone`. It is
/// for buffers and caches, on whose contents no result depends.
#[derive(Debug)]
pub struct Scratch<'w, T>(pub(crate) &'w mut T);

macro_rules! deref {
    ($($name:ident)*) => {$(
        impl<T> Deref for $name<'_, T> {
            type Target = T;

            #[inline]
            fn deref(&self) -> &T {
                self.0
            }
        }

        impl<T> DerefMut for $name<'_, T> {
            #[inline]
            fn deref_mut(&mut self) -> &mut T {
                self.0
            }
        }
    )*};
}
deref!(Local Scratch);

/// What a [`Local`] can hold: any `Clone` type.
#[diagnostic::on_unimplemented(
    message = "`Local<{Self}>` needs `Clone`, so that a snapshot can hold it",
    label = "`{Self}` is not `Clone`",
    note = "add `#[derive(Clone)]` to it, or take `Scratch<{Self}>`, which is not rewound"
)]
pub trait Rewindable: Clone {}

#[diagnostic::do_not_recommend]
impl<T: Clone> Rewindable for T {}

pub(crate) type AnyValue = Box<dyn Any + Send>;

/// The slot of either.
#[derive(Default)]
pub(crate) struct LocalValue {
    /// `None` until its system first runs.
    pub value: RefCell<Option<AnyValue>>,
    /// A `Local`'s.
    clone: Option<fn(&AnyValue) -> AnyValue>,
}

/// A `Scratch`'s value is left behind.
impl Clone for LocalValue {
    fn clone(&self) -> Self {
        let value = self.value.borrow().as_ref().zip(self.clone).map(|(value, clone)| clone(value));
        Self { value: value.into(), clone: self.clone }
    }
}

impl LocalValue {
    pub fn is_rewound(&self) -> bool {
        self.clone.is_some()
    }

    pub fn rewound<T: Clone + Send + 'static>() -> Self {
        let clone = |value: &AnyValue| -> AnyValue {
            Box::new(value.downcast_ref::<T>().expect("the slot's own type").clone())
        };
        Self { value: RefCell::default(), clone: Some(clone) }
    }

    #[inline]
    pub fn typed<T: Default + Send + 'static>(value: &mut Option<AnyValue>) -> &mut T {
        value
            .get_or_insert_with(|| Box::<T>::default())
            .downcast_mut()
            .expect("the slot's own type")
    }
}
