//! An engine, whatever its contents.

#![allow(unsafe_code, reason = "casts an engine to the type whose id it has")]

use super::Layout;
use super::contents::Contents;
use super::each::EachTable;
use super::engine::{Engine, Upkeep};
use super::spatial::{SpaceTable, with_place};
use super::table::{Entry, Hit, Mirror, Seen, Table};
use crate::component::Readable;
use crate::key::{Bytes, Packed};
use std::any::TypeId;
use std::ops::{Deref, DerefMut};

/// It has the id of its contents' type beside it, so that each search can check that without a call.
pub(crate) struct AnyEngine {
    id: TypeId,
    engine: Box<dyn Upkeep>,
}

impl Deref for AnyEngine {
    type Target = dyn Upkeep;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &*self.engine
    }
}

impl DerefMut for AnyEngine {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut *self.engine
    }
}

/// Evaluates `$body` with `$keyed` bound to the [`Keyed`] of an engine that is not spatial. With
/// `const $layout`, it is that of a `Lookup`, and only the arm for that layout is compiled.
macro_rules! with_table {
    (const $layout:expr, $lookup:expr, $keyed:ident => $body:expr) => {
        with_table!(@ const { $layout.fits(8) }, const { $layout.fits(16) }, $lookup, $keyed => $body)
    };
    ($layout:expr, $opened:expr, $keyed:ident => $body:expr) => {
        with_table!(@ $layout.fits(8), $layout.fits(16), $opened, $keyed => $body)
    };
    (@ $word:expr, $wide:expr, $lookup:expr, $keyed:ident => $body:expr) => {
        if $word {
            let $keyed = $lookup.keyed::<u64>();
            $body
        } else if $wide {
            let $keyed = $lookup.keyed::<u128>();
            $body
        } else {
            let $keyed = $lookup.keyed::<$crate::key::Bytes>();
            $body
        }
    };
}
pub(crate) use with_table;

/// A table, and the mirror that its entries are in.
pub(crate) struct Keyed<'a, K: Packed> {
    pub table: &'a Table<K>,
    pub mirror: &'a Mirror<K>,
}

pub(crate) type MakeEngine = fn(Layout) -> AnyEngine;

impl<'a, K: Packed> Keyed<'a, K> {
    #[inline(always)]
    pub fn seen(&self, entry: Entry) -> &'a Seen<K> {
        self.mirror.seen(entry)
    }

    /// The member with a whole key, in a unique index. A declared index's layout is a constant here,
    /// which leaves one branch.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn find_unique(&self, layout: Layout, key: &K) -> Option<Entry> {
        match layout.sorted {
            true => self.table.find_unique(self.mirror, key),
            false => self.table.hit(self.mirror, true, key).map(Hit::member),
        }
    }
}

#[cold]
pub(super) fn wrong_engine() -> ! {
    unreachable!("the layout chose the engine")
}

impl AnyEngine {
    /// How to make the engine of a layout. In a constant, it has a program compile only that one.
    #[inline]
    pub const fn maker(layout: Layout) -> MakeEngine {
        match layout.place {
            Some(place) => with_place!(place, [F, D, C] => Self::new::<SpaceTable<F, D, C>>),
            None => Self::maker_by_key(layout),
        }
    }

    /// For a layout that is not spatial.
    #[inline]
    pub const fn maker_by_key(layout: Layout) -> MakeEngine {
        match layout.each {
            None if layout.fits(8) => Self::of_words,
            None if layout.fits(16) => Self::new::<Table<u128>>,
            None => Self::new::<Table<Bytes>>,
            _ if layout.fits(8) => Self::new::<EachTable<u64>>,
            _ if layout.fits(16) => Self::new::<EachTable<u128>>,
            _ => Self::new::<EachTable<Bytes>>,
        }
    }

    /// The most common engine is compiled with the library. Any other is compiled only into a program
    /// that needs it: all of them would double the library's code.
    #[inline(never)]
    fn of_words(layout: Layout) -> Self {
        Self::new::<Table<u64>>(layout)
    }

    pub(super) fn new<T: Contents>(layout: Layout) -> Self {
        Self { id: TypeId::of::<T>(), engine: Box::new(Engine::<T>::new(layout)) }
    }

    /// It calls `otherwise` unless this is the form of its keys, and they have an `each(..)` or not as said.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn keyed<K: Readable>(&self, has_each: bool, otherwise: fn() -> !) -> Keyed<'_, K> {
        if has_each {
            let each = &self.downcast::<EachTable<K>>(otherwise).contents;
            return Keyed { table: &each.table, mirror: &each.entries };
        }
        let Engine::<Table<K>> { contents, mirror, .. } = self.downcast(otherwise);
        Keyed { table: contents, mirror }
    }

    #[inline]
    pub fn of<T: Contents>(&self) -> &Engine<T> {
        self.downcast(wrong_engine)
    }

    #[inline(always)]
    fn downcast<T: Contents>(&self, otherwise: fn() -> !) -> &Engine<T> {
        if self.id != TypeId::of::<T>() {
            otherwise();
        }
        // SAFETY: the id is that of the engine's contents.
        unsafe { &*std::ptr::from_ref(&*self.engine).cast() }
    }
}
