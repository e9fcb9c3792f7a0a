use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

fn upgrade(world: &World) -> ecs::Ticket<&'static mut Pos> {
    world.plan().ask::<&Pos>()
}

fn main() {}
