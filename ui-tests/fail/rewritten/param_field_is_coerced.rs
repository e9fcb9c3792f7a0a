use ecs::prelude::*;
use test_attribute::becomes;

#[derive(Param)]
#[becomes(struct All<'w>(&'w World);)]
struct All<'w>(&'w mut World);

fn main() {}
