//! Functions that are called around a structural change, or for a triggered event.

mod calling;
mod observers;

pub(crate) use calling::{Aftermath, Hooks, Occasion, sparse_concerns};
