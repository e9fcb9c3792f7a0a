use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);
#[derive(Resource)]
struct Time(f32);

#[system(with = Time)]
fn walk(pos: &mut Pos) {}

fn main() {}
