use ecs::prelude::*;

fn elsewhere() -> ecs::PlanBuilder<'static> {
    let world = World::new();
    world.plan()
}

fn main() {}
