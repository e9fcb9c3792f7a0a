use ecs::prelude::*;

#[derive(Component)]
struct Pos(f32, f32);

#[derive(Component)]
struct Team(u8);

#[index(key = (Team, Pos), spatial)]
struct Armies;

fn main() {
    let world = World::new();
    world.lookup::<Armies, Entity>().among(1_u8);
}
