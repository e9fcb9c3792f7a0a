use ecs::prelude::*;

#[index(key = T)]
struct Broken<T>(T);

fn main() {}
