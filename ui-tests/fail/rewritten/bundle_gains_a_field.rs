use ecs::prelude::*;
use test_attribute::becomes;

#[derive(Component)]
struct Health(u32);

#[derive(Bundle)]
#[becomes(struct Hero { health: Health, note: String })]
struct Hero {
    health: Health,
}

fn main() {}
