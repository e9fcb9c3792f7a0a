use ecs::prelude::*;

#[index(unique)]
struct NetId(u64);

fn main() {}
