use ecs::prelude::*;

#[derive(Component)]
#[component(thread = "render")]
struct Broken(std::rc::Rc<u8>);

fn main() {}
