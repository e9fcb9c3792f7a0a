use ecs::prelude::*;
use test_attribute::becomes;

#[derive(Component)]
struct Health(u32);

#[derive(Bundle)]
#[becomes(#[repr(packed)] struct Hero { health: Health })]
struct Hero {
    health: Health,
}

fn main() {}
