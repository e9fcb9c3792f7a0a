use ecs::prelude::*;

#[derive(Component)]
#[component(thread = world)]
struct Broken(std::rc::Rc<u8>);

fn main() {}
