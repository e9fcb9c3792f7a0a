use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);
#[derive(Component)]
struct Health(u32);

#[derive(Row)]
struct Broken<'a> {
    pos: &'a mut Pos,
    health: Health,
}

fn main() {}
