use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

impl Pos {
    #[system]
    fn walk(&mut self) {}
}

fn main() {}
