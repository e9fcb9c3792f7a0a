//! Functions that are called around a structural change, or for a triggered event.

mod aftermath;
mod calling;
mod observers;
mod registry;

pub(crate) use aftermath::Aftermath;
pub(crate) use calling::Occasion;
pub(crate) use registry::{Hooks, sparse_concerns};
