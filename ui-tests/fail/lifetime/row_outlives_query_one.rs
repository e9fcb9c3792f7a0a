use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

fn read(world: &World, entity: Entity) -> &Pos {
    let mut one = world.query_one::<&Pos>(entity).unwrap();
    one.get()
}

fn main() {}
