use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

#[index(key = (Pos as i32, Pos as i32))]
struct Broken;

impl From<&Pos> for i32 {
    fn from(pos: &Pos) -> Self {
        pos.0
    }
}

fn main() {}
