use ecs::prelude::*;

#[derive(Resource)]
struct Time(f32);

#[system]
fn reset(world: &mut World, time: Res<Time>) {}

fn main() {}
