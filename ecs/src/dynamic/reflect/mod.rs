//! Reading and writing any component or resource by its id.

#[cfg(feature = "serde")]
mod aliases;
mod calls;
#[cfg(feature = "serde")]
mod from_serde;
#[cfg(feature = "serde")]
mod merge;
#[cfg(feature = "serde")]
mod to_serde;
mod tree;

pub use tree::Reflected;
