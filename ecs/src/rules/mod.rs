//! The checks that run both in the compiler and at run time. Each is one `const fn`, so the two
//! cannot disagree.

mod access;
mod declaration;
mod index_error;
mod key_part;
mod message;
mod signature;

pub use access::{Access, Effect, Mode, Purpose};
pub use declaration::Declaration;
pub use index_error::IndexError;
pub use key_part::{Mention, PartFacts, SourceFacts};
pub(crate) use message::Message;
pub use message::Refusal;
pub use signature::Role;
