use ecs::prelude::*;
use test_attribute::becomes;

#[derive(Component)]
struct Health(u32);

#[derive(Row)]
#[becomes(union Seen<'a> { health: &'a Health, other: &'a String })]
struct Seen<'a> {
    health: &'a Health,
}

fn main() {}
