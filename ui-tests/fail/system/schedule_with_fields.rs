use ecs::prelude::*;

#[schedule]
struct Physics(u32);

fn main() {}
