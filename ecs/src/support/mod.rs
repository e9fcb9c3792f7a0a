//! Small tools that know nothing of entities.

mod bit_set;
mod blocks;
mod bounds;
mod buffer;
mod clock;
mod machine;
mod memo;
mod named_threads;
mod pages;
mod panics;
mod positions;
mod slices;
mod sorting;
mod stamps;
mod threads;
mod under_way;
mod vectors;

pub(crate) use bit_set::{BitSet, stretches};
pub(crate) use blocks::{Blocks, block_shift};
pub(crate) use bounds::meets_bound;
pub(crate) use buffer::{Buffer, CloneInto, Item, Values};
pub(crate) use clock::{HAS_CLOCK, Instant};
pub(crate) use machine::{
    CACHE_LINE, advise_huge_pages, bytes_of, pick, prefetch, prefetch_all, recycle, reserve_large,
    reserve_tight, top_bits, with_widest_vectors,
};
pub(crate) use memo::Memo;
pub(crate) use named_threads::{NamedThread, NamedThreads};
pub(crate) use pages::Pages;
pub(crate) use panics::Panics;
pub(crate) use positions::Positions;
pub(crate) use slices::Slices;
pub(crate) use sorting::sort_seldom;
pub(crate) use stamps::Stamps;
pub(crate) use threads::{AssertShared, HAS_THREADS, Threads};
pub(crate) use under_way::UnderWay;
pub(crate) use vectors::Vectors;

/// A number, not zero, that no other call in this process gives.
pub(crate) fn unique_serial() -> u64 {
    use std::sync::atomic::{AtomicU64, Ordering};
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// Invokes `$macro` for each tuple length from 0 to 16, with a `Type position` pair per element.
macro_rules! for_each_tuple {
    ($macro:ident) => {
        $crate::support::for_each_tuple!($macro []
            T0 0 T1 1 T2 2 T3 3 T4 4 T5 5 T6 6 T7 7
            T8 8 T9 9 T10 10 T11 11 T12 12 T13 13 T14 14 T15 15);
    };
    ($macro:ident [$($done:tt)*]) => {
        $macro!($($done)*);
    };
    ($macro:ident [$($done:tt)*] $name:ident $position:tt $($rest:tt)*) => {
        $macro!($($done)*);
        $crate::support::for_each_tuple!($macro [$($done)* $name $position] $($rest)*);
    };
}
pub(crate) use for_each_tuple;
