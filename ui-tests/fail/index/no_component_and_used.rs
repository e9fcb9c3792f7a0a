use ecs::prelude::*;

struct Plain(u8);

#[index(key = Plain, unique)]
struct Broken;

#[system]
fn find(broken: Lookup<Broken>) {
    broken.get(Plain(1));
}

fn main() {}
