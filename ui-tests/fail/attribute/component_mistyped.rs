use ecs::prelude::*;

#[derive(Component, Clone)]
#[component(clnoe)]
struct Broken;

fn main() {}
