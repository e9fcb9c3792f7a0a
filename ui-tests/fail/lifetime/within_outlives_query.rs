use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

fn narrow(world: &World, root: Entity) -> Query<'_, &Pos> {
    let query = world.query::<&Pos>();
    query.within(root)
}

fn main() {}
