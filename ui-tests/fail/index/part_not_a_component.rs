use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

struct Plain(u32);

#[index(key = (Pos, Plain))]
struct Broken;

fn main() {}
