use ecs::prelude::*;

#[derive(Key)]
struct Broken(#[key(skip, with = str::len)] String);

fn main() {}
