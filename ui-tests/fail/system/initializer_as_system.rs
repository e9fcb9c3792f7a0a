use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[initializer]
fn place(_: &mut Pos) {}

fn main() {
    World::new().add_systems(place);
}
