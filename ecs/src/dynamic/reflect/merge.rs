//! Keeping, through an edit, what a type's serde code does not carry.
//!
//! The edited value is compared with the **base**, which is what that code makes of the old value with
//! no edit. A field in which those two agree is none of the edit's business.

use super::{from_serde, to_serde};
use crate::component::{Descriptor, FieldMut};
use crate::support::Values;

/// Exchanges the fields that the edit does not concern between the two values. It fails, and changes
/// neither, with the name of a field that might lose something.
pub(super) fn keep_the_rest(
    descriptor: &Descriptor,
    old: &mut Values,
    edited: &mut Values,
) -> Result<(), &'static str> {
    let (Some(codec), Some(fields)) = (descriptor.codec, descriptor.fields) else { return Ok(()) };
    let mut base = from_serde::tree((codec.row)(old, 0))
        .and_then(|mut tree| to_serde::build(codec, &mut tree))
        .ok();
    let base_fields = base.as_mut().map(fields).unwrap_or_default();
    let mut kept = Vec::new();
    for (position, (old, edited)) in fields(old).into_iter().zip(fields(edited)).enumerate() {
        // What was in another variant goes, as the edit asks.
        if old.name != edited.name {
            return Ok(());
        }
        let base = base_fields.get(position).filter(|base| base.name == old.name);
        if old.is_skipped || agree(base.unwrap_or(&old), &edited) {
            kept.push((old, edited));
        } else if !is_replaceable(&old, base) {
            return Err(old.name);
        }
    }
    // Its `Drop` may panic, and so comes first.
    drop(base_fields);
    drop(base);
    kept.iter_mut().for_each(|(old, edited)| old.swap(edited));
    Ok(())
}

/// Whether serde is known to carry all of a field. Only `Debug` shows what it skips.
fn is_replaceable(old: &FieldMut<'_>, base: Option<&FieldMut<'_>>) -> bool {
    let portrait = |field: &FieldMut<'_>| field.debuggable().map(portrait);
    match (portrait(old), base) {
        // A single number or text is just what the edit replaces, however it is rounded.
        (Some(whole), Some(base)) => {
            old.is_plain && whole.len() == 1 || portrait(base) == Some(whole)
        }
        _ => old.is_plain,
    }
}

fn agree(one: &FieldMut<'_>, other: &FieldMut<'_>) -> bool {
    let text = |field: &FieldMut<'_>| match field.serializable() {
        Some(value) => from_serde::tree(value).ok().map(from_serde::into_canonical_text),
        None => field.debuggable().map(|value| format!("{value:?}")),
    };
    text(one).is_some_and(|line| Some(line) == text(other))
}

/// The lines of a value's `Debug`. They are sorted, as equal hash maps list their entries in different orders.
fn portrait(value: &dyn std::fmt::Debug) -> Vec<String> {
    let mut lines = Vec::from_iter(format!("{value:#?}").lines().map(String::from));
    lines.sort_unstable();
    lines
}
