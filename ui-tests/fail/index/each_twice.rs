use ecs::prelude::*;

#[derive(Component)]
struct Tags(Vec<u8>);

#[derive(Component)]
struct Links(Vec<Entity>);

#[index(key = (each(Tags), each(Links)))]
struct Broken;

fn main() {}
