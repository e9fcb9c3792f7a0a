use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

fn all(world: &World) -> Vec<&mut Pos> {
    let mut query = world.query::<&mut Pos>();
    query.iter_mut().collect()
}

fn main() {}
