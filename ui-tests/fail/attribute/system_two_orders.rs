use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);
#[derive(Component)]
struct Name(String);
#[index(key = Pos)]
struct Tiles;
#[index(key = (Pos, Name), sorted, unique)]
struct Roster;

#[system(order = (Roster, Tiles))]
fn walk(_: &Pos) {}

fn main() {}
