use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

fn read(world: &World, entity: Entity) -> &Pos {
    let query = world.query::<&Pos>();
    query.get(entity).unwrap()
}

fn main() {}
