use ecs::prelude::*;

#[derive(Key)]
struct Broken(#[key(with = str::len)] u32);

fn main() {}
