use ecs::prelude::*;
use test_attribute::becomes;

#[derive(Component)]
#[component(thread = "world")]
struct Shared(std::rc::Rc<u8>);

struct Sendable;

impl From<&Shared> for Sendable {
    fn from(_: &Shared) -> Self {
        Self
    }
}

#[derive(Row)]
#[becomes(struct Seen<'a>(Sendable, &'a Shared);)]
struct Seen<'a>(&'a Shared, &'a Shared);

fn main() {}
