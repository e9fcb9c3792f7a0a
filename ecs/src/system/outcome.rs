//! What a system returns. A function's type cannot carry options, but its return type can, so
//! `#[system(..)]` turns `()` into a [`Done`] that names them.

use super::options::{NoOptions, RowOptions};
use std::fmt;
use std::marker::PhantomData;

/// Nothing outside this crate can name it, or so implement its subtraits.
pub trait Sealed {}

/// What a system may return: `()`, or `Result<(), E>` where `E: Display`. It is sealed.
#[diagnostic::on_unimplemented(
    message = "a system cannot return `{Self}`",
    note = "return `()`, or `Result<(), E>` where `E` implements `Display`"
)]
pub trait Outcome: Sealed {
    #[doc(hidden)]
    type Options: RowOptions;
    /// The same, carrying the options `O`.
    #[doc(hidden)]
    type With<O>;

    #[doc(hidden)]
    fn with<O>(self) -> Self::With<O>;

    /// Keeps the text of its error, unless there is one already.
    #[doc(hidden)]
    fn report(self, first_error: &mut Option<String>);
}

/// What a finalizer, or a function with system options, returns in place of `()`.
pub struct Done<O>(PhantomData<fn() -> O>);

impl<O> fmt::Debug for Done<O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("()")
    }
}

/// `!`, which is what a closure that only panics returns. Stable Rust cannot name it otherwise.
type Never = <fn() -> ! as Returns>::Output;

pub trait Returns {
    type Output;
}

impl<T> Returns for fn() -> T {
    type Output = T;
}

macro_rules! successes {
    ($([$($generics:tt)*] $type:ty, $options:ty;)*) => {$(
        impl<$($generics)*> Sealed for $type {}

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Outcome for $type {
            type Options = $options;
            type With<New> = Done<New>;

            #[inline]
            fn with<New>(self) -> Done<New> {
                Done(PhantomData)
            }

            #[inline]
            fn report(self, _: &mut Option<String>) {}
        }
    )*};
}
successes! {
    [] (), NoOptions;
    [] Never, NoOptions;
    [O: RowOptions] Done<O>, O;
}

impl<T, E> Sealed for Result<T, E> {}

#[diagnostic::do_not_recommend]
impl<T: Outcome, E: fmt::Display> Outcome for Result<T, E> {
    type Options = T::Options;
    type With<O> = Result<T::With<O>, E>;

    #[inline]
    fn with<O>(self) -> Self::With<O> {
        self.map(T::with)
    }

    #[inline]
    fn report(self, first_error: &mut Option<String>) {
        match self {
            Ok(inner) => inner.report(first_error),
            Err(error) => keep_first(first_error, &error),
        }
    }
}

#[cold]
fn keep_first(first_error: &mut Option<String>, error: &dyn fmt::Display) {
    // The alternate form is where error libraries print their chain of causes.
    first_error.get_or_insert_with(|| format!("{error:#}"));
}
