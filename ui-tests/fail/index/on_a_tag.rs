use ecs::prelude::*;

#[derive(Component)]
#[index]
struct Player;

fn main() {}
