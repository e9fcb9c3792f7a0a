//! Changing a member's key and its index at once.
#![allow(unsafe_code, reason = "swaps values in the key columns that it has claimed")]

use super::key_claim::{KeyClaim, WriteKeys, sealed};
use super::{Index, Lookup, Opened};
use crate::component::{Bundle, ComponentIdx};
use crate::entity::Entity;
use crate::query::Row;
use smallvec::SmallVec;
use std::mem::MaybeUninit;

/// A [`Lookup`] that claims the key parts for writing, and has [`set`](Lookup::set).
pub type Rekey<'w, I, Q = Entity> = Lookup<'w, I, Q, WriteKeys>;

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

impl<I: Index, Q: Row, C: KeyClaim> Lookup<'_, I, Q, C> {
    /// On a [`Rekey`]: overwrites key components of a member, hidden or not, and updates the index
    /// at once.
    ///
    /// # Panics
    /// If `parts` holds a component that is no key part, or one twice. Nothing changes.
    #[track_caller]
    pub fn set<B: Bundle>(&mut self, entity: Entity, mut parts: B) -> Result<(), RekeyError>
    where
        C: sealed::Writes,
    {
        let Opened { data, index, .. } = &self.opened;
        let storage = self.opened.storage();
        let mut given = SmallVec::<[(ComponentIdx, *mut u8, usize); 4]>::new();
        let start = (&raw mut parts).cast::<u8>();
        B::each(0, &mut |descriptor, offset| {
            let name = descriptor.label.name;
            let index_name = &index.spec.name;
            let Some(part) = index.spec.sources.iter().find(|part| part.item == descriptor.item.id)
            else {
                panic!(
                    "`{name}` is not a key part of `{index_name}`: `set` takes only key parts, so write it through the row"
                );
            };
            assert!(
                given.iter().all(|other| other.0 != part.component),
                "the bundle names `{name}` twice: remove one"
            );
            given.push((part.component, start.wrapping_add(offset), descriptor.item.size()));
        });
        let at = self.opened.member(entity).ok_or(RekeyError::NotMember)?;
        if given.is_empty() {
            return Ok(());
        }
        let stored = |component| storage.value_at(component, at);
        let value = |component| {
            given
                .iter()
                .find(|own| own.0 == component)
                .map_or_else(|| stored(component), |own| own.1)
                .cast_const()
        };

        // SAFETY: the key parts of all members are claimed for writing, and `self` is borrowed
        // exclusively, so no row or result of this lookup is alive. The old values take the new
        // ones' places in the bundle, and are dropped with it.
        let rekeyed = unsafe {
            index.rekey(data, at, value, || {
                for &(component, new, size) in &given {
                    storage.mark_written(component, at);
                    std::ptr::swap_nonoverlapping(
                        new.cast::<MaybeUninit<u8>>(),
                        stored(component).cast(),
                        size,
                    );
                }
            })
        };
        rekeyed.map_err(|holder| RekeyError::Taken(storage.entity_at(holder)))
    }
}
