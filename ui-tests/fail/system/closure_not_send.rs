use ecs::prelude::*;

fn add(world: &mut World, shared: std::rc::Rc<u8>) {
    world.add_systems(move || drop(shared.clone()));
}

fn main() {}
