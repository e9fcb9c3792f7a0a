use ecs::prelude::*;

#[derive(Key)]
#[key(skip)]
struct Broken(u8);

fn main() {}
