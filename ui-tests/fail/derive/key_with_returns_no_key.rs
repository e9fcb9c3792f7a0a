use ecs::prelude::*;

#[derive(Key)]
struct Broken(#[key(with = str::as_ptr)] String);

fn main() {}
