use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[derive(Component)]
struct Skills(std::collections::HashSet<u32>);

#[index(key = (Pos, Skills))]
struct Broken;

fn main() {}
