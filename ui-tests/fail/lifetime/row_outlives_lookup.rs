use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);
#[derive(Component)]
struct Health(u32);
#[derive(Component)]
struct Name(String);
#[index(key = (Pos, Name), sorted, unique)]
struct Roster;

fn read(world: &World) -> Option<&Health> {
    let roster = world.lookup::<Roster, &Health>();
    roster.get((Pos(1), "ada"))
}

fn main() {}
