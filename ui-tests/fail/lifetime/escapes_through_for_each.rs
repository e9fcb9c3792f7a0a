use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

fn all(world: &World) -> Vec<&mut Pos> {
    let (mut query, mut kept) = (world.query::<&mut Pos>(), Vec::new());
    query.for_each(|pos| kept.push(pos));
    kept
}

fn main() {}
