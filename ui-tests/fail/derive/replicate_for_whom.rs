use ecs::prelude::*;

#[derive(Component)]
#[component(replicate = "team")]
struct Broken(u8);

fn main() {}
