use ecs::prelude::*;

#[derive(Key)]
struct Broken(#[key(with = |text| text.len())] String);

fn main() {}
