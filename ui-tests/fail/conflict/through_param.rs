use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[derive(Param)]
struct Map<'w> {
    places: Query<'w, &'static Pos>,
}

#[system]
fn walk(pos: &mut Pos, map: Map) {}

fn main() {}
