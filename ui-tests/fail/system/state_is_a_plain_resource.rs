use ecs::prelude::*;

#[derive(Resource, Clone, PartialEq)]
struct Phase;

fn main() {
    World::new().on_enter(Phase, || {});
}
