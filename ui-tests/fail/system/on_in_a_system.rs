use ecs::prelude::*;

struct Hit;

#[system]
fn hurt(hit: On<Hit>) {}

fn main() {}
