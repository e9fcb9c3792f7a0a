//! A change to one part of a value. It is made to the value as that is by then, so it undoes nothing
//! that a running game has changed meanwhile.

use ecs::Entity;
use ecs::dynamic::{ComponentId, IndexId, Reflected, Value};

/// A whole value that the inspector shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    /// A component, or a resource on the resource entity.
    Stored(Entity, ComponentId),
    /// The input of an index's search at this position.
    Search(IndexId, usize),
    /// The new part that the user is being asked to fill in.
    Prompt,
}

/// From a value to one of its parts.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// A field or an item, by position.
    Nth(usize),
    /// What an `Option` holds.
    Inner,
    /// The fields of the variant with this name.
    Fields(String),
    /// A key of a map. Pairs go by their keys, as a hash map's order changes with each write.
    Key(Reflected),
    /// The value under this key.
    Under(Reflected),
}

#[derive(Clone, Debug)]
pub enum Change {
    Set(Reflected),
    /// To a list. To a map, as a tuple of a key and a value.
    Add(Reflected),
    /// The item or the pair.
    Remove(Step),
}

#[derive(Clone, Debug)]
pub struct Edit {
    pub subject: Subject,
    pub path: Vec<Step>,
    /// `Err` if what was typed is no value.
    pub change: Result<Change, String>,
}

const GONE: &str = "that part of the value is no longer there, so nothing was written";

/// The part of `value` that `path` leads to.
pub fn follow<'a>(value: &'a mut Reflected, path: &[Step]) -> Result<&'a mut Reflected, String> {
    let step = |value: &'a mut Reflected, step: &Step| match (value, step) {
        (Reflected::Struct(fields), &Step::Nth(at)) => Some(&mut fields.get_mut(at)?.1),
        (Reflected::Tuple(items) | Reflected::List(items), &Step::Nth(at)) => items.get_mut(at),
        (Reflected::Optional(inner), Step::Inner) => inner.as_deref_mut(),
        (Reflected::Variant { name, fields, .. }, Step::Fields(wanted)) => {
            (name == wanted).then_some(&mut **fields)
        }
        (Reflected::Map(pairs), Step::Key(key) | Step::Under(key)) => {
            let pair = pairs.iter_mut().find(|pair| pair.0 == *key)?;
            Some(if matches!(step, Step::Key(_)) { &mut pair.0 } else { &mut pair.1 })
        }
        _ => None,
    };
    path.iter().try_fold(value, step).ok_or(GONE.into())
}

impl Change {
    pub fn apply(self, part: &mut Reflected) -> Result<(), String> {
        match (self, part) {
            (Self::Set(new), part) => *part = new,
            (Self::Add(item), Reflected::List(items)) => items.push(item),
            (Self::Add(Reflected::Tuple(pair)), Reflected::Map(pairs)) => {
                pairs.push(<[_; 2]>::try_from(pair).map_err(|_| GONE)?.into());
            }
            (Self::Remove(Step::Nth(at)), Reflected::List(items)) if at < items.len() => {
                items.remove(at);
            }
            (Self::Remove(Step::Key(key)), Reflected::Map(pairs)) => {
                pairs.retain(|pair| pair.0 != key)
            }
            _ => return Err(GONE.into()),
        }
        Ok(())
    }

    /// The part that it brings.
    pub fn new_part(&mut self) -> Option<&mut Reflected> {
        match self {
            Self::Set(part) | Self::Add(part) => Some(part),
            Self::Remove(_) => None,
        }
    }
}

/// Whether the value, or any part of it, is `such`.
pub fn holds(value: &Reflected, such: &impl Fn(&Reflected) -> bool) -> bool {
    let holds = |part| holds(part, such);
    such(value)
        || match value {
            Reflected::Struct(fields) => fields.iter().any(|field| holds(&field.1)),
            Reflected::Tuple(items) | Reflected::List(items) => items.iter().any(holds),
            Reflected::Optional(Some(inner)) | Reflected::Variant { fields: inner, .. } => {
                holds(inner)
            }
            Reflected::Map(pairs) => pairs.iter().any(|(key, item)| holds(key) || holds(item)),
            _ => false,
        }
}

/// Whether it holds this handle.
pub fn holds_handle(value: &Reflected, handle: Entity) -> bool {
    holds(value, &|part| *part == Reflected::Scalar(Value::Entity(handle)))
}
