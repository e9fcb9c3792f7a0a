use ecs::prelude::*;

#[system]
struct Broken;

fn main() {}
