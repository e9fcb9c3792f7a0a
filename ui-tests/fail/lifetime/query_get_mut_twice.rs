use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

fn swap(mut query: Query<&mut Pos>, a: Entity, b: Entity) {
    std::mem::swap(query.get_mut(a).unwrap(), query.get_mut(b).unwrap());
}

fn main() {}
