use ecs::prelude::*;

#[derive(Resource)]
struct Time(f32);

#[index(key = Time)]
struct Broken;

fn main() {}
