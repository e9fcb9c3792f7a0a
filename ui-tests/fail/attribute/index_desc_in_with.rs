use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);
#[derive(Component)]
struct Health(u32);

#[index(key = Pos, with = desc(Health))]
struct Broken;

fn main() {}
