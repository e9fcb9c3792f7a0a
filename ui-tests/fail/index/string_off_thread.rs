use ecs::prelude::*;

#[derive(Component)]
struct Name(String);
#[derive(Component)]
#[component(thread = "render")]
struct Sprite(u32);

#[index(key = (Sprite, Name))]
struct Broken;

fn main() {}
