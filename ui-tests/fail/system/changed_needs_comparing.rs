use ecs::prelude::*;

#[derive(Component, Clone)]
struct Pos(f32);

#[system(changed = Pos)]
fn redraw(entity: Entity) {}

fn main() {}
