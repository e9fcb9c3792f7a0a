use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);
#[derive(Component)]
struct Name(String);
#[index(key = (Pos, Name), sorted, unique)]
struct Roster;

fn find(roster: Lookup<Roster>) {
    roster.get(("ada", Pos(1)));
}

fn main() {}
