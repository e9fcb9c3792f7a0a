use ecs::prelude::*;

#[derive(Component)]
#[component(thread = "render")]
struct Sprite(u32);
#[derive(Component)]
#[component(thread = "audio")]
struct Voice(u32);

#[index(key = (Sprite, Voice))]
struct Broken;

fn main() {}
