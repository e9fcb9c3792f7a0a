use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);
#[derive(Component)]
struct Name(String);

#[index(key = (Pos, Name))]
struct Hashed;

fn find(hashed: Lookup<Hashed>) {
    hashed.find(Pos(1));
}

fn main() {}
