use ecs::{PlanBuilder, World};

fn transplant<'w>(plan: PlanBuilder<'w>, other: &'w World) {
    // A plan is claimed in the world that made it, and there is no way to name another.
    plan.claim(other);
}

fn main() {}
