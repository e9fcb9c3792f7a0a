use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);
#[derive(Component)]
struct Health(u32);

#[system]
fn walk(movers: Query<&mut Pos, &Health>) {}

fn main() {}
