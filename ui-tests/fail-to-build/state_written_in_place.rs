use ecs::prelude::*;

#[derive(Resource, Clone, PartialEq)]
#[resource(state)]
enum Phase {
    Menu,
}

fn main() {
    World::new().resource_mut::<Phase>();
}
