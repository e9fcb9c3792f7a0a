use ecs::prelude::*;

#[derive(Component)]
struct Health(u32);

macro_rules! bundle {
    ($repr:meta) => {
        #[derive(Bundle)]
        #[repr(C, $repr)]
        struct Hero(Health);
    };
}
bundle!(packed(1));

fn main() {}
