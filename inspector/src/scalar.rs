//! A scalar as text to edit.

use ecs::Entity;
use ecs::dynamic::Value;
use egui::{Id, Key, TextEdit, Ui};
use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

const NUMBER_WIDTH: f32 = 76.0;

/// What is in a field that has the focus. The value may go on changing meanwhile.
#[derive(Clone, Default)]
struct Draft {
    text: String,
    typed_in: bool,
}

/// A text field. Once the user leaves it, other than by Escape, it gives what was typed.
pub fn field(ui: &mut Ui, id: Id, label: Id, value: &Value) -> Option<Result<Value, String>> {
    let draft = ui.data_mut(|data| data.remove_temp::<Draft>(id));
    let draft = draft.filter(|_| ui.memory(|memory| memory.had_focus_last_frame(id)));
    let mut draft = draft.unwrap_or_else(|| Draft { text: text(value), typed_in: false });
    let field = match value {
        Value::String(text) if text.contains('\n') => TextEdit::multiline(&mut draft.text),
        Value::String(_) => TextEdit::singleline(&mut draft.text),
        _ => TextEdit::singleline(&mut draft.text).desired_width(NUMBER_WIDTH),
    };
    let response = ui.add(field.id(id)).labelled_by(label);
    draft.typed_in |= response.changed();
    if response.has_focus() {
        ui.data_mut(|data| data.insert_temp(id, draft));
        return None;
    }
    let cancelled = ui.input(|input| input.key_pressed(Key::Escape));
    (draft.typed_in && !cancelled).then(|| parse(&draft.text, value))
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
