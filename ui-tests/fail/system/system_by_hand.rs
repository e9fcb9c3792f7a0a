struct Physics;

impl ecs::System<()> for Physics {}

fn main() {}
