use ecs::prelude::*;

#[derive(Component)]
struct Team(u8);

#[derive(Component)]
struct Gold(u32);

#[index(key = Team)]
struct Teams;

fn main() {
    World::new().lookup::<Teams, Entity>().total(Team(1));
}
