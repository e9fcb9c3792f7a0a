use ecs::prelude::*;

#[derive(Component)]
struct Tags(Vec<u8>);

#[index(key = each(Tags), sorted)]
struct Tagged;

#[system(order = Tagged)]
fn visit(_: &Tags) {}

fn main() {}
