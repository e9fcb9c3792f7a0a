use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[index(key = Pos, uniqe)]
struct Broken;

fn find(broken: Lookup<Broken>) {
    broken.get(Pos(1));
}

fn main() {}
