use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[system]
fn keep(pos: &Pos, mut kept: Local<Option<&'static Pos>>) {
    *kept = Some(pos);
}

fn main() {}
