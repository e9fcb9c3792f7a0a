use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

fn walk(pos: Pos) {}

fn add(world: &mut World) {
    world.add_systems(walk);
}

fn main() {}
