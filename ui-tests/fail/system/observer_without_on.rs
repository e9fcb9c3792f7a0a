use ecs::prelude::*;

#[derive(Component)]
struct Health(u32);

#[observer]
fn hurt(health: &mut Health) {}

fn main() {}
