use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

fn forge() -> ecs::Ticket<&'static mut Pos> {
    ecs::Ticket::new(0, 0)
}

fn main() {}
