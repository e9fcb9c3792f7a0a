//! A bundle's values, paired with their columns.
#![allow(unsafe_code, reason = "moves values between columns and bundles")]

use super::Archetype;
use super::routes::Stop;
use crate::component::Bundle;
use crate::support::Column;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ptr;

/// Calls `visit` for each of a bundle's values with its stop, its column, its address in the
/// bundle and its size.
///
/// # Safety
/// `stops` are those of a route of `B`, and `columns` those that they refer to.
#[inline(always)]
pub(super) unsafe fn each_value<B: Bundle>(
    bundle: *mut B,
    stops: &[Stop],
    columns: &[Column],
    mut visit: impl FnMut(Stop, &Column, *mut u8, usize),
) {
    let mut position = 0;
    B::each(0, &mut |descriptor, offset| {
        // SAFETY: a route has a stop for each value, with a column that exists.
        let (stop, column) = unsafe {
            let stop = *stops.get_unchecked(position);
            (stop, columns.get_unchecked(stop.column as usize))
        };
        visit(stop, column, bundle.cast::<u8>().wrapping_add(offset), descriptor.item.size());
        position += 1;
    });
}

/// Writes bundles into an archetype. It keeps the first columns' addresses, so that a loop has them
/// in registers.
pub(super) struct RowWriter<'a, B> {
    stops: &'a [Stop],
    columns: &'a [Column],
    starts: [*mut u8; 8],
    _bundle: PhantomData<B>,
}

impl<'a, B: Bundle> RowWriter<'a, B> {
    /// # Safety
    /// `stops` are those of a route that adds `B` and ends in `target`.
    #[inline(always)]
    pub unsafe fn new(stops: &'a [Stop], target: &'a Archetype) -> Self {
        let mut starts = [ptr::null_mut(); 8];
        let columns = &*target.columns;
        let mut kept = starts.iter_mut();
        // SAFETY: the caller's promise. No value is reached.
        unsafe {
            each_value(ptr::null_mut::<B>(), stops, columns, |_, column, _, _| {
                if let Some(start) = kept.next() {
                    *start = column.start();
                }
            });
        }
        Self { stops, columns, starts, _bundle: PhantomData }
    }

    /// # Safety
    /// The row is reserved and free.
    #[inline(always)]
    pub unsafe fn write(&self, bundle: B, row: usize) {
        let mut bundle = ManuallyDrop::new(bundle);
        let mut kept = self.starts.iter();
        // SAFETY: each value moves to a column of its type, and the bundle is not dropped.
        unsafe {
            each_value(&raw mut *bundle, self.stops, self.columns, |_, column, value, size| {
                let start = kept.next().map_or_else(|| column.start(), |&start| start);
                ptr::copy_nonoverlapping(value, start.add(row * size), size);
            });
        }
    }
}
