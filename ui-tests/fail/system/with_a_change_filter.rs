use ecs::prelude::*;

#[derive(Component)]
struct Pos(f32);

#[system(with = Added<Pos>)]
fn greet(entity: Entity) {}

fn main() {}
