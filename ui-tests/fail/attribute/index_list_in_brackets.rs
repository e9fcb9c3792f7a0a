use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);
#[derive(Component)]
struct Name(String);

#[index(key = [Pos, Name])]
struct Broken;

fn main() {}
