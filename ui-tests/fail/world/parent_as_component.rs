use ecs::prelude::*;

fn apply<T: Component>() {}

fn main() {
    apply::<Parent>();
}
