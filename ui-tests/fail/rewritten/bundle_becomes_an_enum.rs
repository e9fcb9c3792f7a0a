use ecs::prelude::*;
use test_attribute::becomes;

#[derive(Bundle)]
#[becomes(enum Hero { Named(String) })]
struct Hero {}

fn main() {}
