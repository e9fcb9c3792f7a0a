use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[derive(Row)]
struct Mover<'a>(&'a mut Pos);

fn first(world: &World) -> Option<Mover<'_>> {
    let mut query = world.query::<Mover>();
    query.iter_mut().next()
}

fn main() {}
