use ecs::prelude::*;

#[relation]
struct Targets(Entity);

fn main() {}
