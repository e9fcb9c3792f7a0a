use ecs::prelude::*;

#[derive(Component, Clone, PartialEq)]
#[component(state)]
struct Phase;

fn main() {}
