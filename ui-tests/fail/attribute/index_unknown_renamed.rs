use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

extern crate ecs as engine;

#[index(crate = engine, key = Pos, colour = "red")]
struct Broken;

fn main() {}
