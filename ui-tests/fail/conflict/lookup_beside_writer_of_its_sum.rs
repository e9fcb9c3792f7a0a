use ecs::prelude::*;

#[derive(Component)]
struct Team(u8);

#[derive(Component)]
struct Gold(u32);

#[index(key = Team, sum = Gold)]
struct Wealth;

#[system]
fn tax(gold: &mut Gold, wealth: Lookup<Wealth>) {}

fn main() {}
