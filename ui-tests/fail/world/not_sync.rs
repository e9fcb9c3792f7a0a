use ecs::prelude::*;

// Asking for `Sync` itself would name every cell inside the world.
trait IsSync {}
#[diagnostic::do_not_recommend]
impl<T: Sync> IsSync for T {}

fn share(world: &World) -> &dyn IsSync {
    world
}

fn main() {}
