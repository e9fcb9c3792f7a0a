//! Widgets for a [`Reflected`] value.

use crate::edit::{Change, Edit, Step, Subject};
use crate::scalar::{self, Draft};
use crate::text::hint;
use ecs::dynamic::{Reflected, Value};
use ecs::{Entity, World};
use egui::{
    Align, Button, Checkbox, ComboBox, DragValue, Id, Key, Label, Layout, Ui, WidgetText, vec2,
};
use std::cmp::Ordering;

/// How many items of a list are shown at once.
const PAGE: usize = 20;
const NAME_WIDTH: f32 = 84.0;

/// What the user does to all the values in view.
#[derive(Default)]
pub struct Input {
    draft: Option<Draft>,
    /// Whether the draft's field was drawn with the focus in this frame.
    is_typing: bool,
    /// What was typed comes before what was clicked, which may move it.
    typed: Vec<Edit>,
    clicked: Vec<Edit>,
    /// A handle that was clicked.
    pub followed: Option<Entity>,
    /// The next text field takes the focus.
    pub wants_focus: bool,
    /// The prompt's button was clicked.
    pub is_confirmed: bool,
}

impl Input {
    /// Drops what is being typed.
    pub fn cancel(&mut self) {
        self.draft = None;
    }

    /// The frame's edits. Leaving a field makes one, however that is done, but for Escape.
    pub fn end_frame(&mut self, ui: &Ui, world: &World) -> Vec<Edit> {
        let has_left = !std::mem::take(&mut self.is_typing);
        let is_cancelled = ui.input(|input| input.key_pressed(Key::Escape));
        let left =
            self.draft.take_if(|_| has_left || !self.clicked.is_empty()).filter(|_| !is_cancelled);
        self.typed.extend(left.and_then(|draft| draft.into_edit(world)));
        self.typed.drain(..).chain(self.clicked.drain(..)).collect()
    }
}

/// Draws one value, and notes what the user does to it.
pub struct Editor<'a> {
    world: &'a World,
    input: &'a mut Input,
    subject: Subject,
    writable: bool,
    /// To the part that is being drawn.
    path: Vec<Step>,
}

impl<'a> Editor<'a> {
    pub fn new(world: &'a World, input: &'a mut Input, subject: Subject, writable: bool) -> Self {
        Self { world, input, subject, writable, path: Vec::new() }
    }

    /// `label` is the widget that names the value.
    pub fn show(mut self, ui: &mut Ui, label: Id, value: &Reflected) {
        // A field keeps its focus while the entity gains and loses other components.
        self.ui(ui, ui.scope_id().with(self.subject), label, value);
    }

    fn part(&mut self, ui: &mut Ui, (id, label): (Id, Id), step: Step, value: &Reflected) {
        let id = id.with(format!("{step:?}"));
        self.path.push(step);
        self.ui(ui, id, label, value);
        self.path.pop();
    }

    /// `id` tells this part of the value from all others.
    fn ui(&mut self, ui: &mut Ui, id: Id, label: Id, value: &Reflected) {
        let layout = if is_one_line(value) {
            Layout::left_to_right(Align::Min)
        } else {
            Layout::top_down(Align::Min)
        };
        match value {
            Reflected::Scalar(value) => _ = ui.horizontal(|ui| self.scalar(ui, id, label, value)),
            Reflected::Struct(fields) => {
                for (at, (name, field)) in fields.iter().enumerate() {
                    named(ui, name, field, |ui, label| {
                        self.part(ui, (id, label), Step::Nth(at), field)
                    });
                }
            }
            Reflected::Tuple(fields) if fields.is_empty() => {}
            Reflected::Tuple(fields) => {
                ui.with_layout(layout, |ui| {
                    for (at, field) in fields.iter().enumerate() {
                        self.part(ui, (id, label), Step::Nth(at), field);
                    }
                });
            }
            Reflected::Optional(option) => {
                ui.with_layout(layout, |ui| {
                    let text = if option.is_some() { "Some" } else { "None" };
                    let other =
                        Reflected::Optional(option.is_none().then(|| Box::new(Reflected::Blank)));
                    self.on_click(
                        ui,
                        Checkbox::new(&mut option.is_some(), text),
                        Change::Set(other),
                    );
                    option.iter().for_each(|inner| self.part(ui, (id, label), Step::Inner, inner));
                });
            }
            Reflected::Variant { name, fields, choices } => {
                self.choose(ui, id, label, name, choices);
                self.part(ui, (id, label), Step::Fields(name.clone()), fields);
            }
            Reflected::List(items) => {
                for at in self.page(ui, id, items.len(), Reflected::Blank) {
                    self.item(ui, Step::Nth(at), |this, ui| {
                        this.part(ui, (id, label), Step::Nth(at), &items[at])
                    });
                }
            }
            Reflected::Map(pairs) => {
                let mut pairs = Vec::from_iter(pairs);
                pairs.sort_by(|one, other| compare(&one.0, &other.0));
                let blank = Reflected::Tuple(vec![Reflected::Blank; 2]);
                for (key, item) in &pairs[self.page(ui, id, pairs.len(), blank)] {
                    self.item(ui, Step::Key(key.clone()), |this, ui| {
                        this.part(ui, (id, label), Step::Key(key.clone()), key);
                        ui.indent(id, |ui| {
                            this.part(ui, (id, label), Step::Under(key.clone()), item)
                        });
                    });
                }
            }
            Reflected::Blank => {}
            _ => _ = hint(ui, "opaque").on_hover_text("Mark the type `save` to see all of it."),
        }
    }

    fn scalar(&mut self, ui: &mut Ui, id: Id, label: Id, value: &Value) {
        // The resource entity is what a blank handle holds.
        let is_unset = *value == Value::Entity(self.world.resource_entity());
        match *value {
            Value::Bool(flag) => {
                let toggle = Change::Set((!flag).into());
                self.on_click(ui, Checkbox::without_text(&mut { flag }), toggle).labelled_by(label);
            }
            _ if !self.writable => _ = ui.label(scalar::text(value)),
            _ => {
                let draft = self.input.draft.as_ref().filter(|draft| draft.id == id);
                let shown = || if is_unset { String::new() } else { scalar::text(value) };
                let mut text = draft.and_then(|draft| draft.typed.clone()).unwrap_or_else(shown);
                let response = scalar::field(ui, id, value, &mut text).labelled_by(label);
                if std::mem::take(&mut self.input.wants_focus) {
                    response.request_focus();
                }
                if response.has_focus() || response.changed() {
                    self.note_typing(id, value, response.changed().then_some(text));
                    self.input.is_typing = response.has_focus();
                }
            }
        }
        if let (&Value::Entity(entity), false) = (value, is_unset)
            && ui.link("show").clicked()
        {
            self.input.followed = Some(entity);
        }
    }

    fn note_typing(&mut self, id: Id, value: &Value, text: Option<String>) {
        let Input { draft, typed, .. } = &mut *self.input;
        typed.extend(
            draft.take_if(|left| left.id != id).and_then(|left| left.into_edit(self.world)),
        );
        let (subject, path) = (self.subject, self.path.clone());
        let draft =
            draft.get_or_insert(Draft { id, subject, path, like: value.clone(), typed: None });
        draft.typed = text.or(draft.typed.take());
    }

    /// The menu of an enum's variants.
    fn choose(&mut self, ui: &mut Ui, id: Id, label: Id, name: &str, choices: &[String]) {
        if !self.writable {
            ui.label(name);
            return;
        }
        let mut chosen = name;
        let menu = ComboBox::from_id_salt(id).selected_text(name).show_ui(ui, |ui| {
            choices.iter().for_each(|choice| _ = ui.selectable_value(&mut chosen, choice, choice));
        });
        menu.response.labelled_by(label);
        if chosen != name {
            self.note_click(Change::Set(Reflected::variant(chosen, Reflected::Blank)));
        }
    }

    /// The head of a list or a map. It gives the positions of the items to show.
    fn page(
        &mut self,
        ui: &mut Ui,
        id: Id,
        len: usize,
        blank: Reflected,
    ) -> std::ops::Range<usize> {
        let last = len.saturating_sub(PAGE);
        let mut first = ui.data(|data| data.get_temp(id)).unwrap_or(0_usize).min(last);
        ui.horizontal(|ui| {
            let count = hint(ui, format!("{len} items"));
            if len > PAGE {
                ui.add(DragValue::new(&mut first).prefix("from ").range(0..=last))
                    .labelled_by(count.id);
            }
            if self.writable {
                self.on_click(ui, Button::new("add").small(), Change::Add(blank));
            }
        });
        ui.data_mut(|data| data.insert_temp(id, first));
        first..len.min(first + PAGE)
    }

    fn item(&mut self, ui: &mut Ui, step: Step, widgets: impl FnOnce(&mut Self, &mut Ui)) {
        ui.horizontal_top(|ui| {
            if self.writable {
                self.on_click(ui, Button::new("×").small(), Change::Remove(step));
            }
            ui.vertical(|ui| widgets(self, ui));
        });
    }

    fn on_click(
        &mut self,
        ui: &mut Ui,
        widget: impl egui::Widget,
        change: Change,
    ) -> egui::Response {
        let response = ui.add_enabled(self.writable, widget);
        if response.clicked() {
            self.note_click(change);
        }
        response
    }

    fn note_click(&mut self, change: Change) {
        let (subject, path) = (self.subject, self.path.clone());
        self.input.clicked.push(Edit { subject, path, change: Ok(change) });
    }
}

/// An order for a map's keys, so that its rows stay where they are.
fn compare(one: &Reflected, other: &Reflected) -> Ordering {
    use Reflected::Scalar;
    match (one, other) {
        (Scalar(Value::I64(one)), Scalar(Value::I64(other))) => one.cmp(other),
        (Scalar(Value::U64(one)), Scalar(Value::U64(other))) => one.cmp(other),
        (Scalar(Value::String(one)), Scalar(Value::String(other))) => one.cmp(other),
        _ => format!("{one:?}").cmp(&format!("{other:?}")),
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
    value: &Reflected,
    widgets: impl FnOnce(&mut Ui, Id),
) {
    if is_one_line(value) {
        row(ui, name, widgets);
    } else {
        let label = ui.label(name).id;
        ui.indent("value", |ui| widgets(ui, label));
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
