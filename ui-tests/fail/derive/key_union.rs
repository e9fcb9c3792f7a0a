use ecs::prelude::*;

#[derive(Key)]
union Broken {
    bits: u32,
}

fn main() {}
