use ecs::prelude::*;

#[derive(Clone)]
struct Steps(u32);

#[system]
fn walk(steps: Local<Steps>) {}

fn main() {}
