use ecs::prelude::*;

#[derive(Default)]
struct Steps(u32);

#[system]
fn walk(steps: Local<Steps>) {}

fn main() {}
