//! A [`Value`] as a key: the encoding that the Rust type with its schema has, and the way back.

use super::impls::encode_list;
use super::{Facts, Key, Schema, Sink, Value, ValueError, Variant, begin_variant, end_variant};
use crate::entity::Entity;
use std::time::Duration;

/// An integer's schema, in the form that encodes fastest.
#[derive(Clone, Copy)]
pub(crate) struct Integer {
    /// Takes the least value to zero.
    bias: u64,
    most: u64,
    width: usize,
}

impl Integer {
    /// `None` if the value does not fit.
    #[inline]
    pub fn encode(self, value: &Value, sink: &mut impl Sink) -> Option<()> {
        let (number, bits) = match *value {
            Value::U64(value) if self.bias == 0 => (value as f64, value),
            Value::I64(value) if self.bias != 0 => {
                (value as f64, self.bias.wrapping_add_signed(value))
            }
            _ => return None,
        };
        (bits <= self.most).then(|| sink.number(number, bits, self.width))
    }
}

/// For checking a value without keeping its encoding.
struct Discard;

impl Sink for Discard {
    #[inline]
    fn bits(&mut self, _: u64, _: usize) {}
    #[inline]
    fn text(&mut self, _: &str) {}
}

impl Schema {
    /// Whether `value` has this shape.
    #[inline]
    pub fn check(&self, value: &Value) -> Result<(), ValueError> {
        self.encode(value, &mut Discard)
    }

    /// How it is encoded, if it is an integer of up to 64 bits.
    #[inline]
    pub(crate) fn integer(&self) -> Option<Integer> {
        let (signed, width) = match self {
            Self::I8 => (true, 1),
            Self::I16 => (true, 2),
            Self::I32 => (true, 4),
            Self::I64 => (true, 8),
            Self::U8 => (false, 1),
            Self::U16 => (false, 2),
            Self::U32 => (false, 4),
            Self::U64 => (false, 8),
            _ => return None,
        };
        let most = u64::MAX >> (64 - 8 * width);
        Some(Integer { bias: if signed { most / 2 + 1 } else { 0 }, most, width })
    }

    /// Encodes `value` exactly as the Rust type with this schema would encode itself.
    #[inline]
    pub(crate) fn encode(&self, value: &Value, sink: &mut impl Sink) -> Result<(), ValueError> {
        match (self, value) {
            (Self::Bool, Value::Bool(value)) => value.encode(sink),
            (Self::F32, Value::F64(value)) => (*value as f32).encode(sink),
            (Self::F64, Value::F64(value)) => value.encode(sink),
            (Self::String, Value::String(value)) => value.encode(sink),
            (Self::Entity, Value::Entity(value)) => value.encode(sink),
            _ if self.integer().and_then(|integer| integer.encode(value, sink)).is_some() => {}
            _ => return self.encode_other(value, sink),
        }
        Ok(())
    }

    /// The less common values. It is large, so one copy serves every sink.
    fn encode_other(&self, value: &Value, mut sink: &mut dyn Sink) -> Result<(), ValueError> {
        let (sink, mut outcome) = (&mut sink, Ok(()));
        let all = |schemas: &[Self], values: &[Value], sink: &mut &mut dyn Sink| {
            schemas.iter().zip(values).try_for_each(|(schema, value)| schema.encode(value, sink))
        };
        match (self, value) {
            (Self::I128, Value::I128(value)) => value.encode(sink),
            (Self::U128, Value::U128(value)) => value.encode(sink),
            (Self::Char, Value::Char(value)) => value.encode(sink),
            (Self::Duration, Value::Duration(value)) => value.encode(sink),
            (Self::Unordered(inner), _) => return inner.encode(value, sink),
            (Self::Tuple(fields), Value::Tuple(values)) if fields.len() == values.len() => {
                return all(fields, values, sink);
            }
            (Self::Aabb(corner), Value::Tuple(values)) if values.len() == 2 => {
                return values.iter().try_for_each(|value| corner.encode(value, sink));
            }
            (Self::Enum(variants), Value::Variant(name, values)) => {
                let fits = |variant: &Variant| {
                    variant.name == *name && variant.fields.len() == values.len()
                };
                let rank =
                    variants.iter().position(fits).ok_or_else(|| ValueError::new(self, value))?;
                begin_variant(sink, variants.len(), rank);
                outcome = all(&variants[rank].fields, values, sink);
                end_variant(sink, (self.facts(), variants.len()), variants[rank].facts());
            }
            (Self::List(item), Value::List(values)) => encode_list(values, sink, |value, sink| {
                outcome =
                    std::mem::replace(&mut outcome, Ok(())).and_then(|()| item.encode(value, sink));
            }),
            (Self::Set(item), Value::Set(values)) => {
                return values.iter().try_for_each(|value| item.check(value));
            }
            (Self::Map(key, item), Value::Map(pairs)) => {
                return pairs
                    .iter()
                    .try_for_each(|pair| key.check(&pair.0).and(item.check(&pair.1)));
            }
            _ => return Err(ValueError::new(self, value)),
        }
        outcome
    }

    /// Reads a value back from its encoding, for messages. `None` if the bytes are not one.
    pub(crate) fn decode(&self, bytes: &mut dyn Iterator<Item = u8>) -> Option<Value> {
        let mut take = |count| number(bytes, count);
        let width = self.facts().width.unwrap_or(0);
        let sign = 1_u128.checked_shl((8 * width as u32).wrapping_sub(1)).unwrap_or(0);
        Some(match self {
            Self::Bool => Value::Bool(take(1)? != 0),
            Self::U8 | Self::U16 | Self::U32 | Self::U64 => Value::U64(take(width)? as u64),
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => {
                Value::I64(take(width)?.wrapping_sub(sign) as i64)
            }
            Self::U128 => Value::U128(take(width)?),
            Self::I128 => Value::I128((take(width)? ^ sign) as i128),
            Self::F32 | Self::F64 => {
                let ordered = take(width)?;
                let bits = if ordered & sign == 0 { !ordered } else { ordered ^ sign };
                // By way of its shortest decimal form, so that 0.1 prints as 0.1.
                let narrow = || f32::from_bits(bits as u32).to_string().parse().ok();
                Value::F64(if width == 4 { narrow()? } else { f64::from_bits(bits as u64) })
            }
            Self::Char => Value::Char(char::from_u32(take(4)? as u32)?),
            Self::Duration => Value::Duration(Duration::new(take(8)? as u64, take(4)? as u32)),
            Self::Entity => Value::Entity(Entity::from_bits((take(8)? as u64).rotate_left(32))?),
            Self::String => {
                let text = bytes.map_while(|byte| byte.checked_sub(1)).collect();
                Value::String(String::from_utf8(text).ok()?)
            }
            Self::Tuple(fields) => Value::Tuple(Self::decode_all(fields, bytes)?),
            Self::Enum(variants) => {
                let variant = variants.get(take(Facts::rank_width(variants.len()))? as usize)?;
                let fields = Self::decode_all(&variant.fields, bytes)?;
                bytes.take(self.facts().padding(variants.len(), variant.facts())).for_each(drop);
                Value::Variant(variant.name.clone(), fields)
            }
            Self::List(item) => {
                let mut items = Vec::new();
                while bytes.next() == Some(1) {
                    items.push(item.decode(bytes)?);
                }
                Value::List(items)
            }
            Self::Aabb(corner) => Value::Tuple(vec![corner.decode(bytes)?, corner.decode(bytes)?]),
            Self::Unordered(inner) => inner.decode(bytes)?,
            Self::Set(_) | Self::Map(..) | Self::Shared | Self::Opaque => return None,
        })
    }

    fn decode_all(fields: &[Self], bytes: &mut dyn Iterator<Item = u8>) -> Option<Vec<Value>> {
        let mut values = Vec::new();
        for field in fields {
            values.push(field.decode(bytes)?);
        }
        Some(values)
    }
}

/// The next bytes, most significant first.
#[inline(never)]
fn number(bytes: &mut dyn Iterator<Item = u8>, count: usize) -> Option<u128> {
    (0..count).try_fold(0, |all, _| Some(all << 8 | u128::from(bytes.next()?)))
}
