use ecs::prelude::*;

#[derive(Component)]
#[relation]
enum Order {
    Attack(#[target] Entity),
    Rest,
}

fn main() {}
