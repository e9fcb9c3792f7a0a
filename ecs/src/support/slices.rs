//! Values of one type that are lent from several places, as one list.

#![allow(unsafe_code, reason = "borrows type-erased memory")]

use super::{Item, Values};
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::Range;

/// Each slice comes with the position of its first value in the whole.
pub(crate) struct Slices<'a>(Vec<(usize, ManuallyDrop<Values>)>, PhantomData<&'a Values>);

impl<'a> Slices<'a> {
    /// # Safety
    /// Each is the address and the number of live values of this type, which nothing writes during
    /// `'a`.
    pub unsafe fn new(item: Item, slices: impl Iterator<Item = (*mut u8, usize)>) -> Self {
        let mut end = 0;
        let slices = slices.map(|slice| {
            end += slice.1;
            // SAFETY: the caller's promise.
            (end - slice.1, unsafe { Values::borrowed(slice, item) })
        });
        Self(slices.collect(), PhantomData)
    }

    pub fn of(values: &'a Values) -> Self {
        // SAFETY: they are borrowed for as long.
        unsafe { Self::new(values.item(), [(values.start(), values.len())].into_iter()) }
    }

    pub fn len(&self) -> usize {
        self.0.last().map_or(0, |(start, values)| start + values.len())
    }

    /// The parts of slices that make up these rows of the whole.
    pub fn parts(&self, rows: Range<usize>) -> impl Iterator<Item = (&Values, Range<usize>)> {
        let first = self.0.partition_point(|(start, values)| start + values.len() <= rows.start);
        let slices = self.0[first..].iter().take_while(move |(start, _)| *start < rows.end);
        slices.map(move |(start, values)| {
            (&**values, rows.start.saturating_sub(*start)..values.len().min(rows.end - start))
        })
    }

    /// Each of these rows, as a slice and a position in it.
    pub fn rows(&self, rows: Range<usize>) -> impl Iterator<Item = (&Values, usize)> {
        self.parts(rows).flat_map(|(values, rows)| rows.map(move |row| (values, row)))
    }
}
