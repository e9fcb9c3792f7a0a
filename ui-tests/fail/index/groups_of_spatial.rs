use ecs::prelude::*;

#[derive(Component)]
struct Team(u8);

#[derive(Component)]
struct Gold(u32);

#[derive(Component)]
#[index(spatial)]
struct Pos([f32; 2]);

fn count(near: Lookup<Pos>) {
    near.groups();
}

fn main() {}
