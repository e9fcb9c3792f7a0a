use ecs::prelude::*;

#[derive(Key)]
enum Broken {
    #[key(skip)]
    Idle,
}

fn main() {}
