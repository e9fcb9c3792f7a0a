//! A value with the names of its fields, and the way from and to a [`Value`].

use crate::component::{KeyValue, Outline};
use crate::entity::Entity;
use crate::key::{Schema, Value, Variant};

/// A copy of a component or a resource, with the names of its fields. See
/// [`World::reflect`](crate::World::reflect).
///
/// A struct or a variant of one unnamed field stands for that field.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Reflected {
    /// A number, a `bool`, a `char`, a string, a `Duration` or an [`Entity`].
    Scalar(Value),
    /// Named fields.
    Struct(Vec<(String, Reflected)>),
    /// Unnamed fields. With none, a tag.
    Tuple(Vec<Reflected>),
    /// An `Option`.
    Optional(Option<Box<Reflected>>),
    /// A value of any other enum.
    Variant {
        /// The variant's.
        name: String,
        /// Its fields.
        fields: Box<Reflected>,
        /// The names of all the variants, as far as they are known. A write ignores them.
        choices: Vec<String>,
    },
    /// The items of a list or a set.
    List(Vec<Reflected>),
    /// The pairs of a map.
    Map(Vec<(Reflected, Reflected)>),
    /// What cannot be looked into.
    Opaque,
    /// Only for writing: the plainest value of whatever type belongs there. That is zero, `false`,
    /// `None`, an empty string or list, an enum's first variant, or the resource entity.
    Blank,
}

impl Reflected {
    /// A value of this schema.
    pub fn new(schema: &Schema, value: Value) -> Self {
        match (schema, value) {
            (Schema::Unordered(inner), value) => Self::new(inner, value),
            (Schema::Aabb(corner), value) => Self::new(&corners(corner), value),
            (Schema::Tuple(fields), Value::Tuple(values)) => Self::Tuple(each(fields, values)),
            (Schema::Enum(variants), Value::Variant(name, values)) => {
                let variant = variants.iter().find(|variant| variant.name == name);
                let mut fields = each(variant.map_or(&[], |variant| &variant.fields), values);
                if is_option(variants) {
                    return Self::Optional(fields.pop().map(Box::new));
                }
                let choices = variants.iter().map(|variant| variant.name.clone()).collect();
                Self::Variant { name, fields: Box::new(Self::unnamed(fields)), choices }
            }
            (Schema::List(item), Value::List(values)) | (Schema::Set(item), Value::Set(values)) => {
                Self::List(values.into_iter().map(|value| Self::new(item, value)).collect())
            }
            (Schema::Map(key, item), Value::Map(pairs)) => {
                let pair = |pair: (_, _)| (Self::new(key, pair.0), Self::new(item, pair.1));
                Self::Map(pairs.into_iter().map(pair).collect())
            }
            (_, value) => Self::Scalar(value),
        }
    }

    /// The way back from [`new`](Self::new). `None` if it has another shape than the schema. Its
    /// scalars are not checked: [`Schema::check`] does that.
    pub fn to_value(&self, schema: &Schema) -> Option<Value> {
        let all =
            |items: &[Self], item| items.iter().map(move |part| part.to_value(item)).collect();
        let variant = |variants: &[Variant], name: &str, fields: &Self| {
            let variant = variants.iter().find(|variant| variant.name == name)?;
            let values = match &variant.fields[..] {
                [only] => vec![fields.to_value(only)?],
                schemas => fields.to_values(schemas)?,
            };
            Some(Value::Variant(name.into(), values))
        };
        let items = |item| match self {
            Self::List(items) => all(items, item),
            Self::Blank => Some(Vec::new()),
            _ => None,
        };
        match (self, schema) {
            (Self::Scalar(value), _) => Some(value.clone()),
            (_, Schema::Unordered(inner)) => self.to_value(inner),
            (_, Schema::Aabb(corner)) => self.to_value(&corners(corner)),
            (_, Schema::Tuple(fields)) => self.to_values(fields).map(Value::Tuple),
            (_, Schema::List(item)) => items(item).map(Value::List),
            (_, Schema::Set(item)) => items(item).map(Value::Set),
            (Self::Optional(None), Schema::Enum(all)) => variant(all, "None", &Self::Blank),
            (Self::Optional(Some(inner)), Schema::Enum(all)) => variant(all, "Some", inner),
            (Self::Variant { name, fields, .. }, Schema::Enum(all)) => variant(all, name, fields),
            (Self::Blank, Schema::Enum(all)) => variant(all, &all.first()?.name, self),
            (Self::Map(pairs), Schema::Map(key, item)) => {
                let pair = |pair: &(Self, Self)| pair.0.to_value(key).zip(pair.1.to_value(item));
                pairs.iter().map(pair).collect::<Option<_>>().map(Value::Map)
            }
            (Self::Blank, _) => blank(schema),
            _ => None,
        }
    }

    fn to_values(&self, schemas: &[Schema]) -> Option<Vec<Value>> {
        match self {
            Self::Tuple(fields) if fields.len() == schemas.len() => {
                fields.iter().zip(schemas).map(|(field, schema)| field.to_value(schema)).collect()
            }
            Self::Blank => schemas.iter().map(|schema| self.to_value(schema)).collect(),
            _ => None,
        }
    }

    /// The field of a struct that has this name.
    pub fn field_mut(&mut self, name: &str) -> Option<&mut Self> {
        let Self::Struct(fields) = self else { return None };
        fields.iter_mut().find(|field| field.0 == name).map(|field| &mut field.1)
    }

    fn unnamed(mut fields: Vec<Self>) -> Self {
        if fields.len() == 1 { fields.remove(0) } else { Self::Tuple(fields) }
    }

    pub(super) fn of_outline(Outline { variant, fields }: Outline) -> Self {
        let named = fields.first().is_some_and(|field| field.0 != "0");
        let fields = fields.into_iter().map(|(name, value)| {
            (
                name.into(),
                value.map_or(Self::Opaque, |KeyValue(schema, value)| Self::new(&schema, value)),
            )
        });
        let fields = match named {
            true => Self::Struct(fields.collect()),
            false => Self::unnamed(fields.map(|field| field.1).collect()),
        };
        match variant {
            Some(name) => Self::variant(name, fields),
            None => fields,
        }
    }

    /// A variant with these fields, to write.
    pub fn variant(name: impl Into<String>, fields: Self) -> Self {
        Self::Variant { name: name.into(), fields: Box::new(fields), choices: Vec::new() }
    }
}

impl<T: Into<Value>> From<T> for Reflected {
    fn from(scalar: T) -> Self {
        Self::Scalar(scalar.into())
    }
}

fn each(schemas: &[Schema], values: Vec<Value>) -> Vec<Reflected> {
    schemas.iter().zip(values).map(|(schema, value)| Reflected::new(schema, value)).collect()
}

fn corners(corner: &Schema) -> Schema {
    Schema::Tuple(vec![corner.clone(); 2])
}

fn is_option(variants: &[Variant]) -> bool {
    variants
        .iter()
        .map(|variant| (&*variant.name, variant.fields.len()))
        .eq([("None", 0), ("Some", 1)])
}

fn blank(schema: &Schema) -> Option<Value> {
    Some(match schema {
        Schema::Bool => Value::Bool(false),
        Schema::I8 | Schema::I16 | Schema::I32 | Schema::I64 => Value::I64(0),
        Schema::U8 | Schema::U16 | Schema::U32 | Schema::U64 => Value::U64(0),
        Schema::I128 => Value::I128(0),
        Schema::U128 => Value::U128(0),
        Schema::F32 | Schema::F64 => Value::F64(0.0),
        Schema::Char => Value::Char(' '),
        Schema::Duration => Value::Duration(Default::default()),
        Schema::String => Value::String(String::new()),
        Schema::Entity => Value::Entity(Entity::RESOURCES),
        Schema::Map(..) => Value::Map(Vec::new()),
        _ => return None,
    })
}
