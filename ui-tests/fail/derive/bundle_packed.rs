use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[derive(Bundle)]
#[repr(packed)]
struct Broken(Pos);

fn spawn(world: &mut World, broken: Broken) {
    world.spawn(broken);
}

fn main() {}
