//! Functions that are called around a structural change.

mod calling;
mod chain;

pub(crate) use calling::{Aftermath, Hooks, Occasion, sparse_concerns};
