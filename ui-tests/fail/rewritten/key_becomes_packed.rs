use ecs::prelude::*;
use test_attribute::becomes;

#[derive(Key)]
#[becomes(#[repr(packed)] struct Id(u64);)]
struct Id(u64);

fn main() {}
