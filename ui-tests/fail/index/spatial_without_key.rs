use ecs::prelude::*;

#[index(spatial)]
struct Broken;

fn main() {}
