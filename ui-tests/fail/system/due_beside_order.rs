use ecs::prelude::*;

#[derive(Component)]
#[index(sorted)]
struct Alarm(ecs::Tick);

#[system(due = Alarm, order = Alarm)]
fn ring(alarm: &Alarm) {}

fn main() {}
