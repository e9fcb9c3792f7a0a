//! The contract, a module to a topic, through the public API only.

#[cfg(target_family = "wasm")]
#[macro_use(test)]
extern crate keyed_ecs_tests;

mod changes;
mod commands;
mod common;
mod disabled;
mod dynamic;
mod edges;
mod finalizers;
mod hidden_changes;
mod hierarchy;
mod indexes;
mod initializers;
mod inner_runs;
mod keys;
mod labels;
mod ledger;
mod limits;
mod macros;
mod memory;
mod observers;
mod states;
mod time;

mod order;

mod queries;
mod reflection;
mod relations;
mod required;
mod rollback;
mod row_systems;
mod saving;
mod scenes;
mod scheduler;
mod schedules;
mod soundness;
mod space;
mod sparse;
mod sparseness;

mod systems;
mod threads;
mod transient;
mod twins;
mod unloading;
mod web;
mod world;

/// The model test and the panic injection. `in_some!` and `in_all!` declare their components.
macro_rules! with_sparse_components {
    ($($name:ident: $in_some:ident, $in_all:ident;)*) => {$(
        #[path = "."]
        #[allow(clippy::duplicate_mod, reason = "its components differ each time")]
        mod $name {
            use crate::sparseness::{$in_all as in_all, $in_some as in_some};
            mod model;
            mod panics;
        }
    )*};
}
with_sparse_components! {
    none_sparse: ordinary, ordinary;
    some_sparse: sparse, ordinary;
    all_sparse: sparse, sparse;
}
