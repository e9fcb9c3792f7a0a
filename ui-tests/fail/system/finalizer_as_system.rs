use ecs::prelude::*;

#[derive(Component)]
struct Gold(u32);

#[finalizer]
fn pay_out(gold: &Gold) {}

fn main() {
    World::new().add_systems(pay_out);
}
