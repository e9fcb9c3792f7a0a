//! The game on a screen. It knows egui, and nothing of windows or browsers.

mod app;
mod camera;
mod canvas;
mod draw;
mod map;
mod news;
#[cfg(all(feature = "online", not(target_family = "wasm")))]
mod remote;
mod score;
mod selection;
mod timeline;

pub use app::App;
#[cfg(all(feature = "online", not(target_family = "wasm")))]
pub use remote::Remote;

fn set_style(context: &egui::Context) {
    context.set_theme(egui::Theme::Dark);
    context.global_style_mut(|style| {
        style.visuals.panel_fill = egui::Color32::from_rgb(22, 27, 34);
        style.visuals.weak_text_color = Some(egui::Color32::from_gray(150));
    });
}
