//! The contract, a module to a topic, through the public API only.

#[cfg(target_family = "wasm")]
#[macro_use(test)]
extern crate keyed_ecs_tests;

mod changes;
mod commands;
mod common;
mod dynamic;
mod edges;
mod finalizers;
mod hierarchy;
mod indexes;
mod initializers;
mod keys;
mod ledger;
mod limits;
mod macros;
mod memory;
mod model;
mod order;
mod panics;
mod queries;
mod required;
mod row_systems;
mod saving;
mod scenes;
mod scheduler;
mod schedules;
mod soundness;
mod space;
mod sparse;
mod systems;
mod threads;
mod web;
mod world;
