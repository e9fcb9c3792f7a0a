use ecs::prelude::*;

#[derive(Key)]
#[derive(Component)]
enum Team {
    Red,
    Blue(u8),
}

fn main() {}
