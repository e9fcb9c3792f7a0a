//! The window, and pictures of it.

use super::{Flags, Result, SaveFile, Start};
use colony::online::Player;
use colony::ui::{App, Remote};
use egui::{ColorImage, Context, ViewportBuilder, ViewportCommand};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub fn play(flags: Flags, start: Start, steps: usize) -> Result {
    let world = start.world()?;
    open(flags, |context, is_for_picture| {
        let mut app = App::new(context, Box::new(SaveFile), world, steps)?;
        if is_for_picture {
            app.pose();
        }
        Ok(Screen::Local(Box::new(app)))
    })
}

pub fn join(flags: Flags, player: Player) -> Result {
    open(flags, |context, _| Ok(Screen::Remote(Box::new(Remote::new(context, player)))))
}

fn open(mut flags: Flags, screen: impl FnOnce(&Context, bool) -> Result<Screen>) -> Result {
    let picture: Option<PathBuf> = flags.value("--screenshot")?;
    flags.finish()?;
    let viewport = ViewportBuilder::default().with_inner_size([1440.0, 880.0]);
    let options = eframe::NativeOptions { viewport, ..Default::default() };
    let shot = Shot::default();
    let start = |created: &eframe::CreationContext<'_>| {
        let screen =
            screen(&created.egui_ctx, picture.is_some()).map_err(|error| error.to_string())?;
        Ok(Box::new(Window { screen, shot: picture.is_some().then(|| shot.clone()), frames: 0 })
            as _)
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

enum Screen {
    Local(Box<App>),
    Remote(Box<Remote>),
}

struct Window {
    screen: Screen,
    shot: Option<Shot>,
    /// Since there has been a game to show.
    frames: u64,
}

impl eframe::App for Window {
    fn logic(&mut self, context: &Context, _: &mut eframe::Frame) {
        if let Screen::Remote(remote) = &mut self.screen {
            remote.keep_up(context);
        }
    }

    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        /// By then the panels have found their sizes.
        const SETTLED: u64 = 10;
        match &mut self.screen {
            Screen::Local(app) => app.ui(ui),
            Screen::Remote(remote) => remote.ui(ui),
        }
        let Some(shot) = self.shot.clone() else { return };
        self.frames +=
            u64::from(!matches!(&self.screen, Screen::Remote(remote) if remote.is_joining()));
        ui.request_repaint();
        if shot.get().is_some() {
            ui.send_viewport_cmd(ViewportCommand::Close);
        } else if self.frames == SETTLED {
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
