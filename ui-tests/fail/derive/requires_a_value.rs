use ecs::prelude::*;

#[derive(Component)]
struct Hp(u32);

#[derive(Component)]
#[component(requires = Hp(3))]
struct Orc;

fn main() {}
