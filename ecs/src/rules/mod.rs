//! The checks that run both in the compiler and at run time. Each is one `const fn`, so the two
//! cannot disagree.

mod access;
mod declaration;
mod message;
mod signature;

pub use access::{Access, Effect, Mode, Purpose};
pub use declaration::{Declaration, IndexError, Mention, PartFacts};
pub(crate) use message::Message;
pub use message::Refusal;
pub use signature::Role;
