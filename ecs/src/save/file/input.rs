//! Hands a deserializer to the code that was compiled for a type.
#![allow(unsafe_code, reason = "recovers a deserializer's own type")]

use crate::component::Input;
use serde::Deserializer;

/// serde gives a value's deserializer only as some `D`. Where that is one of the two which each type
/// is compiled for, `read` gets it as such. Nothing in a file depends on this.
pub(super) fn with_input<'de, D: Deserializer<'de>, R>(
    from: D,
    read: impl FnOnce(Input<'_, 'de>) -> R,
) -> R {
    macro_rules! try_as {
        ($feature:literal $variant:ident $type:ty) => {
            #[cfg(feature = $feature)]
            if typeid::of::<D>() == typeid::of::<&mut $type>() {
                let from = std::mem::ManuallyDrop::new(from);
                // SAFETY: the types differ at most in lifetimes. The inner one is `'de`, for which
                // alone `D` is a `Deserializer<'de>`, and the reference does not outlive this call.
                return read(Input::$variant(unsafe { std::mem::transmute_copy(&*from) }));
            }
        };
    }
    try_as!("json" Json serde_json::Deserializer<serde_json::de::StrRead<'de>>);
    try_as!("ron" Ron ron::Deserializer<'de>);
    read(Input::Other(&mut <dyn erased_serde::Deserializer<'de>>::erase(from)))
}
