use ecs::prelude::*;

mod fake {
    pub use ecs::*;

    pub mod __private {
        pub use ecs::__private::*;

        pub struct Access;

        impl Access {
            pub const fn field(_: &str, _: &ecs::__private::Access) {}

            #[allow(non_snake_case)]
            pub const fn All(_: &[()]) -> Self {
                Self
            }
        }
    }
}

#[derive(Param)]
#[param(crate = fake)]
struct Hidden<'w, T: Component>(&'w T);

fn main() {}
