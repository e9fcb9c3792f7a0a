//! The command line, and the window.

#[path = "../../../../cli.rs"]
mod cli;

use cli::{Flags, Result};
use colony::ui::{App, SaveSlot};
use colony::{replay, rules};
use egui::{ColorImage, ViewportBuilder, ViewportCommand};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

const HELP: &str = "\
Two colonies of 10,000 units that gather, build and fight.

usage: cargo colony [--seed N] [--steps N] [--screenshot FILE.png]
       cargo colony --headless [--seed N] [--steps N] [--rollback]

  --seed N           picks the map (default 1)
  --steps N          plays so many first (default 0, or 600 with --headless)
  --screenshot FILE  writes a picture of the window, and ends
  --headless         opens no window
  --rollback         restores snapshots at random, and fails if a replay differs

Space pauses. Save and Load use colony.save in the current folder.";

const SAVE_FILE: &str = "colony.save";

/// Reads the command line.
pub fn main() -> ExitCode {
    cli::run(HELP, |mut flags| {
        let (seed, steps) = (flags.value("--seed")?.unwrap_or(1), flags.value("--steps")?);
        if flags.switch("--headless") {
            headless(flags, seed, steps.unwrap_or(600))
        } else {
            window(flags, seed, steps.unwrap_or(0))
        }
    })
}

fn headless(mut flags: Flags, seed: u64, steps: usize) -> Result {
    let rollback = flags.switch("--rollback");
    flags.finish()?;
    let (mut world, start) = (rules::new_game(seed)?, Instant::now());
    if rollback {
        let replayed = replay::play_with_rollbacks(&mut world, steps, seed)?;
        println!("{replayed} steps were played again after a rollback, and each came out the same");
    } else {
        (0..steps).try_for_each(|_| world.tick())?;
    }
    let (time, checksum) = (start.elapsed(), world.checksum()?);
    println!("{steps} steps in {time:.2?}: {} entities, checksum {checksum:016x}", world.len());
    Ok(())
}

fn window(mut flags: Flags, seed: u64, steps: usize) -> Result {
    let picture: Option<PathBuf> = flags.value("--screenshot")?;
    flags.finish()?;
    let viewport = ViewportBuilder::default().with_inner_size([1440.0, 880.0]);
    let options = eframe::NativeOptions { viewport, ..Default::default() };
    let shot = Shot::default();
    let start = |created: &eframe::CreationContext<'_>| {
        let app = App::new(&created.egui_ctx, Box::new(SaveFile), seed, steps);
        let mut app = app.map_err(|error| error.to_string())?;
        if picture.is_some() {
            app.pose();
        }
        Ok(Box::new(Window { app, shot: picture.is_some().then(|| shot.clone()) }) as _)
    };
    eframe::run_native("Colony", options, Box::new(start))
        .map_err(|error| format!("cannot open a window ({error}): --headless plays without one"))?;
    let Some(path) = picture else { return Ok(()) };
    let image = shot.get().ok_or("the window was closed before its picture was taken")?;
    write_png(&path, image)
        .map_err(|error| format!("cannot write {}: {error}", path.display()).into())
}

/// Where a screenshot goes.
type Shot = Arc<OnceLock<Arc<ColorImage>>>;

struct Window {
    app: App,
    shot: Option<Shot>,
}

impl eframe::App for Window {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        /// By then the panels have found their sizes.
        const SETTLED: u64 = 10;
        self.app.ui(ui);
        let Some(shot) = self.shot.clone() else { return };
        ui.request_repaint();
        if shot.get().is_some() {
            ui.send_viewport_cmd(ViewportCommand::Close);
        } else if ui.cumulative_frame_nr() == SETTLED {
            ui.request_screenshot(move |image| _ = shot.set(image));
        }
    }
}

fn write_png(path: &Path, image: &ColorImage) -> Result {
    let mut png =
        png::Encoder::new(File::create(path)?, image.width() as u32, image.height() as u32);
    png.set_color(png::ColorType::Rgb);
    png.set_compression(png::Compression::High);
    let pixels = image.pixels().iter().flat_map(|pixel| [pixel.r(), pixel.g(), pixel.b()]);
    let mut writer = png.write_header()?;
    writer.write_image_data(&pixels.collect::<Vec<_>>())?;
    Ok(writer.finish()?)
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
