//! The encoding of values, for types that are neither components nor resources.

use super::MirrorError;
use crate::binary::Encoder;
use crate::component::Parser;
use crate::entity::Entity;
use crate::support::Values;
use serde::{Serialize, de::DeserializeOwned};

/// A value's shape, which is a text of its fields' names and types, and its data. Together they hold
/// whatever serde can describe, but for handles to transient entities.
pub fn encode<T: Serialize>(value: &T) -> Result<(String, Vec<u8>), MirrorError> {
    match Encoder::default()
        .lone(|to| Entity::for_elsewhere(|| to.append(std::slice::from_ref(value))))
    {
        Ok((shape, data)) => Ok((shape.into(), data.into())),
        Err(why) => Err(MirrorError::Unwritable { name: name::<T>(), why: why.to_string() }),
    }
}

/// The inverse of [`encode`]. It takes the value's bytes from the start of `data`. Whatever the two hold,
/// its time, memory and depth of recursion are bounded.
pub fn decode<T: DeserializeOwned + 'static>(
    shape: &str,
    data: &mut &[u8],
) -> Result<T, MirrorError> {
    let parser = const { &Parser::of::<T>() };
    let mut values = Values::empty(parser.item);
    match parser.read_lone(shape, data, &mut values) {
        Ok(()) => Ok(values.pop().expect("one was read")),
        Err(why) => Err(MirrorError::Unreadable { name: name::<T>(), why: why.to_string() }),
    }
}

fn name<T>() -> String {
    disqualified::ShortName::of::<T>().to_string()
}
