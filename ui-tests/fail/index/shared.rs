use ecs::prelude::*;

#[derive(Component)]
struct Counter(std::sync::Arc<u32>);

#[index(key = Counter)]
struct Broken;

fn main() {}
