use ecs::prelude::*;

#[derive(Bundle)]
struct Guarded<B>(B);

impl<B> Drop for Guarded<B> {
    fn drop(&mut self) {}
}

fn main() {}
