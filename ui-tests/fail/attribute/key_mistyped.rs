use ecs::prelude::*;

#[derive(Component)]
#[index]
struct Broken(u8, #[key(skipp)] std::sync::Mutex<u8>);

fn main() {}
