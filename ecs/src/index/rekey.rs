//! Changing a member's key and its index at once.
#![allow(unsafe_code, reason = "swaps values in the key columns that it has claimed")]

use super::key_claim::{KeyClaim, WriteKeys, Writes};
use super::{Index, Lookup, Opened, Source};
use crate::component::{Bundle, BundleInfo, Descriptor};
use crate::entity::Entity;
use crate::query::{PlainFilter, Row};
use std::any::TypeId;
use std::mem::MaybeUninit;

/// A [`Lookup`] that claims the key parts for writing, and has [`set`](Lookup::set).
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Component)] #[index(unique)] struct Seat(u8);
///
/// let mut world = World::new();
/// let (ada, bob) = (world.spawn(Seat(1)), world.spawn(Seat(2)));
/// let mut seats = world.rekey::<Seat, Entity>();
/// assert_eq!(seats.set(ada, Seat(2)), Err(RekeyError::Taken(bob)));
/// seats.set(ada, Seat(3))?;
/// assert_eq!(seats.get(Seat(3)), Some(ada));
/// # Ok::<(), RekeyError>(())
/// ```
pub type Rekey<'w, I, Q = Entity, F = ()> = Lookup<'w, I, Q, F, WriteKeys>;

/// Why [`Rekey::set`](Lookup::set) changed nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RekeyError {
    /// The entity is dead, or is no member of the index.
    #[error(
        "the entity is not a member of the index: it is dead, lacks a key part, or is filtered out"
    )]
    NotMember,
    /// The index is unique, and this entity has the key.
    #[error("the key is taken by entity {0}: move that one first, or choose another key")]
    Taken(Entity),
}

/// How many values of a type a bundle has, and the offset of one.
#[inline]
fn find<B: Bundle>(id: TypeId) -> (usize, usize) {
    let mut found = (0, 0);
    BundleInfo::of::<B>().each(|given, offset| {
        if given.item.id == id {
            found = (found.0 + 1, offset);
        }
    });
    found
}

impl<I: Index, Q: Row, F: PlainFilter, C: KeyClaim> Lookup<'_, I, Q, F, C> {
    /// On a [`Rekey`]: overwrites key components of a member, or its amount, hidden or not, and updates the index
    /// at once.
    ///
    /// # Panics
    /// If `parts` holds a component that is no key part, or one twice. Nothing changes.
    #[track_caller]
    pub fn set<B: Bundle>(&mut self, entity: Entity, mut parts: B) -> Result<(), RekeyError>
    where
        C: Writes,
    {
        let Opened { data, index, .. } = &self.opened;
        let storage = self.opened.storage();
        let start = (&raw mut parts).cast::<u8>();
        let component_of = |given: &Descriptor| {
            let source = index.spec.all_sources.iter().find(|source| source.item == given.item.id);
            source.map(|source| source.component)
        };
        let mut count = 0;
        BundleInfo::of::<B>().each(|given, _| {
            let (name, index_name) = (given.label.name, &index.spec.name);
            assert!(
                component_of(given).is_some(),
                "`{name}` is not a key part of `{index_name}`: `set` takes only key parts, so write it through the row"
            );
            assert!(find::<B>(given.item.id).0 == 1, "the bundle names `{name}` twice: remove one");
            count += 1;
        });
        let at = self.opened.member(entity).ok_or(RekeyError::NotMember)?;
        if count == 0 {
            return Ok(());
        }
        let value = |source: &Source| match find::<B>(source.item) {
            (0, _) => storage.value_at(source.component, at).cast_const(),
            (_, offset) => start.wrapping_add(offset).cast_const(),
        };
        // SAFETY: the key parts of all members are claimed for writing, and `self` is borrowed
        // exclusively, so no row or result of this lookup is alive. The old values take the new
        // ones' places in the bundle, and are dropped with it.
        let rekeyed = unsafe {
            index.rekey(data, at, value, || {
                BundleInfo::of::<B>().each(|given, offset| {
                    let column =
                        component_of(given).and_then(|given| storage.column(given, at.archetype));
                    let column = column.expect("a member has every part");
                    column.writes.mark(at.row);
                    let new = start.add(offset).cast::<MaybeUninit<u8>>();
                    std::ptr::swap_nonoverlapping(new, column.at(at.row).cast(), given.item.size());
                });
            })
        };
        rekeyed.map_err(|rival| RekeyError::Taken(storage.entity_at(rival)))
    }
}
