//! Hints and errors.

use egui::{Label, Response, RichText, Ui};

/// Text of less weight. egui's weak text is too faint to read, so it is told apart by its slant.
pub fn hint(ui: &mut Ui, text: impl Into<String>) -> Response {
    ui.label(RichText::new(text).italics())
}

pub fn show_error(ui: &mut Ui, error: &str) {
    ui.add(Label::new(RichText::new(error).color(ui.visuals().error_fg_color)).wrap());
}
