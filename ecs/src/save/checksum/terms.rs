//! The terms of a checksum. Programs compare checksums across platforms, so these use only
//! integers of fixed width.

use crate::binary::{Encoder, Stretch, Tree, tag};
use crate::entity::{Entities, Entity, Occupancy};
use crate::input::Error;
use crate::storage::Hierarchy;

/// SplitMix64's step.
#[inline]
pub(super) fn mix(word: u64) -> u64 {
    let word = word.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}

/// The two halves of a product. It is half the work of [`mix`], and enough for a word that a mixed
/// key has already made random.
#[inline]
fn fold(word: u64) -> u64 {
    let product = u128::from(word) * 0xa076_1d64_78bd_642f;
    product as u64 ^ (product >> 64) as u64
}

/// Each word counts on its own, with a key that stands for its place.
#[inline]
fn bytes_term(mut key: u64, bytes: &[u8]) -> u64 {
    let (words, rest) = bytes.as_chunks();
    let mut sum = key;
    for &word in words {
        sum = sum.wrapping_add(fold(key ^ u64::from_le_bytes(word)));
        key = key.wrapping_add(0xd1b5_4a32_d192_ed03);
    }
    let last = match *rest {
        [] => return sum,
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        _ => rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
    };
    sum.wrapping_add(fold(key ^ last))
}

pub(super) fn text_term(text: &[u8]) -> u64 {
    bytes_term(mix(text.len() as u64), text)
}

pub(super) fn slot(entities: &Entities, index: u32) -> u64 {
    let state = match entities.occupancy(index) {
        Occupancy::Alive => 1 << 32,
        Occupancy::Unloaded => 2 << 32,
        Occupancy::Free { next } => next.into(),
    };
    mix(mix(entities.id_at(index).to_bits()) ^ state)
}

pub(super) fn link(hierarchy: &Hierarchy, child: u32) -> u64 {
    let Some(parent) = hierarchy.parent(child) else { return 0 };
    let next = hierarchy.next_ordinary_sibling(child).unwrap_or(0);
    mix(mix(u64::from(child)) ^ (u64::from(parent) << 32 | u64::from(next)))
}

pub(super) fn value_terms(
    mut owners: &[Entity],
    values: &Encoder,
    is_dynamic: bool,
) -> Result<u64, Error> {
    let (shapes, mut data) = (&values.shapes, values.data());
    let may_have_map = |shape: &str| {
        shape.contains(char::from(tag::MAP))
            || is_dynamic && (shape.contains("Map") || shape.contains("Set"))
    };
    let terms = Vec::from_iter(
        shapes.iter().map(|shape| (text_term(shape.as_bytes()), may_have_map(shape))),
    );
    let mut sum = 0_u64;
    for &Stretch { shape, size, rows } in &values.stretches {
        let ((term, has_map), these) = (terms[shape], owners[..rows].iter().enumerate());
        let these = these.map(|(row, owner)| (owner.to_bits(), &data[row * size..][..size]));
        if has_map {
            for (owner, row) in these {
                let mut tree = Tree::parse(&shapes[shape], row)?;
                sort_maps(&mut tree, is_dynamic);
                sum = sum.wrapping_add(tree_term(mix(owner), &tree));
            }
        } else {
            let terms = these.map(|(owner, row)| bytes_term(mix(owner ^ term), row));
            sum = terms.fold(sum, u64::wrapping_add);
        }
        (owners, data) = (&owners[rows..], &data[rows * size..]);
    }
    Ok(sum)
}

/// To serde, the maps and sets of a dynamic value are lists in variants of those names.
pub(super) fn sort_maps(value: &mut Tree<'_>, is_dynamic: bool) {
    value.members.iter_mut().for_each(|member| sort_maps(member, is_dynamic));
    match (value.tag, value.bytes) {
        (tag::MAP, _) => value.members.sort(),
        (tag::VARIANT, b"Map" | b"Set") if is_dynamic => value.members[0].members.sort(),
        _ => {}
    }
}

fn tree_term(key: u64, value: &Tree<'_>) -> u64 {
    let sizes = (value.bytes.len() as u64) << 36 ^ (value.members.len() as u64) << 8;
    let head = bytes_term(mix(key ^ sizes ^ u64::from(value.tag)), value.bytes);
    value.members.iter().fold(head, tree_term)
}
