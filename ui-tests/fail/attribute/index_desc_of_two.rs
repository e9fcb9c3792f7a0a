use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);
#[derive(Component)]
struct Name(String);

#[index(key = desc(Pos, Name), sorted)]
struct Broken;

fn main() {}
