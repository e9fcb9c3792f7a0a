//! The handles in a value that has no mapping of its own, and is no container of std's.

use crate::entity::{Map, Portrait, Unreachable};
use std::any::type_name;
use std::fmt::Debug;
use std::marker::PhantomData;
use std::ops::Deref;
use std::panic::UnwindSafe;

/// Each rank dereferences to the next, so a call of `map` goes to the first whose bounds `T` meets.
pub struct Opaque<const RANK: u8, T: ?Sized>(PhantomData<T>);

pub fn opaque<T: ?Sized>(_: &T) -> Opaque<0, T> {
    Opaque(PhantomData)
}

macro_rules! ranks {
    ($($rank:literal)*) => {$(
        impl<T: ?Sized> Deref for Opaque<$rank, T> {
            type Target = Opaque<{ $rank + 1 }, T>;

            fn deref(&self) -> &Self::Target {
                &Opaque(PhantomData)
            }
        }
    )*};
}
ranks!(0 1 2);

/// It holds none, since an `Entity` is not `UnwindSafe`.
impl<T: UnwindSafe + ?Sized> Opaque<0, T> {
    pub fn map(&self, _: &mut T, _: Map<'_>) {}
}

/// Its serde code reaches them, if its `Debug` shows that nothing is lost on the way.
#[cfg(feature = "serde")]
impl<T: serde::Serialize + serde::de::DeserializeOwned + Debug> Opaque<1, T> {
    pub fn map(&self, value: &mut T, map: Map<'_>) {
        use crate::dynamic::{Reflected, rebuild, with_handles_mapped};
        let (mut handles, mut changes) = (0, false);
        let mapped = with_handles_mapped(value, &mut |old| {
            let new = map(old);
            (handles, changes) = (handles + 1, changes || new != old);
            new
        });
        let rebuilt = |tree: Option<Reflected>| rebuild::<T>(tree?).ok();
        if changes {
            let name = type_name::<T>();
            *value = rebuilt(mapped)
                .unwrap_or_else(|| panic!("the `Deserialize` of `{name}` refuses its new handles"));
            return;
        }
        Unreachable::report_if::<T>(|| {
            let shown = Portrait::of(value);
            shown.handles > handles
                || handles > 0 && rebuilt(mapped).is_none_or(|copy| Portrait::of(&copy) != shown)
        });
    }
}

/// Its `Debug` shows whether it holds any.
impl<T: Debug + ?Sized> Opaque<2, T> {
    pub fn map(&self, value: &mut T, _: Map<'_>) {
        Unreachable::report_if::<T>(|| Portrait::of(&&*value).handles > 0);
    }
}

/// Such as a trait object, or a type parameter.
impl<T: ?Sized> Opaque<3, T> {
    pub fn map(&self, value: &mut T, _: Map<'_>) {
        Unreachable::report_if::<T>(|| may_hold_handles::<T>(size_of_val(value)));
    }
}

/// By its size and name alone: it has room for a pointer, and not all of it is from crates that know
/// no `Entity`.
pub(super) fn may_hold_handles<T: ?Sized>(size: usize) -> bool {
    let mut paths =
        type_name::<T>().split(|own: char| !own.is_alphanumeric() && !"_:".contains(own));
    let is_unknown = |path: &str| match path.split_once("::") {
        Some((root, _)) => !["core", "alloc", "std", "glam", "uuid"].contains(&root),
        None => path == "dyn",
    };
    size >= size_of::<usize>() && paths.any(is_unknown)
}
