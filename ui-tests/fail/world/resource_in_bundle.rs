use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);
#[derive(Resource)]
struct Time(f32);

fn add(world: &mut World) {
    world.spawn((Pos(1), Time(0.0)));
}

fn main() {}
