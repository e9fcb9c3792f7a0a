use ecs::prelude::*;
use test_attribute::becomes;

#[derive(Component, Clone, Copy)]
struct Health(u32);

#[derive(Bundle)]
#[becomes(union Hero { health: Health, note: &'static str })]
struct Hero {
    health: Health,
}

fn main() {}
