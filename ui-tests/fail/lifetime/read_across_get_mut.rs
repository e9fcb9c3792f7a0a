use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

fn copy(mut query: Query<&mut Pos>, entity: Entity) {
    let read = query.get(entity).unwrap();
    query.get_mut(entity).unwrap().0 = read.0;
    assert_eq!(read.0, 0);
}

fn main() {}
