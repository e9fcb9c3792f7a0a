use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

fn read(world: &World, entity: Entity) -> &Pos {
    let pos = world.get::<Pos>(entity).unwrap();
    &pos
}

fn main() {}
