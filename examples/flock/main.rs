//! A hundred thousand boids that find their neighbours through a spatial index.
//!
//! The simulation is in `boids.rs`: start there.

mod boids;
#[path = "../cli.rs"]
mod cli;
mod picture;
#[cfg(test)]
mod tests;

use indicatif::{ProgressIterator, ProgressStyle};
use std::{fs::File, num::NonZeroUsize, path::PathBuf, process::ExitCode, time::Instant};

const HELP: &str = "\
Lets scattered boids gather into flocks, and draws them, coloured by heading.

Usage: cargo run --release --example flock -- [flags]

  --boids N       how many, at least 1. The sky grows to fit [default: 100000]
  --ticks N       how long they fly [default: 200]
  --threads N     at least 1. The outcome is the same for any [default: all cores]
  --output FILE   where the PNG picture goes [default: flock.png]";

fn main() -> ExitCode {
    cli::run(HELP, |mut flags| {
        let boids = flags.value("--boids")?.map_or(100_000, NonZeroUsize::get);
        let ticks: u32 = flags.value("--ticks")?.unwrap_or(200);
        let threads = flags.value("--threads")?.map(NonZeroUsize::get);
        let output: PathBuf = flags.value("--output")?.unwrap_or("flock.png".into());
        flags.finish()?;
        if threads > Some(ecs::World::MAX_THREADS) {
            return Err(
                format!("--threads is too high: give at most {}", ecs::World::MAX_THREADS).into()
            );
        }

        // Opened first, so that a bad path does not cost a whole run.
        let cannot_write =
            |error| format!("cannot write {}: {error}. Choose another --output", output.display());
        let file = File::create(&output).map_err(cannot_write)?;

        let mut world = boids::scatter(boids);
        if let Some(threads) = threads {
            world.set_threads(threads);
        }

        let bar = ProgressStyle::with_template("{bar:40.cyan/blue} tick {pos}/{len}, {eta} left")?;
        let start = Instant::now();
        for _ in (0..ticks).progress_with_style(bar) {
            world.tick()?;
        }
        let seconds = start.elapsed().as_secs_f64();
        let rate = f64::from(ticks) / seconds;
        println!("{boids} boids, {ticks} ticks in {seconds:.1} s: {rate:.1} ticks per second");

        picture::draw(&world).write_png(file).map_err(cannot_write)?;
        println!("wrote {}", output.display());
        Ok(())
    })
}
