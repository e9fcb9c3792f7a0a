use ecs::prelude::*;

#[derive(Resource)]
struct Time(f32);

#[derive(Param)]
struct Broken<'w> {
    time: Res<'w, Time>,
    count: u32,
}

fn main() {}
