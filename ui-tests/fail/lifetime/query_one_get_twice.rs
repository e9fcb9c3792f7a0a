use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

fn swap(mut one: QueryOne<&mut Pos>) {
    std::mem::swap(one.get(), one.get());
}

fn main() {}
