use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[finalizer]
fn leave(_: &Pos) {}

fn main() {
    World::new().add_initializer(leave);
}
