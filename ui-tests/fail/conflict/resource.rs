use ecs::prelude::*;

#[derive(Resource)]
struct Time(f32);

#[system]
fn advance(before: Res<Time>, after: Option<ResMut<Time>>) {}

fn main() {}
