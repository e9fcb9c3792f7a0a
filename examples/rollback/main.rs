//! A two-player game on ggrs, which hides lag by guessing the other player's input, and rolls the
//! world back when it guessed wrong.
//!
//! `game.rs` is the game, and knows nothing of ggrs. `session.rs` joins the two, with one
//! `snapshot`, one `checksum` and one `restore`.
//! `view.rs` gives each entity a render handle, which is transient.

#[path = "../cli.rs"]
mod cli;
mod game;
mod peers;
mod session;
#[cfg(test)]
mod tests;
mod view;

use session::{CHECK_DISTANCE, Machine};
use std::process::ExitCode;

const HELP: &str = "\
Two bots shoot crates and each other, under rollback. By default this is ggrs's sync test, which
rolls back on every frame and checks that the replay gives the same world.

Usage: cargo run --release --example rollback -- [flags]

  --frames N   how many to play [default: 10000]
  --udp        play as two peers over UDP on 127.0.0.1, and compare their worlds
  --fault      add a system that is not rolled back, to see the sync test name what differs";

fn main() -> ExitCode {
    cli::run(HELP, |mut flags| {
        let frames = flags.value("--frames")?.unwrap_or(10_000);
        let udp = flags.switch("--udp");
        let fault = flags.switch("--fault");
        flags.finish()?;

        if udp && fault {
            return Err("--fault is for the sync test: leave out --udp".into());
        } else if udp {
            let machines = peers::play(frames)?;
            for (player, machine) in machines.iter().enumerate() {
                let (checksum, rollbacks) = (machine.checksums[frames], machine.rollbacks);
                println!("peer {player}: checksum {checksum:016x} after {rollbacks} rollbacks");
            }
            println!("the peers agree on all {frames} frames");
        } else {
            let mut world = game::new();
            if fault {
                world.add_systems(game::pay_for_time_played);
            }
            let Machine { world, rollbacks, .. } = session::sync_test(world, frames)?;
            println!("{frames} frames, {rollbacks} rollbacks of {CHECK_DISTANCE}: no mismatch");
            let created = world.resource::<view::Renderer>().map_or(0, |own| own.created);
            println!("{created} sprites created, and none leaked");
            println!("scores {:?}, checksum {:016x}", game::scores(&world), world.checksum()?);
        }
        Ok(())
    })
}
