use ecs::prelude::*;

struct Color(u8);

#[derive(Component)]
#[index]
struct Paint(Color);

fn main() {}
