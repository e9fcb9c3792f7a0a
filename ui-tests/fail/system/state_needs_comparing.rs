use ecs::prelude::*;

#[derive(Resource, Clone)]
#[resource(state)]
struct Phase;

fn main() {}
