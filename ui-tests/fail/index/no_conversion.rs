use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[derive(Key)]
struct Cell(i32);

#[index(key = Pos as Cell)]
struct Broken;

fn main() {}
