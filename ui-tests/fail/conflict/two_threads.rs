use ecs::prelude::*;

#[derive(Component)]
#[component(thread = "render")]
struct Sprite(u32);
#[derive(Component)]
#[component(thread = "audio")]
struct Voice(u32);

#[system]
fn sync(sprites: Query<&Sprite>, voices: Query<&Voice>) {}

fn main() {}
