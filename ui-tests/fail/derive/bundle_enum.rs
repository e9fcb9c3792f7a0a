use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[derive(Bundle)]
enum Broken {
    Placed(Pos),
}

fn spawn(world: &mut World, broken: Broken) {
    world.spawn(broken);
}

fn main() {}
