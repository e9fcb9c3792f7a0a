use ecs::prelude::*;
use test_attribute::small_or_large;

#[derive(Component)]
struct Small(u8);
#[derive(Component)]
struct Large(String);

#[derive(Bundle)]
struct Hero(small_or_large!());

fn main() {}
