use ecs::prelude::*;

#[derive(Component)]
struct Gold(u32);

#[finalizer]
pub fn pay_out(gold: &Gold) {}

fn main() {
    _ = World::new().run((|| {}, (pay_out, SyncPoint)));
}
