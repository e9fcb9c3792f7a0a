use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);
#[derive(Component)]
struct Name(String);
#[index(key = (Pos, Name), sorted, unique)]
struct Roster;

#[finalizer(order = Roster)]
fn bury(_: &Pos) {}

fn main() {}
