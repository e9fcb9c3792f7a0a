//! The command line.

#[path = "../../../../../cli.rs"]
mod cli;
mod join;
mod serve;
#[cfg(feature = "window")]
mod window;

use cli::{Flags, Result};
use colony::{SaveSlot, replay, rules};
use ecs::World;
use std::fs::{self, File};
use std::io::Write;
use std::process::ExitCode;
use std::time::{Duration, Instant};

const HELP: &str = "\
Two colonies of 10,000 units that gather, build and fight.

usage: cargo colony [--seed N | --load] [--steps N] [--screenshot FILE.png]
       cargo colony --headless [--seed N | --load] [--steps N] [--rollback]
       cargo colony --serve [ADDRESS] [--seed N | --load] [--steps N] [--secure] [--public ADDRESS] [--console]
       cargo colony --join ADDRESS [--team NAME | --token FILE] [--headless | --screenshot FILE.png]

  --seed N           picks the map (default 1)
  --load             starts from the saved game
  --steps N          plays so many first (default 0, or 600 with --headless)
  --screenshot FILE  writes a picture of the window, and ends
  --headless         opens no window
  --rollback         restores snapshots at random, and fails if a replay differs

  --serve [ADDRESS]  runs the game for two players (default 127.0.0.1:7777, and port 0 is any)
  --secure           lets in only players with a token, which it writes to amber.token and azure.token.
                     That is always so at any address but 127.0.0.1
  --public ADDRESS   where players reach it, if not where it listens
  --console          reads the commands pause, play and save, and ends when its input does
  --join ADDRESS     plays one colony of a server's game
  --team NAME        amber or azure, even if that has a player (default: one that is free)
  --token FILE       a secure server's token, which works once and names the colony

Space pauses. The saved game is colony.save in the current folder.";

const SAVE_FILE: &str = "colony.save";

/// Reads the command line.
pub fn main() -> ExitCode {
    cli::run(HELP, |mut flags| {
        if let Some(address) = flags.value("--join")? {
            return join::run(flags, address);
        }
        let (start, steps) = (Start::read(&mut flags)?, flags.value("--steps")?);
        if flags.switch("--serve") {
            serve::run(flags, start, steps.unwrap_or(0))
        } else if flags.switch("--headless") {
            headless(flags, start, steps.unwrap_or(600))
        } else {
            window::play(flags, start, steps.unwrap_or(0))
        }
    })
}

#[cfg(not(feature = "window"))]
mod window {
    use super::{Flags, Result, Start};

    const LACKING: &str =
        "this build has no window: add --headless, or build with `--features window`";

    pub fn play(_: Flags, _: Start, _: usize) -> Result {
        Err(LACKING.into())
    }

    pub fn join(_: Flags, _: colony::online::Player) -> Result {
        Err(LACKING.into())
    }
}

/// The game to begin with.
#[derive(Clone, Copy)]
enum Start {
    New { seed: u64 },
    Saved,
}

impl Start {
    fn read(flags: &mut Flags) -> Result<Self> {
        match (flags.value("--seed")?, flags.switch("--load")) {
            (seed, false) => Ok(Self::New { seed: seed.unwrap_or(1) }),
            (None, true) => Ok(Self::Saved),
            (Some(_), true) => Err("a saved game has its map: leave out --seed or --load".into()),
        }
    }

    fn world(self) -> Result<World> {
        match self {
            Self::New { seed } => rules::new_game(seed),
            Self::Saved => {
                let mut world = rules::empty_world()?;
                colony::load(&mut world, &SaveFile).map(|()| world)
            }
        }
    }
}

fn headless(mut flags: Flags, game: Start, steps: usize) -> Result {
    let rollback = flags.switch("--rollback");
    flags.finish()?;
    let (mut world, start) = (game.world()?, Instant::now());
    if rollback {
        let seed = if let Start::New { seed } = game { seed } else { 1 };
        let replayed = replay::play_with_rollbacks(&mut world, steps, seed)?;
        println!("{replayed} steps were played again after a rollback, and each came out the same");
    } else {
        (0..steps).try_for_each(|_| world.tick())?;
    }
    let (time, checksum) = (start.elapsed(), world.checksum()?);
    println!("{steps} steps in {time:.2?}: {} entities, checksum {checksum:016x}", world.len());
    Ok(())
}

/// Calls `step` at the pace of the game, until it gives `false`. A machine that cannot keep up plays more slowly.
fn at_game_pace(mut step: impl FnMut() -> Result<bool>) -> Result {
    let mut due = Instant::now();
    while step()? {
        due = Instant::now().max(due + Duration::from_secs_f32(1.0 / rules::STEPS_PER_SECOND));
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
    }
    Ok(())
}

struct SaveFile;

impl SaveSlot for SaveFile {
    fn write(&self, bytes: &[u8]) -> Result {
        let draft = format!("{SAVE_FILE}.new");
        let write = || {
            let mut file = File::create(&draft)?;
            file.write_all(bytes)?;
            file.sync_all()?;
            fs::rename(&draft, SAVE_FILE)
        };
        write().map_err(|error| format!("cannot write {SAVE_FILE}: {error}").into())
    }

    fn read(&self) -> Result<Vec<u8>> {
        fs::read(SAVE_FILE).map_err(|error| format!("cannot read {SAVE_FILE}: {error}").into())
    }
}
