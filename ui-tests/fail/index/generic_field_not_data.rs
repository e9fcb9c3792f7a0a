use ecs::prelude::*;

#[derive(Component)]
struct Slot<T>(T);

#[index(key = Slot<fn()>)]
struct Broken;

fn main() {}
