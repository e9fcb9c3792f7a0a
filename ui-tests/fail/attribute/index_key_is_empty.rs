use ecs::prelude::*;

#[index(key =)]
struct Broken;

fn main() {}
