use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);
#[derive(Component)]
struct Health(u32);

#[system(parallel)]
fn walk(pos: &Pos, others: Query<&mut Health>) {}

fn main() {}
