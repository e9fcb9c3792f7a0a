use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);
#[derive(Component)]
struct Health(u32);
#[derive(Component)]
struct Name(String);
#[index(key = (Pos, Name), sorted, unique)]
struct Roster;

fn swap(mut roster: Lookup<Roster, &mut Health>) {
    let ada = roster.get_mut((Pos(1), "ada"));
    let again = roster.get_mut((Pos(1), "ada"));
    drop((ada, again));
}

fn main() {}
