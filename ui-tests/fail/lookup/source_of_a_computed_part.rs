use ecs::prelude::*;

#[derive(Component)]
struct Pos(f32);
#[derive(Key)]
struct Cell(i32);

impl From<&Pos> for Cell {
    fn from(pos: &Pos) -> Self {
        Self(pos.0 as i32)
    }
}

#[index(key = Pos as Cell)]
struct Grid;

fn near(pos: &Pos, grid: Lookup<Grid>) {
    grid.find(pos);
}

fn main() {}
