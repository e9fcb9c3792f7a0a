use ecs::prelude::*;

#[derive(Component)]
struct Team(u8);

#[derive(Component)]
struct Gold(u32);

#[index(key = Team, sum = Gold)]
struct Wealth;

fn count(wealth: Lookup<Wealth, Entity, With<Gold>>) {
    wealth.total(Team(1));
}

fn main() {}
