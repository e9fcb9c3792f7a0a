use ecs::prelude::*;

#[derive(Component)]
struct Team(u32);
#[index(key = Team)]
struct ByTeam;

impl ecs::Unique for ByTeam {}

fn main() {}
