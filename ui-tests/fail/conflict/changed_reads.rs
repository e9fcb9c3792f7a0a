use ecs::prelude::*;

#[derive(Component, Clone, PartialEq)]
struct Heat(u8);

#[system]
fn cool(heat: &mut Heat, changed: Query<Entity, Changed<Heat>>) {}

fn main() {}
