use ecs::prelude::*;

#[derive(Component)]
#[index]
struct Alarm(ecs::Tick);

#[system(due = Alarm)]
fn ring(alarm: &Alarm) {}

fn main() {}
