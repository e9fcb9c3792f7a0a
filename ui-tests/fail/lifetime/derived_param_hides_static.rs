use ecs::prelude::*;

#[derive(Resource)]
struct Time(f32);

#[derive(Param)]
struct Leak(Res<'static, Time>);

fn main() {}
