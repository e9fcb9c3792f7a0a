use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[index(key = Pos, fast)]
struct Broken;

#[system]
fn find(broken: Lookup<Broken>) {
    broken.get(Pos(1));
}

fn main() {}
