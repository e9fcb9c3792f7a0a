use ecs::prelude::*;

#[derive(Component, Clone)]
struct Heat(u8);

fn cool(changed: Query<Entity, Changed<Heat>>) {}

fn main() {}
