//! An engine, whatever its contents.

#![allow(unsafe_code, reason = "casts an engine to the type whose id it has")]

use super::Layout;
use super::contents::Contents;
use super::each::EachTable;
use super::engine::{Engine, Upkeep};
use super::spatial::{SpaceTable, with_place};
use super::table::{Entry, Mirror, Seen, Table};
use crate::component::Readable;
use crate::entity::Location;
use crate::key::{Bytes, Packed};

use std::any::{Any, TypeId};
use std::ops::{Deref, DerefMut};

/// The most common engine is at hand without a call. Any other is compiled only into a program that
/// needs it: all of them would double the library's code.
#[allow(clippy::large_enum_variant, reason = "there is one for each index")]
pub(crate) enum AnyEngine {
    Word(Engine<Table<u64>>),
    Other(Boxed),
}

/// An engine with its type's id beside it, so that each search can check that without a call.
pub(crate) struct Boxed {
    id: TypeId,
    engine: Box<dyn Upkeep>,
}

impl Deref for Boxed {
    type Target = dyn Upkeep;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &*self.engine
    }
}

impl DerefMut for Boxed {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut *self.engine
    }
}

/// Evaluates `$body` with `$engine` bound to the [`Upkeep`] inside `$any`.
macro_rules! with_engine {
    ($any:expr, $engine:ident => $body:expr) => {{
        use $crate::index::AnyEngine;
        match $any {
            AnyEngine::Word($engine) => $body,

            AnyEngine::Other($engine) => $body,
        }
    }};
}
pub(crate) use with_engine;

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
            false => self.table.hit(self.mirror, true, key).member(),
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
            Some(place) => with_place!(place, [F, D, C] => Self::boxed::<SpaceTable<F, D, C>>),
            None => Self::maker_by_key(layout),
        }
    }

    /// For a layout that is not spatial.
    #[inline]
    pub const fn maker_by_key(layout: Layout) -> MakeEngine {
        match layout.each {
            None if layout.fits(8) => Self::of_words,
            None if layout.fits(16) => Self::boxed::<Table<u128>>,
            None => Self::boxed::<Table<Bytes>>,
            _ if layout.fits(8) => Self::boxed::<EachTable<u64>>,
            _ if layout.fits(16) => Self::boxed::<EachTable<u128>>,
            _ => Self::boxed::<EachTable<Bytes>>,
        }
    }

    fn of_words(layout: Layout) -> Self {
        Self::Word(Engine::new(layout))
    }

    pub(super) fn boxed<T: Contents>(layout: Layout) -> Self {
        Self::Other(Boxed {
            id: TypeId::of::<Engine<T>>(),
            engine: Box::new(Engine::<T>::new(layout)),
        })
    }

    /// It calls `otherwise` unless this is the form of its keys, and they have an `each(..)` or not as said.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn keyed<K: Readable>(&self, has_each: bool, otherwise: fn() -> !) -> Keyed<'_, K> {
        if has_each {
            let each = &self.downcast::<Engine<EachTable<K>>>(otherwise).contents;
            return Keyed { table: &each.table, mirror: &each.entries };
        }
        let Engine::<Table<K>> { contents, mirror, .. } = self.downcast(otherwise);
        Keyed { table: contents, mirror }
    }

    /// Each member once, for `order = ..`.
    pub fn in_order(&self, each: &mut dyn FnMut(&[Location])) {
        with_engine!(self, engine => engine.in_order(each));
    }

    #[inline]
    pub fn other<E: Upkeep>(&self) -> &E {
        self.downcast(wrong_engine)
    }

    #[inline(always)]
    fn downcast<E: Upkeep>(&self, otherwise: fn() -> !) -> &E {
        let is_word = TypeId::of::<E>() == TypeId::of::<Engine<Table<u64>>>();
        match self {
            Self::Word(engine) => <dyn Any>::downcast_ref(engine).unwrap_or_else(|| otherwise()),
            // SAFETY: the id is that of the engine's type.
            Self::Other(Boxed { id, engine }) if !is_word && *id == TypeId::of::<E>() => unsafe {
                &*std::ptr::from_ref(&**engine).cast()
            },
            Self::Other(_) => otherwise(),
        }
    }
}
