use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[system]
fn is_far(pos: &Pos) -> bool {
    pos.0 > 9
}

fn main() {}
