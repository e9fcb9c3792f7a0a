use ecs::prelude::*;

#[derive(Component)]
#[component(label)]
struct Name {
    first: String,
    last: String,
}

fn main() {}
