//! Functions and closures as systems.

#![allow(unsafe_code, reason = "fetches the parameters that the state has claimed")]

use super::erased::ErasedSystem;
use crate::param::{Needs, Param, Source};
use crate::query::Row;
use crate::rules::{Access, Effect};
use crate::support::for_each_tuple;
use std::mem::MaybeUninit;

/// What systems, hooks and observers have in common.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system",
    note = "put `#[system]` on the function to see which parameter is wrong",
    note = "a system is `Send + 'static` (so a closure needs `move`), and its parameters have types",
    note = "a hook is one function, not a tuple"
)]
pub trait SystemFn<M>: Send + 'static {
    /// Nothing outside this crate can name `ErasedSystem`, which seals this trait.
    #[doc(hidden)]
    fn erase(self) -> ErasedSystem;
}

/// A function or closure that a world can run: all its parameters are [`Param`]s, and it returns an
/// [`Outcome`](super::Outcome). `M` is inferred. It is sealed.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a system")]
pub trait System<M>: Finalizer<M> {}

/// A [`#[finalizer]`](macro@crate::finalizer), or a system without options. `M` is inferred. It is
/// sealed.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a finalizer")]
pub trait Finalizer<M>: SystemFn<M> {}

/// An [`#[initializer]`](macro@crate::initializer), or a system without options. `M` is inferred.
/// It is sealed.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an initializer")]
pub trait Initializer<M>: SystemFn<M> {}

/// An [`#[observer]`](macro@crate::observer), or a function without options that takes an
/// [`On`](crate::On). `M` is inferred. It is sealed.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an observer")]
pub trait Observer<M>: SystemFn<M> {}

/// A function's parameters, as a tuple.
pub trait Params {
    type Rows: Row;
    type Held<'a>;
    const ACCESS: Access;
    const PER_ROW: bool = Self::ACCESS.has(Effect::PerRow);

    fn declare(needs: &mut Needs<'_>);

    /// The parameters that are not a row's.
    ///
    /// # Safety
    /// As for [`Param::fetch`].
    unsafe fn hold<'a>(source: &mut Source<'a>) -> Self::Held<'a>;
}

/// A function that takes the parameters `P` and returns `R`.
pub trait Function<P: Params, R>: Send + 'static {
    /// # Safety
    /// As for [`Param::pick`].
    unsafe fn invoke<'a>(&mut self, held: &P::Held<'a>, row: <P::Rows as Row>::Item<'a>) -> R;

    /// # Safety
    /// As for [`Param::fetch`]. No parameter is a row's.
    unsafe fn invoke_once(&mut self, source: &mut Source<'_>) -> R;
}

/// `FnMut`, one step removed. Asked directly with parameters that are not yet inferred, the
/// compiler rejects a function whose type is opaque, such as a returned `impl FnMut(Res<T>)`.
pub trait Takes<Arguments, R> {
    fn take(&mut self, arguments: Arguments) -> R;
}

const NAMES: [&str; 16] = [
    "parameter 1",
    "parameter 2",
    "parameter 3",
    "parameter 4",
    "parameter 5",
    "parameter 6",
    "parameter 7",
    "parameter 8",
    "parameter 9",
    "parameter 10",
    "parameter 11",
    "parameter 12",
    "parameter 13",
    "parameter 14",
    "parameter 15",
    "parameter 16",
];

macro_rules! function {
    ($($name:ident $position:tt)*) => {
        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        impl<$($name: Param),*> Params for ($($name,)*) {
            type Rows = ($($name::Row,)*);
            type Held<'a> = ($(MaybeUninit<$name::Item<'a>>,)*);
            const ACCESS: Access = Access::All(&[$(Access::Named(NAMES[$position], &$name::ACCESS)),*]);

            fn declare(needs: &mut Needs<'_>) {
                $(needs.parameter = $position + 1; $name::declare(needs);)*
            }

            #[inline]
            unsafe fn hold<'a>(source: &mut Source<'a>) -> Self::Held<'a> {
                ($(match const { $name::ACCESS.has(Effect::PerRow) } {
                    true => MaybeUninit::uninit(),
                    // SAFETY: the caller's promise.
                    false => MaybeUninit::new(unsafe { $name::fetch(source) }),
                },)*)
            }
        }

        #[allow(unused_variables)]
        impl<F: FnMut($($name),*) -> R, R, $($name),*> Takes<($($name,)*), R> for F {
            #[inline]
            fn take(&mut self, arguments: ($($name,)*)) -> R {
                self($(arguments.$position),*)
            }
        }

        // The first bound lets the compiler infer the parameters, and the second is the one called.
        #[allow(unused_variables, unused_unsafe)]
        #[diagnostic::do_not_recommend]
        impl<F, R, $($name: Param),*> Function<($($name,)*), R> for F
        where
            F: FnMut($($name),*) -> R + for<'a> Takes<($($name::Item<'a>,)*), R> + Send + 'static,
        {
            #[inline]
            unsafe fn invoke<'a>(&mut self, held: &($(MaybeUninit<$name::Item<'a>>,)*), row: ($(<$name::Row as Row>::Item<'a>,)*)) -> R {
                // SAFETY: the caller's promise.
                Takes::<($($name::Item<'a>,)*), R>::take(self, ($(unsafe { $name::pick(&held.$position, row.$position) },)*))
            }

            #[inline]
            unsafe fn invoke_once(&mut self, source: &mut Source<'_>) -> R {
                // SAFETY: the caller's promise.
                Takes::<($($name::Item<'_>,)*), R>::take(self, ($(unsafe { $name::fetch(source) },)*))
            }
        }
    };
}
for_each_tuple!(function);
