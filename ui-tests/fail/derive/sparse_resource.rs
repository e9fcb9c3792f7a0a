use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[derive(Resource)]
#[resource(sparse)]
struct Clock(u32);

fn main() {}
