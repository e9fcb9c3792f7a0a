use ecs::prelude::*;

#[derive(Component)]
#[component(thread = "render")]
struct Sprite(u32);

#[system(parallel)]
fn draw(sprite: &Sprite) {}

fn main() {}
