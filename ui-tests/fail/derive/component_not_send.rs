use ecs::prelude::*;

#[derive(Component)]
struct Broken(std::rc::Rc<u8>);

fn main() {}
