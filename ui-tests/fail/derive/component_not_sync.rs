use ecs::prelude::*;

#[derive(Component)]
struct Broken(std::cell::Cell<u8>);

fn main() {}
