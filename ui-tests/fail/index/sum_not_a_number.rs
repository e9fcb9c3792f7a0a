use ecs::prelude::*;

#[derive(Component)]
struct Team(u8);

#[derive(Component)]
struct Gold(u32);

#[derive(Component)]
struct Name(String);

#[index(key = Team, sum = Name)]
struct Names;

fn main() {}
