use ecs::prelude::*;

type E = Entity;

#[system]
fn f(_: E, _: E, _: E, _: E, _: E, _: E, _: E, _: E, _: E, _: E, _: E, _: E, _: E, _: E, _: E, _: E, _: E) {}

fn main() {}
