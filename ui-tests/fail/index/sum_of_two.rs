use ecs::prelude::*;

#[derive(Component)]
struct Team(u8);

#[derive(Component)]
struct Gold(u32);

#[index(key = Team, sum = (Gold, Team))]
struct Wealth;

fn main() {}
