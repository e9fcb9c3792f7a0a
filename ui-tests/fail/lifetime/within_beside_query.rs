use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

fn walk(mut query: Query<&mut Pos>, root: Entity) {
    let mut room = query.within(root);
    query.for_each(|pos| pos.0 += 1);
    room.for_each(|pos| pos.0 += 1);
}

fn main() {}
