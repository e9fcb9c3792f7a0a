use ecs::__private::{Access, Declared, DeclaredKey, KeyValues};
use ecs::{Index, prelude::*};

#[derive(Component)]
#[index]
struct Team(u32);

struct Liar;

impl Index for Liar {
    type Key = DeclaredKey<Self, true, false, false, false, ()>;
    const DECLARED: Declared = Team::DECLARED;
    const FILTER: Access = Team::FILTER;
}

impl KeyValues<(Team, ()), Team> for Liar {}

fn main() {
    World::new().lookup::<Liar, Entity>().get(Team(0));
}
