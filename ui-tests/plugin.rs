//! A library whose systems name private types, for `pass/other_crate.rs`.

use ecs::prelude::*;

/// What the systems change.
#[derive(Component)]
pub struct Heat(pub u32);

#[derive(Component)]
#[index(sorted)]
struct Burning(u8);

#[derive(Component)]
struct Wet;

/// Spawns something that burns.
pub fn light(world: &mut World) -> Entity {
    world.spawn((Heat(0), Burning(0)))
}

/// Heats what burns.
#[system(with = Burning, not = Wet, order = Burning)]
pub fn burn(heat: &mut Heat) {
    heat.0 += 1;
}

/// Fails for each fire that goes out.
#[finalizer(with = Burning, not = Wet)]
pub fn go_out(heat: &Heat) -> Result<(), String> {
    Err(format!("went out at {}", heat.0))
}
