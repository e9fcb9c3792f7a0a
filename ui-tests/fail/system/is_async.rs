use ecs::prelude::*;

#[system]
async fn wait() {}

fn main() {}
