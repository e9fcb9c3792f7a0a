use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);
#[derive(Resource)]
struct Time(f32);

#[system]
fn walk(pos: &mut Pos, time: &Time) {}

fn main() {}
