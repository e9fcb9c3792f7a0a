use ecs::prelude::*;

#[derive(Component)]
struct Alive;

#[index(key = Alive, unique)]
struct Broken;

#[system]
fn find(broken: Lookup<Broken>) {
    broken.get(Alive);
}

fn main() {}
