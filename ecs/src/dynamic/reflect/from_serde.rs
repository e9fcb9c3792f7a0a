//! A [`Reflected`] from a type's `Serialize`.

use super::Reflected;
use super::aliases::drop_aliases;
use super::to_serde::build;
use crate::component::Codec;
use crate::entity::Entity;
use crate::support::Values;
use serde_content::{Data, Number, Serializer, Value as Content};

/// The [`tree`] of a list's first value, with the choices of each variant.
pub(super) fn read(codec: &Codec, value: &Values) -> Result<Reflected, String> {
    let mut readable = tree((codec.row)(value, 0))?;
    if holds_variant(&mut readable) {
        // Only `Deserialize` knows the other variants.
        _ = build(codec, &mut readable);
        drop_aliases(codec, &mut readable);
    }
    Ok(readable)
}

/// The value as a human-readable format would hold it, but with its handles as handles.
pub(super) fn tree(value: &dyn erased_serde::Serialize) -> Result<Reflected, String> {
    let recorded = Entity::tagged(|| Serializer::new().human_readable().serialize(value));
    recorded.map(content).map_err(|error| error.to_string())
}

/// The same for equal values, though they hold a NaN, or list a hash map in different orders.
pub(super) fn into_canonical_text(mut tree: Reflected) -> String {
    each_node(&mut tree, &mut |node| {
        if let Reflected::Map(pairs) = node {
            pairs.sort_by_cached_key(|(key, _)| format!("{key:?}"));
        }
    });
    format!("{tree:?}")
}

pub(super) fn each_node(value: &mut Reflected, visit: &mut dyn FnMut(&mut Reflected)) {
    parts(value).into_iter().for_each(|part| each_node(part, visit));
    visit(value);
}

fn content(value: Content<'_>) -> Reflected {
    match value {
        Content::Unit => Reflected::Tuple(Vec::new()),
        Content::Bool(value) => value.into(),
        Content::Number(value) => number(value),
        Content::Char(value) => value.into(),
        Content::String(text) => text.into_owned().into(),
        Content::Bytes(bytes) => Reflected::List(bytes.iter().map(|&byte| byte.into()).collect()),
        Content::Seq(items) => Reflected::List(items.into_iter().map(content).collect()),
        Content::Tuple(values) => data(Data::Tuple { values }),
        Content::Map(pairs) => Reflected::Map(
            pairs.into_iter().map(|pair| (content(pair.0), content(pair.1))).collect(),
        ),
        Content::Option(inner) => Reflected::Optional(inner.map(|inner| Box::new(content(*inner)))),
        Content::Struct(value) => match &value.data {
            Data::NewType { value: Content::String(text) } if value.name == Entity::TAG => {
                Entity::from_text(text).map_or(Reflected::Opaque, Reflected::from)
            }
            _ => data(value.data),
        },
        Content::Enum(value) => Reflected::variant(value.variant, data(value.data)),
    }
}

fn data(fields: Data<'_>) -> Reflected {
    match fields {
        Data::Unit => content(Content::Unit),
        Data::NewType { value } => content(value),
        Data::Tuple { values } => Reflected::Tuple(values.into_iter().map(content).collect()),
        Data::Struct { fields } => Reflected::Struct(
            fields.into_iter().map(|pair| (pair.0.into(), content(pair.1))).collect(),
        ),
    }
}

fn number(value: Number) -> Reflected {
    macro_rules! widened {
        ($($variant:ident)*) => {
            match value {
                Number::F32(value) => widen(value).into(),
                $(Number::$variant(value) => value.into(),)*
                _ => Reflected::Opaque,
            }
        };
    }
    widened!(I8 I16 I32 I64 I128 U8 U16 U32 U64 U128 F64)
}

/// By way of its shortest decimal form, so that 0.1 reads 0.1, unless that would not round back.
fn widen(value: f32) -> f64 {
    let short = value.to_string().parse().ok().filter(|&short: &f64| short as f32 == value);
    short.unwrap_or(value.into())
}

fn holds_variant(value: &mut Reflected) -> bool {
    matches!(value, Reflected::Variant { .. }) || parts(value).into_iter().any(holds_variant)
}

pub(super) fn parts(value: &mut Reflected) -> Vec<&mut Reflected> {
    match value {
        Reflected::Struct(fields) => fields.iter_mut().map(|field| &mut field.1).collect(),
        Reflected::Tuple(items) | Reflected::List(items) => items.iter_mut().collect(),
        Reflected::Optional(Some(inner)) | Reflected::Variant { fields: inner, .. } => vec![inner],
        Reflected::Map(pairs) => pairs.iter_mut().flat_map(|(key, item)| [key, item]).collect(),
        _ => Vec::new(),
    }
}
