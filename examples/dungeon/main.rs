//! A small roguelike: indexes for the map, the turn order and the packs, a finalizer, states, a
//! scene file, and saving.
//!
//! Start with `model.rs`, then `rules.rs` and `phases.rs`.

mod app;
#[path = "../cli.rs"]
mod cli;
mod level;
mod model;
mod phases;
mod prefabs;
mod rules;
mod save;
#[cfg(test)]
mod tests;
mod view;

use app::App;
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, KeyCode, KeyModifiers};
use std::io::{IsTerminal, stdin, stdout};
use std::process::ExitCode;

const HELP: &str = "\
A small roguelike. Kill the lich (L), take its amulet (\") and carry it to the stairs (<).

Usage: dungeon [--seed NUMBER] [--file PATH]

  --seed NUMBER  which dungeon to play (default: a random one)
  --file PATH    where to save and load (default: dungeon.ron)

Move with the arrows or h, j, k and l, and walk into a rat (r), an orc (o) or the lich to hit it.
Potions (!) heal, and a sword (/) in your pack hits harder. The other keys are on the screen.";

fn main() -> ExitCode {
    cli::run(HELP, |mut flags| {
        let seed = flags.value("--seed")?.unwrap_or_else(|| fastrand::u64(..100_000));
        let file = flags.value("--file")?.unwrap_or_else(|| "dungeon.ron".into());
        flags.finish()?;
        if !stdin().is_terminal() || !stdout().is_terminal() {
            return Err("the game needs a terminal: run it without a pipe or a redirection".into());
        }

        let app = App::new(seed, file)?;
        // This also sets a hook that restores the terminal on a panic.
        let mut terminal = ratatui::try_init()?;
        let result = play(&mut terminal, app);
        ratatui::restore();
        result
    })
}

fn play(terminal: &mut DefaultTerminal, mut app: App) -> cli::Result {
    while !app.done {
        terminal.draw(|frame| view::draw(frame, &app))?;
        // Any other event, such as a resize, only needs the redraw.
        let Some(key) = event::read()?.as_key_press_event() else { continue };
        if !key.modifiers.contains(KeyModifiers::CONTROL) {
            app.press(key.code)?;
        } else if key.code == KeyCode::Char('c') {
            break;
        }
    }
    Ok(())
}
