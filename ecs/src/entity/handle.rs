//! The handle that users hold.

use std::cell::Cell;
use std::fmt;
use std::num::NonZeroU32;
use std::panic::{RefUnwindSafe, UnwindSafe};

/// A handle to an entity: a slot's index and its generation. Once dead, it stays dead.
///
/// Handles order by index, then generation. That is spawn order only until a slot is reused.
/// [Transient](Self::is_transient) entities come after all others.
///
/// ```
/// # use ecs::prelude::*;
/// let mut world = World::new();
/// let first = world.spawn(());
/// world.despawn(first)?;
/// let second = world.spawn(());
/// assert_eq!(first.index(), second.index());
/// assert!(!world.contains(first) && world.contains(second));
/// # Ok::<(), EntityError>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Entity {
    pub(super) index: u32,
    pub(super) generation: NonZeroU32,
}

impl Entity {
    /// The entity that holds the resources.
    pub(crate) const RESOURCES: Self = Self { index: 0, generation: NonZeroU32::MIN };

    /// Indexes have three ranges: of ordinary entities, of handles that are dead for ever, and of
    /// transient entities.
    pub(crate) const FIRST_FOREIGN: u32 = 2 << 30;
    pub(crate) const FIRST_TRANSIENT: u32 = 3 << 30;

    /// What stands for this handle in another world: one that is dead for ever, as no world has its
    /// slot, and that still differs from the others.
    pub(crate) const fn foreign(self) -> Self {
        let within = if self.is_transient() { !self.index } else { self.index };
        Self { index: Self::FIRST_FOREIGN | (within % (1 << 30)), ..self }
    }

    /// Whether the entity is no part of the game, as a spark or a camera is not.
    #[inline]
    pub const fn is_transient(self) -> bool {
        self.index >= Self::FIRST_TRANSIENT
    }

    /// A number for its index that is small in either range, for sets and tables of entities. The ranges
    /// take turns, 64 indexes at a time.
    #[inline]
    pub(crate) const fn packed_index(self) -> u32 {
        let (within, turn) = match self.is_transient() {
            true => (self.index - Self::FIRST_TRANSIENT, 64),
            false => (self.index, 0),
        };
        within.wrapping_add(within & !63) | turn
    }

    /// The inverse of [`Self::packed_index`].
    #[inline]
    pub(crate) const fn unpack_index(packed: u32) -> u32 {
        let first = if packed & 64 == 0 { 0 } else { Self::FIRST_TRANSIENT };
        first | (packed >> 7 << 6) | (packed & 63)
    }

    /// The slot. No two live entities of a world share one.
    #[inline]
    pub const fn index(self) -> u32 {
        self.index
    }

    /// How many entities have had this slot, this one included.
    #[inline]
    pub const fn generation(self) -> u32 {
        self.generation.get()
    }

    /// The generation in the high half and the index in the low half.
    #[inline]
    pub const fn to_bits(self) -> u64 {
        (self.generation.get() as u64) << 32 | self.index as u64
    }

    /// The inverse of [`to_bits`](Self::to_bits), or `None` for bits that it never gives.
    #[inline]
    pub const fn from_bits(bits: u64) -> Option<Self> {
        match NonZeroU32::new((bits >> 32) as u32) {
            Some(generation) => Some(Self { index: bits as u32, generation }),
            None => None,
        }
    }
}

/// Never. Only an auto trait sees through private fields, so this is how a [`Scene`](crate::Scene)
/// knows that a type which derives nothing holds no handle. `AssertUnwindSafe` is always right for one.
impl UnwindSafe for Entity where for<'a> &'a mut (): UnwindSafe {}

/// Never, for the same reason.
impl RefUnwindSafe for Entity where for<'a> Cell<&'a ()>: RefUnwindSafe {}

/// Index and generation, as in `7v2`.
impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}v{}", self.index, self.generation)
    }
}

impl fmt::Debug for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
