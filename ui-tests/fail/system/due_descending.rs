use ecs::prelude::*;

#[derive(Component)]
struct Alarm(ecs::Tick);

#[index(key = desc(Alarm), sorted)]
struct Alarms;

#[system(due = Alarms)]
fn ring(alarm: &Alarm) {}

fn main() {}
