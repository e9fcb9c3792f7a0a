use ecs::prelude::*;

#[derive(Component)]
struct Team(u8);

#[index(key = each(Team as u8))]
struct Broken;

fn main() {}
