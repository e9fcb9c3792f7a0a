use ecs::prelude::*;

#[derive(Component)]
struct Tags(Vec<u8>);

#[index(key = each(desc(Tags)))]
struct Broken;

fn main() {}
