//! Widgets for a [`Reflected`] value.

use crate::scalar;
use ecs::Entity;
use ecs::dynamic::{Reflected, Value};
use egui::{Align, Button, Checkbox, ComboBox, DragValue, Id, Label, Layout, Ui, WidgetText, vec2};

/// How many items of a list are shown at once.
const PAGE: usize = 20;
const NAME_WIDTH: f32 = 84.0;

/// One frame's editing of one value.
pub struct Editor {
    writable: bool,
    /// `Ok` if the value was changed, and `Err` if what was typed is no value.
    pub edit: Option<Result<(), String>>,
    /// A handle that was clicked.
    pub followed: Option<Entity>,
}

impl Editor {
    pub fn new(writable: bool) -> Self {
        Self { writable, edit: None, followed: None }
    }

    /// `id` tells this part of the value from all others. `label` is the widget that names it.
    pub fn ui(&mut self, ui: &mut Ui, id: Id, label: Id, value: &mut Reflected) {
        let layout = if is_one_line(value) {
            Layout::left_to_right(Align::Min)
        } else {
            Layout::top_down(Align::Min)
        };
        match value {
            Reflected::Scalar(value) => self.scalar(ui, id, label, value),
            Reflected::Struct(fields) => {
                for (name, field) in fields {
                    named(ui, &*name, field, |ui, label, field| {
                        self.ui(ui, id.with(&*name), label, field)
                    });
                }
            }
            Reflected::Tuple(fields) if fields.is_empty() => {}
            Reflected::Tuple(fields) => {
                let all = |ui: &mut Ui| {
                    for (position, field) in fields.iter_mut().enumerate() {
                        self.ui(ui, id.with(position), label, field);
                    }
                };
                ui.with_layout(layout, all);
            }
            Reflected::Optional(option) => {
                ui.with_layout(layout, |ui| {
                    let mut is_some = option.is_some();
                    let text = if is_some { "Some" } else { "None" };
                    if self.changes(ui, Checkbox::new(&mut is_some, text)) {
                        *option = is_some.then(|| Box::new(Reflected::Blank));
                    }
                    if let Some(inner) = option {
                        self.ui(ui, id, label, inner);
                    }
                });
            }
            Reflected::Variant { name, fields, choices } => {
                if let Some(chosen) = self.choose(ui, id, label, name, choices) {
                    (*name, **fields, self.edit) = (chosen, Reflected::Blank, Some(Ok(())));
                }
                self.ui(ui, id.with(&*name), label, fields);
            }
            Reflected::List(items) => {
                self.list(ui, id, items, Reflected::Blank, |this, ui, id, item| {
                    this.ui(ui, id, label, item)
                });
            }
            Reflected::Map(pairs) => {
                self.list(
                    ui,
                    id,
                    pairs,
                    (Reflected::Blank, Reflected::Blank),
                    |this, ui, id, pair| {
                        this.ui(ui, id.with("key"), label, &mut pair.0);
                        ui.indent(id, |ui| this.ui(ui, id, label, &mut pair.1));
                    },
                );
            }
            Reflected::Blank => {}
            _ => _ = ui.weak("opaque").on_hover_text("Mark the type `save` to see all of it."),
        }
    }

    fn scalar(&mut self, ui: &mut Ui, id: Id, label: Id, value: &mut Value) {
        ui.horizontal(|ui| {
            if let Value::Bool(flag) = value {
                let toggled =
                    ui.add_enabled(self.writable, Checkbox::without_text(flag)).labelled_by(label);
                self.note(toggled.changed());
            } else if !self.writable {
                ui.label(scalar::text(value));
            } else if let Some(typed) = scalar::field(ui, id, label, value) {
                self.edit = Some(typed.map(|typed| *value = typed));
            }
            if let Value::Entity(entity) = *value
                && ui.link("show").clicked()
            {
                self.followed = Some(entity);
            }
        });
    }

    /// The variant that the user has picked in place of `name`.
    fn choose(
        &self,
        ui: &mut Ui,
        id: Id,
        label: Id,
        name: &str,
        choices: &[String],
    ) -> Option<String> {
        if !self.writable {
            ui.label(name);
            return None;
        }
        let mut chosen = name;
        let menu = ComboBox::from_id_salt(id).selected_text(name).show_ui(ui, |ui| {
            choices.iter().for_each(|choice| _ = ui.selectable_value(&mut chosen, choice, choice));
        });
        menu.response.labelled_by(label);
        (chosen != name).then(|| chosen.into())
    }

    fn list<T>(
        &mut self,
        ui: &mut Ui,
        id: Id,
        items: &mut Vec<T>,
        blank: T,
        item_ui: impl Fn(&mut Self, &mut Ui, Id, &mut T),
    ) {
        let mut first = ui.data(|data| data.get_temp(id)).unwrap_or(0_usize);
        ui.horizontal(|ui| {
            let count = ui.weak(format!("{} items", items.len()));
            if items.len() > PAGE {
                let from = DragValue::new(&mut first).prefix("from ").range(0..=items.len() - PAGE);
                ui.add(from).labelled_by(count.id);
            } else {
                first = 0;
            }
            if self.writable && self.changes(ui, Button::new("add").small()) {
                items.push(blank);
            }
        });
        ui.data_mut(|data| data.insert_temp(id, first));
        let mut removed = None;
        for (position, item) in items.iter_mut().enumerate().skip(first).take(PAGE) {
            ui.horizontal_top(|ui| {
                if self.writable && self.changes(ui, Button::new("×").small()) {
                    removed = Some(position);
                }
                ui.vertical(|ui| item_ui(self, ui, id.with(position), item));
            });
        }
        removed.map(|position| items.remove(position));
    }

    /// Adds a widget, a click on which is an edit.
    fn changes(&mut self, ui: &mut Ui, widget: impl egui::Widget) -> bool {
        let clicked = ui.add_enabled(self.writable, widget).clicked();
        self.note(clicked);
        clicked
    }

    fn note(&mut self, changed: bool) {
        if changed {
            self.edit = Some(Ok(()));
        }
    }
}

fn is_one_line(value: &Reflected) -> bool {
    match value {
        Reflected::Tuple(fields) => {
            fields.len() <= 3 && fields.iter().all(|field| matches!(field, Reflected::Scalar(_)))
        }
        Reflected::Optional(inner) => inner.as_deref().is_none_or(is_one_line),
        Reflected::Variant { fields, .. } => **fields == Reflected::Tuple(Vec::new()),
        Reflected::Struct(_) | Reflected::List(_) | Reflected::Map(_) => false,
        _ => true,
    }
}

/// A name and its value, whose widgets are told the name's id. One of several lines goes below the name,
/// so that each level of nesting takes little of the width.
pub fn named(
    ui: &mut Ui,
    name: impl Into<WidgetText>,
    value: &mut Reflected,
    widgets: impl FnOnce(&mut Ui, Id, &mut Reflected),
) {
    if is_one_line(value) {
        row(ui, name, |ui, label| widgets(ui, label, value));
    } else {
        let label = ui.label(name).id;
        ui.indent("value", |ui| widgets(ui, label, value));
    }
}

/// A name, and beside it a value, which is told the name's id.
pub fn row(ui: &mut Ui, name: impl Into<WidgetText>, value: impl FnOnce(&mut Ui, Id)) {
    ui.horizontal_top(|ui| {
        let size = vec2(NAME_WIDTH, ui.spacing().interact_size.y);
        let label = ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), |ui| {
            ui.set_min_size(size);
            ui.add(Label::new(name).truncate()).id
        });
        ui.vertical(|ui| value(ui, label.inner));
    });
}
