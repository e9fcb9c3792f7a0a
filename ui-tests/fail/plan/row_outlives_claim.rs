use ecs::prelude::*;

fn first(world: &World) -> Option<ecs::PlannedRow<'_>> {
    let mut rows = world.plan().claim();
    rows.iter_mut().next()
}

fn main() {}
