use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

fn first(world: &World) -> Option<&mut [Pos]> {
    let mut query = world.query::<&mut Pos>();
    query.chunks_mut().next()
}

fn main() {}
