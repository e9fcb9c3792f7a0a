use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

fn widen<'w>(query: Query<'w, &'static Pos>) -> Query<'w, &'static mut Pos> {
    query
}

fn main() {}
