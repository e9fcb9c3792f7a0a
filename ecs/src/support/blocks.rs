//! A copy of a long list, in blocks that it shares with the copy that it was made from.

use smallvec::SmallVec;
use std::ops::Range;
use std::sync::Arc;

/// Blocks are shared in groups too, so that a clone takes a pointer for every so many.
const GROUP: usize = 32;

/// Stretches of rows may reach past the end of their list.
pub(crate) const ALL_ROWS: Range<usize> = 0..usize::MAX;

type Group<B> = SmallVec<[Option<Arc<B>>; 2]>;

/// The logarithm of the rows to a block, for values of this size: 64 to 2,048 rows, of at most 32 KiB
/// if that allows. Smaller blocks slow "`snapshot` of 100,000 that all changed".
pub(crate) const fn block_shift(size: usize) -> u32 {
    match size {
        0..=16 => 11,
        17..=512 => ((32 << 10) / size).ilog2(),
        _ => 6,
    }
}

/// A `B` stands for `1 << shift` rows, or for fewer at the end. Blocks may be absent.
pub(crate) struct Blocks<B> {
    len: usize,
    shift: u32,
    groups: SmallVec<[Arc<Group<B>>; 1]>,
}

/// Outside the generic code, so that it is compiled once.
fn sort_by_start(rows: &mut [Range<usize>]) {
    rows.sort_unstable_by_key(|rows| rows.start);
}

impl<B> Clone for Blocks<B> {
    fn clone(&self) -> Self {
        Self { groups: self.groups.clone(), ..*self }
    }
}

impl<B> Blocks<B> {
    pub fn new(shift: u32) -> Self {
        Self { len: 0, shift, groups: SmallVec::new() }
    }

    /// How many rows it stands for.
    pub fn len(&self) -> usize {
        self.len
    }

    fn shared(&self, block: usize) -> Option<&Arc<B>> {
        self.groups.get(block / GROUP)?.get(block % GROUP)?.as_ref()
    }

    /// The block that stands for a row.
    #[inline]
    pub fn at(&self, row: usize) -> Option<&B> {
        self.shared(row >> self.shift).map(|block| &**block)
    }

    /// The rows of each block that has some of these rows, or would if it were full, once and ascending.
    fn covering(&self, mut rows: Vec<Range<usize>>) -> impl Iterator<Item = Range<usize>> + use<B> {
        let (len, size, mut next) = (self.len, 1 << self.shift, 0);
        sort_by_start(&mut rows);
        let starts = rows.into_iter().flat_map(move |rows| {
            let starts = (rows.start / size * size).max(next)..rows.end.min(len);
            next = next.max(starts.end.next_multiple_of(size));
            starts.step_by(size)
        });
        starts.map(move |start| start..len.min(start + size))
    }

    /// The rows that a list of another length has or lacks.
    fn ragged_end(&self, len: usize) -> Option<Range<usize>> {
        (len != self.len).then(|| len.min(self.len)..usize::MAX)
    }

    /// Follows the list, which now has `len` rows. `copy` is called for the blocks with `changed` rows,
    /// and is given the old block.
    pub fn update(
        &mut self,
        len: usize,
        changed: impl IntoIterator<Item = Range<usize>>,
        mut copy: impl FnMut(Range<usize>, Option<&B>) -> Option<B>,
    ) {
        let changed = changed.into_iter().chain(self.ragged_end(len)).collect();
        let count = len.div_ceil(1 << self.shift);
        self.groups.resize_with(count.div_ceil(GROUP), Arc::default);
        if let Some(last) = self.groups.last_mut().filter(|_| len < self.len) {
            Arc::make_mut(last).truncate((count - 1) % GROUP + 1);
        }
        self.len = len;
        for rows in self.covering(changed) {
            let block = rows.start >> self.shift;
            let new = copy(rows, self.shared(block).map(|old| &**old)).map(Arc::new);
            let group = Arc::make_mut(&mut self.groups[block / GROUP]);
            group.resize(group.len().max(block % GROUP + 1), None);
            group[block % GROUP] = new;
        }
    }

    /// The rows of the blocks that it does not share with another copy.
    pub fn differences(&self, other: &Self) -> Vec<Range<usize>> {
        let is_shared = |&group: &usize| {
            self.groups.get(group).map(Arc::as_ptr) == other.groups.get(group).map(Arc::as_ptr)
        };
        let groups = (0..self.groups.len().max(other.groups.len())).filter(|at| !is_shared(at));
        let count = self.len.max(other.len).div_ceil(1 << self.shift);
        let blocks = groups.flat_map(|group| group * GROUP..count.min((group + 1) * GROUP));
        let differs =
            |&at: &usize| self.shared(at).map(Arc::as_ptr) != other.shared(at).map(Arc::as_ptr);
        blocks.filter(differs).map(|at| at << self.shift..(at + 1) << self.shift).collect()
    }

    /// The blocks to write into a list of `len` rows to make it equal to this copy, if it is equal to
    /// `base` but for some `changed` rows. Without a base, that is all of them.
    pub fn lacking_in(
        &self,
        len: usize,
        base: Option<&Self>,
        changed: impl IntoIterator<Item = Range<usize>>,
    ) -> impl Iterator<Item = (Range<usize>, Option<&B>)> {
        let mut rows = base.map_or_else(|| vec![ALL_ROWS], |base| self.differences(base));
        rows.extend(changed.into_iter().chain(self.ragged_end(len)));
        rows.extend(base.and_then(|base| base.ragged_end(len)));
        self.covering(rows).map(|rows| (rows.clone(), self.at(rows.start)))
    }

    /// All its blocks.
    pub fn iter(&self) -> impl Iterator<Item = (Range<usize>, &B)> {
        self.lacking_in(self.len, None, []).filter_map(|(rows, block)| Some((rows, block?)))
    }
}

/// A copy of a list of plain values.
impl<T: Clone> Blocks<Vec<T>> {
    pub fn of_values() -> Self {
        Self::new(block_shift(size_of::<T>()).min(10))
    }

    pub fn follow(&mut self, list: &[T], changed: impl IntoIterator<Item = Range<usize>>) {
        self.update(list.len(), changed, |rows, _| Some(list[rows].to_vec()));
    }

    #[inline]
    pub fn get(&self, row: usize) -> Option<&T> {
        self.at(row)?.get(row % (1 << self.shift))
    }
}
