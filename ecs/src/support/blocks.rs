//! A copy of a long list, in blocks that it shares with the copy that it was made from.

use smallvec::SmallVec;
use std::any::Any;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

/// Blocks are shared in groups too, so that a clone takes a pointer for every so many.
const GROUP: usize = 32;

/// Stretches of rows may reach past the end of their list.
pub(crate) const ALL_ROWS: Range<usize> = 0..usize::MAX;

type Rows = Range<usize>;
/// A small world's are a few, which take no allocation: "a frame of 1,000 that rolls back 8 ticks".
type RowList = SmallVec<[Rows; 4]>;
type AnyBlock = Arc<dyn Any>;
type Group = SmallVec<[Option<AnyBlock>; 2]>;
type CopyBlock<'a> = &'a mut dyn FnMut(Rows, Option<&dyn Any>) -> Option<AnyBlock>;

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
pub(crate) struct Blocks<B>(AnyBlocks, PhantomData<Arc<B>>);

/// The same without the type, so that it is compiled once.
struct AnyBlocks {
    len: usize,
    shift: u32,
    groups: SmallVec<[Arc<Group>; 1]>,
}

impl AnyBlocks {
    fn new(shift: u32) -> Self {
        Self { len: 0, shift, groups: SmallVec::new() }
    }

    fn share(&self) -> Self {
        Self { groups: self.groups.clone(), ..*self }
    }

    #[inline]
    fn at(&self, row: usize) -> Option<&dyn Any> {
        let block = row >> self.shift;
        self.groups.get(block / GROUP)?.get(block % GROUP)?.as_deref()
    }

    /// The rows of each block that has some of these rows, or would if it were full, once and ascending.
    fn covering(&self, mut rows: RowList) -> RowList {
        let (size, mut start, mut blocks) = (1 << self.shift, 0, RowList::new());
        rows.sort_unstable_by_key(|rows| rows.start);
        for rows in rows {
            start = start.max(rows.start / size * size);
            while start < rows.end.min(self.len) {
                blocks.push(start..self.len.min(start + size));
                start += size;
            }
        }
        blocks
    }

    /// The rows that a list of another length has or lacks.
    fn ragged_end(&self, len: usize) -> Option<Rows> {
        (len != self.len).then(|| len.min(self.len)..usize::MAX)
    }

    fn update(&mut self, len: usize, changed: &mut dyn Iterator<Item = Rows>, copy: CopyBlock<'_>) {
        let mut changed = RowList::from_iter(changed);
        changed.extend(self.ragged_end(len));
        let count = len.div_ceil(1 << self.shift);
        self.groups.resize_with(count.div_ceil(GROUP), Arc::default);
        if let Some(last) = self.groups.last_mut().filter(|_| len < self.len) {
            Arc::make_mut(last).truncate((count - 1) % GROUP + 1);
        }
        self.len = len;
        for rows in self.covering(changed) {
            let (block, old) = (rows.start >> self.shift, self.at(rows.start));
            let new = copy(rows, old);
            let group = Arc::make_mut(&mut self.groups[block / GROUP]);
            group.resize(group.len().max(block % GROUP + 1), None);
            group[block % GROUP] = new;
        }
    }

    fn differences(&self, other: &Self) -> RowList {
        let (end, size, mut all) = (self.len.max(other.len), 1 << self.shift, RowList::new());
        for group in 0..self.groups.len().max(other.groups.len()) {
            if self.groups.get(group).map(Arc::as_ptr) == other.groups.get(group).map(Arc::as_ptr) {
                continue;
            }
            for row in (group * GROUP * size..end).step_by(size).take(GROUP) {
                let address = |copy: &Self| copy.at(row).map(|at| std::ptr::from_ref(at).addr());
                if address(self) != address(other) {
                    all.push(row..row + size);
                }
            }
        }
        all
    }

    fn lacking_in(
        &self,
        len: usize,
        base: Option<&Self>,
        changed: &mut dyn Iterator<Item = Rows>,
    ) -> RowList {
        let Some(base) = base else { return self.covering(smallvec::smallvec![ALL_ROWS]) };
        let mut rows = self.differences(base);
        rows.extend(changed);
        rows.extend(self.ragged_end(len));
        rows.extend(base.ragged_end(len));
        self.covering(rows)
    }
}

impl<B> Clone for Blocks<B> {
    fn clone(&self) -> Self {
        Self(self.0.share(), PhantomData)
    }
}

impl<B: 'static> Blocks<B> {
    pub fn new(shift: u32) -> Self {
        Self(AnyBlocks::new(shift), PhantomData)
    }

    /// How many rows it stands for.
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// The block that stands for a row.
    #[inline]
    pub fn at(&self, row: usize) -> Option<&B> {
        self.0.at(row)?.downcast_ref()
    }

    /// Follows the list, which now has `len` rows. `copy` is called for the blocks with `changed` rows,
    /// and is given the old block.
    pub fn update(
        &mut self,
        len: usize,
        changed: impl IntoIterator<Item = Rows>,
        mut copy: impl FnMut(Rows, Option<&B>) -> Option<B>,
    ) {
        self.0.update(len, &mut changed.into_iter(), &mut |rows, old| {
            Some(Arc::new(copy(rows, old.and_then(<dyn Any>::downcast_ref))?))
        });
    }

    /// The rows of the blocks that it does not share with another copy.
    pub fn differences(&self, other: &Self) -> RowList {
        self.0.differences(&other.0)
    }

    /// The blocks to write into a list of `len` rows to make it equal to this copy, if it is equal to
    /// `base` but for some `changed` rows. Without a base, that is all of them.
    pub fn lacking_in(
        &self,
        len: usize,
        base: Option<&Self>,
        changed: impl IntoIterator<Item = Rows>,
    ) -> impl Iterator<Item = (Rows, Option<&B>)> {
        let all = self.0.lacking_in(len, base.map(|base| &base.0), &mut changed.into_iter());
        all.into_iter().map(|rows| (rows.clone(), self.at(rows.start)))
    }

    /// All its blocks.
    pub fn iter(&self) -> impl Iterator<Item = (Rows, &B)> {
        self.lacking_in(self.len(), None, []).filter_map(|(rows, block)| Some((rows, block?)))
    }
}

/// A copy of a list of plain values.
impl<T: Clone + 'static> Blocks<Vec<T>> {
    pub fn of_values() -> Self {
        Self::new(block_shift(size_of::<T>()).min(10))
    }

    pub fn follow(&mut self, list: &[T], changed: impl IntoIterator<Item = Rows>) {
        self.update(list.len(), changed, |rows, _| Some(list[rows].to_vec()));
    }

    #[inline]
    pub fn get(&self, row: usize) -> Option<&T> {
        self.at(row)?.get(row % (1 << self.0.shift))
    }
}
