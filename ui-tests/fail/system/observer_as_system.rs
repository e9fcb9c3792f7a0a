use ecs::prelude::*;

struct Hit;

#[observer]
fn hurt(hit: On<Hit>) {}

fn main() {
    World::new().add_systems(hurt);
}
