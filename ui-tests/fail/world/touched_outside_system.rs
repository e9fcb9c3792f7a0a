use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);
#[derive(Component)]
struct Alive;

fn read(world: &World) {
    world.query_filtered::<Entity, Or<(With<Alive>, Touched<Pos>)>>();
}

fn main() {}
