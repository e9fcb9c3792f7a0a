//! The line under the controls.

use egui::Ui;

const HINT: &str =
    "Click or drag to select, right-click to send. Scroll to zoom, right-drag to pan.";

/// What the player last did, or why it failed. After a moment the hint is back.
#[derive(Default)]
pub struct News {
    text: String,
    is_error: bool,
    /// In egui's seconds.
    until: f64,
}

impl News {
    pub fn done(ui: &Ui, text: String) -> Self {
        Self { text, is_error: false, until: ui.input(|input| input.time) + 4.0 }
    }

    pub fn failed(ui: &Ui, text: String) -> Self {
        Self { text, is_error: true, until: ui.input(|input| input.time) + 15.0 }
    }

    pub fn ui(&self, ui: &mut Ui) {
        let seconds = self.until - ui.input(|input| input.time);
        if seconds <= 0.0 {
            ui.weak(HINT);
            return;
        }
        ui.request_repaint_after_secs(seconds as f32);
        let visuals = ui.visuals();
        let color =
            if self.is_error { visuals.error_fg_color } else { visuals.strong_text_color() };
        ui.colored_label(color, &self.text);
    }
}
