use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

fn keep(query: Query<'static, &Pos>) {}

fn add(world: &mut World) {
    world.add_systems(keep);
}

fn main() {}
