use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

struct Plain;

#[index(key = Pos, with = Plain)]
struct Broken;

fn main() {}
