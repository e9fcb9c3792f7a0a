use ecs::prelude::*;

fn length(text: &str) -> usize {
    text.len()
}

#[derive(Key)]
struct Broken(#[key(with = length)] u32);

fn main() {}
