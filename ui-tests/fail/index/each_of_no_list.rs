use ecs::prelude::*;

#[derive(Component)]
struct Team(u8);

#[index(key = each(Team))]
struct Broken;

fn main() {}
