use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[derive(Row)]
enum Broken<'a> {
    Placed(&'a Pos),
}

fn main() {}
