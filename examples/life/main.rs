//! Conway's Life on a board with no edges.
//!
//! There is no grid. Each live cell is an entity, and a unique index says who lives where.

#[path = "../cli.rs"]
mod cli;

use ecs::prelude::*;
use std::process::ExitCode;

const HELP: &str = "\
Plays Conway's Life from the R-pentomino, and draws the middle of the board.

Usage: cargo run --release --example life -- [flags]

  --generations N   how many to play [default: 1103, when the pattern settles]";

const R_PENTOMINO: [(i32, i32); 5] = [(1, 0), (2, 0), (0, 1), (1, 1), (1, 2)];

#[derive(Component, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[index(unique)]
struct Cell(i32, i32);

impl Cell {
    fn around(self) -> [Cell; 8] {
        [(-1, -1), (0, -1), (1, -1), (-1, 0), (1, 0), (-1, 1), (0, 1), (1, 1)]
            .map(|(dx, dy)| Cell(self.0 + dx, self.1 + dy))
    }
}

// Commands wait for the end of the tick, so both systems see the same generation.

#[system]
fn deaths(entity: Entity, cell: &Cell, board: Lookup<Cell>, mut commands: Commands) {
    let neighbours = cell.around().iter().filter_map(|cell| board.get(cell)).count();
    if !matches!(neighbours, 2 | 3) {
        commands.despawn(entity);
    }
}

#[system]
fn births(cells: Query<&Cell>, board: Lookup<Cell>, mut commands: Commands) {
    // A place is listed once for each of its live neighbours.
    let mut places: Vec<Cell> = cells.iter().flat_map(|cell| cell.around()).collect();
    places.sort_unstable();
    for listings in places.chunk_by(Cell::eq) {
        if let &[place, _, _] = listings
            && board.get(place).is_none()
        {
            commands.spawn(place);
        }
    }
}

fn play(pattern: &[(i32, i32)], generations: u32) -> Result<World, RunError> {
    let mut world = World::new();
    world.spawn_batch(pattern.iter().map(|&(x, y)| Cell(x, y)));
    world.add_systems((deaths, births));
    for _ in 0..generations {
        world.tick()?;
    }
    Ok(world)
}

fn draw(world: &World) {
    let board = world.lookup::<Cell, Entity>();
    let alive = |x, y| board.get(Cell(x, y)).is_some();
    // A character is twice as tall as it is wide, so it shows two cells.
    for y in (-24..32).step_by(2) {
        let glyph = |x| match (alive(x, y), alive(x, y + 1)) {
            (true, true) => '█',
            (true, false) => '▀',
            (false, true) => '▄',
            (false, false) => ' ',
        };
        println!("{}", (-40..40).map(glyph).collect::<String>().trim_end());
    }
}

fn main() -> ExitCode {
    cli::run(HELP, |mut flags| {
        let generations = flags.value("--generations")?.unwrap_or(1103);
        flags.finish()?;

        let world = play(&R_PENTOMINO, generations)?;
        draw(&world);
        println!("generation {generations} has {} cells", world.len());
        Ok(())
    })
}

#[test]
fn the_r_pentomino_settles_at_116_cells() {
    assert_eq!(play(&R_PENTOMINO, 1103).unwrap().len(), 116);
}
