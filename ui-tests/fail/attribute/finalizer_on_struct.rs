use ecs::prelude::*;

#[finalizer]
struct Broken;

fn main() {}
