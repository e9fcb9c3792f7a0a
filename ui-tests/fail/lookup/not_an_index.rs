use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

fn find(world: &World) {
    world.lookup::<Pos, Entity>();
}

fn main() {}
