use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

fn plan(world: &World) {
    world.plan().filter::<Added<Pos>>();
}

fn main() {}
