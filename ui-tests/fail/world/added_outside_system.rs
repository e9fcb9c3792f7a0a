use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

fn read(world: &World) {
    world.query_filtered::<Entity, Added<Pos>>();
}

fn main() {}
