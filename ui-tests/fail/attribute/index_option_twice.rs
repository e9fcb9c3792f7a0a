use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);
#[derive(Component)]
struct Health(u32);
#[derive(Component)]
struct Alive;

#[index(key = Pos, with = Alive, with = Health)]
struct Broken;

fn main() {}
