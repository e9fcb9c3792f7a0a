//! Macros that declare a component one way or the other, for the modules that are compiled thrice.

macro_rules! ordinary {
    ($item:item) => {
        $item
    };
}

macro_rules! sparse {
    ($(#[$($attribute:tt)*])* $visibility:vis struct $($rest:tt)*) => {
        $(#[$($attribute)*])* #[component(sparse)] $visibility struct $($rest)*
    };
}

pub(crate) use {ordinary, sparse};
