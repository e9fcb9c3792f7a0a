use ecs::prelude::*;

#[derive(Component)]
struct Alive;
#[derive(Resource)]
struct Time(f32);

#[system(with = Alive)]
fn is_late(time: Res<Time>) -> bool {
    time.0 > 1.0
}

fn main() {}
