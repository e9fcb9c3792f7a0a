use ecs::prelude::*;

#[derive(Component)]
struct Team(u8);

#[derive(Component)]
struct Gold(u32);

#[index(key = Team, sum = u32)]
struct Wealth;

fn main() {}
