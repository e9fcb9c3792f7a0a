use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);
#[derive(Component)]
struct Name(String);

type Place = Pos;

#[index(key = (Pos, Name, desc(Place)))]
struct Broken;

fn main() {}
