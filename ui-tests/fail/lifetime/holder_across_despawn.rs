use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

fn read(world: &mut World, entity: Entity) -> i32 {
    let pos = world.get::<Pos>(entity).unwrap();
    world.despawn(entity).unwrap();
    pos.0
}

fn main() {}
