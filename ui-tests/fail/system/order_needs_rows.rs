use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);
#[derive(Component)]
struct Name(String);
#[derive(Resource)]
struct Time(f32);
#[index(key = (Pos, Name), sorted, unique)]
struct Roster;

#[system(order = Roster)]
fn count(time: Res<Time>) {}

fn main() {}
