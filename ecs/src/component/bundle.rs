//! Bundles, which tell storage where their components lie.
#![allow(unsafe_code, reason = "storage copies components from the offsets that a bundle gives")]

use super::{Component, Descriptor, Stored};
use crate::support::for_each_tuple;

/// Components that are spawned, inserted or removed together: a component, a tuple of bundles, or
/// a struct that derives [`Bundle`](derive@crate::Bundle).
///
/// # Safety
/// `each` visits the same parts every time. They are aligned, do not overlap, and together are
/// all that a value of the type holds.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a bundle",
    note = "a bundle is a component, a tuple of bundles or a struct with `#[derive(Bundle)]`",
    note = "a resource goes in with `insert_resource`, and `Parent` with `set_parent`"
)]
pub unsafe trait Bundle: Sized + 'static {
    /// False if no component has `requires`, which spares a program the code for that.
    #[doc(hidden)]
    const MAY_REQUIRE: bool = true;

    /// Calls `visit` with each component's descriptor and its offset, counted from `base`.
    #[doc(hidden)]
    fn each(base: usize, visit: &mut impl FnMut(&'static Descriptor, usize));
}

// SAFETY: the one part is the whole value.
#[diagnostic::do_not_recommend]
unsafe impl<T: Component> Bundle for T {
    const MAY_REQUIRE: bool = Descriptor::of::<T>().requires.is_some();

    #[inline(always)]
    fn each(base: usize, visit: &mut impl FnMut(&'static Descriptor, usize)) {
        visit(Descriptor::of::<T>(), base);
    }
}

/// A bundle of a type that only this crate may insert.
#[repr(transparent)]
pub(crate) struct Unchecked<T>(pub T);

// SAFETY: the one part is the whole value.
unsafe impl<T: Stored> Bundle for Unchecked<T> {
    const MAY_REQUIRE: bool = false;

    #[inline(always)]
    fn each(base: usize, visit: &mut impl FnMut(&'static Descriptor, usize)) {
        visit(Descriptor::of::<T>(), base);
    }
}

macro_rules! tuple {
    ($($name:ident $position:tt)*) => {
        // SAFETY: each element is visited at its own offset.
        unsafe impl<$($name: Bundle),*> Bundle for ($($name,)*) {
            const MAY_REQUIRE: bool = false $(|| $name::MAY_REQUIRE)*;

            #[inline(always)]
            #[allow(unused_variables)]
            fn each(base: usize, visit: &mut impl FnMut(&'static Descriptor, usize)) {
                $($name::each(base + std::mem::offset_of!(Self, $position), visit);)*
            }
        }
    };
}
for_each_tuple!(tuple);
