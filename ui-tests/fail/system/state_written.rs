use ecs::prelude::*;

#[derive(Resource, Clone, PartialEq)]
#[resource(state)]
enum Phase {
    Menu,
}

#[system]
fn quit(phase: ResMut<Phase>) {}

fn main() {}
