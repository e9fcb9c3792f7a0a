use ecs::prelude::*;

struct Forged;

impl Bundle for Forged {
    fn each(_: usize, _: &mut impl FnMut(&'static ecs::__private::Descriptor, usize)) {}
}

fn main() {}
