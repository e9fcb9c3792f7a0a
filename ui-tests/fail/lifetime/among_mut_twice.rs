use ecs::prelude::*;

#[derive(Component)]
struct Health(u8);

#[derive(Component)]
struct Pos(f32, f32);

#[derive(Component)]
struct Team(u8);

#[index(key = (Team, Pos), spatial)]
struct Armies;

fn main() {
    let world = World::new();
    let mut armies = world.lookup::<Armies, &mut Health>();
    let side = armies.among_mut(Team(0));
    let _ = (side.near_mut([0.0, 0.0], 1.0), side.near_mut([0.0, 0.0], 1.0));
}
