use ecs::prelude::*;

struct Forged;

impl Bundle for Forged {
    const FIELDS: &'static [(usize, &'static ecs::__private::BundleTree)] = &[];
}

fn main() {}
