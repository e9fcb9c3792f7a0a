use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);
#[derive(Resource)]
struct Time(f32);

#[system(parallel)]
fn walk(pos: &mut Pos, time: ResMut<Time>) {}

fn main() {}
