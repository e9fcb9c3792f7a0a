//! An engine, whatever its contents.

use super::Layout;
use super::each::EachTable;
use super::engine::{Engine, Upkeep};
use super::spatial::{SpaceTable, with_place};
use super::table::{Mirror, Table};
use crate::component::Readable;
use crate::entity::Location;
use crate::key::{Bytes, Packed};
use crate::space::Float;
use std::any::Any;

/// The engines of one key for each member are at hand without a call, for each form of key.
pub(crate) enum AnyEngine {
    Word(Engine<Table<u64>>),
    Wide(Engine<Table<u128>>),
    Bytes(Engine<Table<Bytes>>),
    Other(Box<dyn Upkeep>),
}

/// Evaluates `$body` with `$engine` bound to the [`Upkeep`] inside `$any`.
macro_rules! with_engine {
    ($any:expr, $engine:ident => $body:expr) => {{
        use $crate::index::AnyEngine;
        match $any {
            AnyEngine::Word($engine) => $body,
            AnyEngine::Wide($engine) => $body,
            AnyEngine::Bytes($engine) => $body,
            AnyEngine::Other($engine) => $body,
        }
    }};
}
pub(crate) use with_engine;

/// Evaluates `$body` with `$keyed` bound to the [`Keyed`] of an engine that is not spatial. With
/// `const $layout`, only the arm for that layout is compiled.
macro_rules! with_table {
    (const $layout:expr, $any:expr, $keyed:ident => $body:expr) => {
        with_table!(@ const { $layout.fits(8) }, const { $layout.fits(16) }, $layout, $any, $keyed => $body)
    };
    ($layout:expr, $any:expr, $keyed:ident => $body:expr) => {
        with_table!(@ $layout.fits(8), $layout.fits(16), $layout, $any, $keyed => $body)
    };
    (@ $word:expr, $wide:expr, $layout:expr, $any:expr, $keyed:ident => $body:expr) => {
        if $word {
            let $keyed = $any.keyed::<u64>($layout);
            $body
        } else if $wide {
            let $keyed = $any.keyed::<u128>($layout);
            $body
        } else {
            let $keyed = $any.keyed::<$crate::key::Bytes>($layout);
            $body
        }
    };
}
pub(crate) use with_table;

/// A table, and the mirror that its locations are in.
pub(crate) struct Keyed<'a, K> {
    pub table: &'a Table<K>,
    pub mirror: &'a Mirror<K>,
}

pub(crate) type MakeEngine = fn(Layout) -> AnyEngine;

impl<K: Packed> Keyed<'_, K> {
    /// The member with a whole key, in a unique index. A declared index's layout is a constant here,
    /// which leaves one branch.
    #[inline(always)]
    pub fn holder(&self, layout: Layout, key: &K) -> Option<Location> {
        match layout.sorted {
            true => self.table.holder(self.mirror, key),
            false => self.table.hit(self.mirror, true, key).member(),
        }
    }
}

const CHOSEN: &str = "the layout chose the engine";

impl AnyEngine {
    /// How to make the engine of a layout. Inlined, or in a constant, it has a program compile only the
    /// trees of places that it can need: all eight would double the library's code.
    #[inline]
    pub const fn maker(layout: Layout) -> MakeEngine {
        fn spatial<F: Float, const D: usize, const C: usize>(layout: Layout) -> AnyEngine {
            AnyEngine::Other(Box::new(Engine::<SpaceTable<F, D, C>>::new(layout)))
        }
        match layout.place {
            Some(place) => with_place!(place, [F, D, C] => spatial::<F, D, C>),
            None => Self::of_keys,
        }
    }

    /// For a layout that is not spatial.
    pub fn of_keys(layout: Layout) -> Self {
        match layout.each {
            None if layout.fits(8) => Self::Word(Engine::new(layout)),
            None if layout.fits(16) => Self::Wide(Engine::new(layout)),
            None => Self::Bytes(Engine::new(layout)),
            _ if layout.fits(8) => Self::Other(Box::new(Engine::<EachTable<u64>>::new(layout))),
            _ if layout.fits(16) => Self::Other(Box::new(Engine::<EachTable<u128>>::new(layout))),
            _ => Self::Other(Box::new(Engine::<EachTable<Bytes>>::new(layout))),
        }
    }

    #[inline(always)]
    pub fn keyed<K: Readable>(&self, layout: Layout) -> Keyed<'_, K> {
        if layout.each.is_some() {
            let each = &self.other::<Engine<EachTable<K>>>().contents;
            return Keyed { table: &each.table, mirror: &each.entries };
        }
        let engine: Option<&Engine<Table<K>>> = match self {
            Self::Word(engine) => <dyn Any>::downcast_ref(engine),
            Self::Wide(engine) => <dyn Any>::downcast_ref(engine),
            Self::Bytes(engine) => <dyn Any>::downcast_ref(engine),
            Self::Other(_) => None,
        };
        let Engine { contents, mirror, .. } = engine.expect(CHOSEN);
        Keyed { table: contents, mirror }
    }

    /// Each member once, for `order = ..`.
    pub fn in_order(&self, each: &mut dyn FnMut(&[Location])) {
        with_engine!(self, engine => engine.in_order(each));
    }

    #[inline]
    pub fn other<E: Upkeep>(&self) -> &E {
        let Self::Other(engine) = self else { unreachable!("{CHOSEN}") };
        <dyn Any>::downcast_ref(&**engine).expect(CHOSEN)
    }
}
