use ecs::prelude::*;

#[derive(Component)]
#[index(sorted)]
struct WakeAt(u32);

#[system]
fn wake(due: Rekey<WakeAt, &mut WakeAt>) {}

fn main() {}
