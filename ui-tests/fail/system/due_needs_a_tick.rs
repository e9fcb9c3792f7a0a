use ecs::prelude::*;

#[derive(Component)]
#[index(sorted)]
struct Alarm(u64);

#[system(due = Alarm)]
fn ring(alarm: &Alarm) {}

fn main() {}
