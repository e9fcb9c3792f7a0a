use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

fn late(world: &World) {
    let mut plan = world.plan();
    let rows = plan.claim();
    plan.ask::<&mut Pos>();
}

fn main() {}
