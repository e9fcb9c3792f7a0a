use ecs::prelude::*;

#[derive(Resource)]
struct Time(f32);

#[system]
fn is_late(time: ResMut<Time>) -> bool {
    time.0 > 1.0
}

fn main() {}
