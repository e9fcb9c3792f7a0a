//! An endless map, streamed through files as a player walks.
//!
//! `game.rs` is the game, whose chests pass ore across the borders of regions. `streaming.rs` keeps
//! only the regions around the player in memory.

#[path = "../cli.rs"]
mod cli;
mod game;
mod streaming;
#[cfg(test)]
mod tests;

use std::process::ExitCode;
use streaming::Folder;

const HELP: &str = "\
A player walks over an endless map. Regions that fall behind go to files in a temporary folder, and
come back when the player does. At the end, every file is read to count the ore.

Usage: cargo run --release --example endless -- [flags]

  --ticks N   how many steps to walk [default: 100000]";

fn main() -> ExitCode {
    cli::run(HELP, |mut flags| {
        let ticks = flags.value("--ticks")?.unwrap_or(100_000);
        flags.finish()?;

        let (mut world, folder) = (game::new(), Folder::temporary()?);
        let reloads = folder.play(&mut world, ticks)?;
        println!(
            "{ticks} steps, {reloads} returns to a region, {} entities in memory",
            world.len()
        );
        let (counted, made) = (folder.count_all(&mut world)?, game::made(&world));
        println!("made:    {made:?}\ncounted: {counted:?}");
        if counted == made { Ok(()) } else { Err("something was made or lost".into()) }
    })
}
