use ecs::prelude::*;

#[derive(Component, Key)]
#[index]
struct Name(String);

fn find(names: Lookup<Name>) {
    names.find("ada");
}

fn main() {}
