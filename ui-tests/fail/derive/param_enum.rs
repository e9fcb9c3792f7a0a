use ecs::prelude::*;

#[derive(Resource)]
struct Time(f32);

#[derive(Param)]
enum Broken<'w> {
    Clock(Res<'w, Time>),
}

fn main() {}
