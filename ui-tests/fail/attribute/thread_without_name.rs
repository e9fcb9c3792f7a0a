use ecs::prelude::*;

#[derive(Resource)]
#[resource(thread)]
struct Broken;

fn main() {}
