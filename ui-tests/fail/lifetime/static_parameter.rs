use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

fn keep(pos: &'static Pos, mut kept: Local<Option<&'static Pos>>) {
    *kept = Some(pos);
}

fn add(world: &mut World) {
    world.add_systems(keep);
}

fn main() {}
