use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[derive(Component)]
#[component(requires = Pos)]
struct Player;

fn main() {}
