use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

struct Cell(i32);

#[index(key = Pos as Cell)]
struct Broken;

impl From<&Pos> for Cell {
    fn from(pos: &Pos) -> Self {
        Self(pos.0)
    }
}

fn main() {}
