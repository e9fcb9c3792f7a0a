//! A scalar as text to edit.

use crate::edit::{Change, Edit, Step, Subject};
use ecs::dynamic::{Reflected, Value};
use ecs::{Entity, World};
use egui::text::CCursorRange;
use egui::{Id, RichText, TextEdit, Ui};
use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

const NUMBER_WIDTH: f32 = 76.0;

/// What is in the field that has the focus. It outlasts that field, which may be gone by the time that
/// the user has left it, and the value may go on changing meanwhile.
pub struct Draft {
    pub id: Id,
    pub subject: Subject,
    pub path: Vec<Step>,
    pub like: Value,
    /// `None` until the user has typed.
    pub typed: Option<String>,
}

impl Draft {
    pub fn into_edit(self, world: &World) -> Option<Edit> {
        let value = parse(&self.typed?, &self.like).and_then(|value| match value {
            Value::Entity(entity) if !world.contains(entity) && !world.is_unloaded(entity) => {
                Err(format!("no living entity has the id {entity}"))
            }
            value => Ok(Change::Set(Reflected::Scalar(value))),
        });
        Some(Edit { subject: self.subject, path: self.path, change: value })
    }
}

/// A text field for `value`, which shows `text`. Arriving by the keyboard selects all of that.
pub fn field(ui: &mut Ui, id: Id, value: &Value, text: &mut String) -> egui::Response {
    let field = match value {
        Value::String(lines) if lines.contains('\n') => TextEdit::multiline(text),
        Value::String(_) => TextEdit::singleline(text),
        Value::Entity(_) => {
            let hint = RichText::new("id, as 7v1").italics().color(ui.visuals().text_color());
            TextEdit::singleline(text).desired_width(NUMBER_WIDTH).hint_text(hint)
        }
        _ => TextEdit::singleline(text).desired_width(NUMBER_WIDTH),
    };
    let response = ui.add(field.id(id));
    if !response.has_focus()
        || response.gained_focus()
            && !ui.input(|input| input.pointer.any_down() || input.pointer.any_released())
    {
        let mut state = TextEdit::load_state(ui.ctx(), id).unwrap_or_default();
        state.cursor.set_char_range(Some(CCursorRange::select_all_str(text)));
        state.store(ui.ctx(), id);
    }
    response
}

pub fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Char(letter) => letter.to_string(),
        Value::Duration(time) => time.as_secs_f64().to_string(),
        other => other.to_string(),
    }
}

/// A value of the same kind as `like`.
fn parse(text: &str, like: &Value) -> Result<Value, String> {
    const WHOLE: &str = "a whole number";
    const COUNT: &str = "a whole number from 0 up";
    let trimmed = text.trim();
    match like {
        Value::I64(_) => read(trimmed, WHOLE).map(Value::I64),
        Value::I128(_) => read(trimmed, WHOLE).map(Value::I128),
        Value::U64(_) => read(trimmed, COUNT).map(Value::U64),
        Value::U128(_) => read(trimmed, COUNT).map(Value::U128),
        Value::F64(_) => read(trimmed, "a number").map(Value::F64),
        Value::Char(_) => read(text, "one character").map(Value::Char),
        Value::Duration(_) => Duration::try_from_secs_f64(read(trimmed, "a number of seconds")?)
            .map(Value::Duration)
            .map_err(|error| error.to_string()),
        Value::Entity(_) => entity(trimmed).map(Value::Entity),
        _ => Ok(text.into()),
    }
}

fn read<T: FromStr<Err: Display>>(text: &str, what: &str) -> Result<T, String> {
    text.parse().map_err(|error| format!("{text:?} is not {what}: {error}"))
}

fn entity(text: &str) -> Result<Entity, String> {
    let parse = |(index, generation): (&str, &str)| {
        let [index, generation] =
            [index, generation].map(|half| half.parse::<u32>().ok().map(u64::from));
        Entity::from_bits(generation? << 32 | index?)
    };
    text.split_once('v')
        .and_then(parse)
        .ok_or_else(|| format!("{text:?} is not an entity, such as 7v1"))
}
