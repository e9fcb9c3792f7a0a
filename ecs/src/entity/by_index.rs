//! A value for each entity index, in both ranges of them.

use super::Entity;
use crate::support::{Blocks, Stamps, bytes_of, reserve_large};
use std::ops::{Index, IndexMut, Range};

/// An ordinary index costs no more than in a `Vec`: only one that is out of its bounds goes on to the
/// transient ones.
pub(crate) struct ByIndex<T> {
    pub ordinary: Vec<T>,
    pub transient: Vec<T>,
    /// Of the ordinary values that were written through `entry` or by index.
    pub stamps: Stamps,
}

impl<T> Default for ByIndex<T> {
    fn default() -> Self {
        Self { ordinary: Vec::new(), transient: Vec::new(), stamps: Stamps::default() }
    }
}

/// Far out of bounds for an ordinary index.
#[inline(always)]
fn among_transient(index: u32) -> usize {
    index.wrapping_sub(Entity::FIRST_TRANSIENT) as usize
}

impl<T: Copy + 'static> ByIndex<T> {
    #[inline(always)]
    pub fn get(&self, index: u32) -> Option<&T> {
        self.ordinary.get(index as usize).or_else(|| {
            std::hint::cold_path();
            self.transient.get(among_transient(index))
        })
    }

    /// The list of an index's range, and its position there.
    #[inline]
    pub fn list_mut(&mut self, index: u32) -> (&mut Vec<T>, usize) {
        match index < Entity::FIRST_TRANSIENT {
            true => (&mut self.ordinary, index as usize),
            false => (&mut self.transient, among_transient(index)),
        }
    }

    /// The values from an index to the end of its range.
    #[inline]
    pub fn from(&self, index: u32) -> &[T] {
        match index < Entity::FIRST_TRANSIENT {
            true => &self.ordinary[index as usize..],
            false => &self.transient[among_transient(index)..],
        }
    }

    /// An index that has no value yet gets `filler`, as do those before it.
    #[inline(always)]
    pub fn entry(&mut self, index: u32, filler: T) -> &mut T {
        self.stamp(index);
        if (index as usize) < self.ordinary.len() {
            return &mut self.ordinary[index as usize];
        }
        self.extend_to(index, filler)
    }

    #[inline(always)]
    fn stamp(&mut self, index: u32) {
        if self.stamps.is_watched() && index < Entity::FIRST_TRANSIENT {
            self.stamps.mark(index as usize);
        }
    }

    /// For a write that no copy of the list needs to follow.
    #[inline(always)]
    pub fn unstamped(&mut self, index: u32) -> &mut T {
        if (index as usize) < self.ordinary.len() {
            return &mut self.ordinary[index as usize];
        }
        std::hint::cold_path();
        &mut self.transient[among_transient(index)]
    }

    /// Makes the ordinary values equal to a copy, given that they are equal to `base` but for some
    /// `changed` ones.
    pub fn restore(
        &mut self,
        [copy, base]: [&Blocks<Vec<T>>; 2],
        changed: Vec<Range<usize>>,
        filler: T,
        write: impl Fn(&mut [T], &[T]),
    ) {
        let before = self.ordinary.len();
        self.stamps.mark_range(copy.len()..before);
        self.ordinary.resize(copy.len(), filler);
        for (rows, block) in copy.lacking_in(before, Some(base), changed) {
            self.stamps.mark_range(rows.clone());
            write(&mut self.ordinary[rows], block.expect("each row has a value"));
        }
    }

    #[inline(never)]
    fn extend_to(&mut self, index: u32, filler: T) -> &mut T {
        let (list, at) = self.list_mut(index);
        if list.len() <= at {
            reserve_large(list, at + 1 - list.len());
            list.resize(at + 1, filler);
        }
        &mut list[at]
    }

    /// The transient indexes that have a value, ascending.
    pub fn transient_indexes(&self) -> std::ops::Range<u32> {
        Entity::FIRST_TRANSIENT..Entity::FIRST_TRANSIENT + self.transient.len() as u32
    }

    /// Gives back the room of the last values of each range, as far as they are `unused`.
    pub fn shrink(&mut self, unused: impl Fn(&T) -> bool) {
        for list in [&mut self.ordinary, &mut self.transient] {
            list.truncate(list.iter().rposition(|value| !unused(value)).map_or(0, |last| last + 1));
            list.shrink_to_fit();
        }
    }

    pub fn bytes(&self) -> usize {
        bytes_of(&self.ordinary) + bytes_of(&self.transient)
    }
}

impl<T: Copy + 'static> Index<u32> for ByIndex<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, index: u32) -> &T {
        self.get(index).expect("the index has a value")
    }
}

impl<T: Copy + 'static> IndexMut<u32> for ByIndex<T> {
    #[inline(always)]
    fn index_mut(&mut self, index: u32) -> &mut T {
        self.stamp(index);
        self.unstamped(index)
    }
}
