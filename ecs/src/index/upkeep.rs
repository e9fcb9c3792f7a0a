//! One index of a world: when its engine catches up, and who may read that meanwhile.

#![allow(unsafe_code, reason = "lends the engine to lookups")]

use super::any_engine::{AnyEngine, wrong_engine};
use super::contents::Duplicate;
use super::engine::IndexStats;
use super::key_columns::{KeyColumns, KeyRows};
use super::search::Search;
use super::totals::{MakeTotals, Totals};
use super::{Source, Spec};
use crate::component::Rows;
use crate::entity::{Entities, Entity, Location};
use crate::key::Sink;
use crate::query::{PlanBuilder, PlanRef, WorldData};
use crate::rules::Mode;
use crate::storage::{Interest, Storage, Watcher};
use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};

pub(crate) struct WorldIndex {
    pub spec: Spec,
    /// Among the world's indexes.
    pub position: usize,
    /// Set at the first use. Until then the index costs nothing.
    pub(super) watcher: OnceCell<Rc<Watcher>>,
    /// False before the first upkeep, during one, after one that panicked, and after a rewind.
    pub(super) trusted: Cell<bool>,
    /// Whether a system may have seen its present version, and so could tell the next change.
    pub is_awaited: Cell<bool>,
    /// From a rewind to the next upkeep.
    pub(super) rewound: RefCell<Option<Rewound>>,
    /// The last copy of its members, which serves every snapshot of that version.
    pub(super) copy: RefCell<Option<(u64, Weak<dyn Any>)>>,
    pub(super) engine: RefCell<AnyEngine>,
    pub(super) summing: Option<Box<Summing>>,
    keys_plan: OnceCell<PlanRef>,
    /// Shared by the world's indexes: one of them has a duplicate to report.
    pub(super) has_duplicates: Rc<AtomicBool>,
}

/// What an index with a `sum` has besides.
pub(super) struct Summing {
    pub amounts: WorldIndex,
    totals: RefCell<Box<dyn Totals>>,
}

/// A copy of a mirror's rows.
pub(super) type Members = Arc<dyn Any>;

pub(super) struct Rewound {
    pub was_trusted: bool,
    pub members: Option<Members>,
    pub count: usize,
}

impl WorldIndex {
    pub(super) fn new(
        mut spec: Spec,
        engine: AnyEngine,
        totals: Option<MakeTotals>,
        position: usize,
        has_duplicates: Rc<AtomicBool>,
    ) -> Self {
        let (watcher, trusted, is_awaited, rewound, copy, keys_plan) = Default::default();
        let summing = totals.map(|make| {
            let (engine, totals) = make(spec.layout);
            let amounts =
                Self::new(spec.split_off_amounts(), engine, None, position, has_duplicates.clone());
            Box::new(Summing { amounts, totals: totals.into() })
        });
        Self {
            spec,
            position,
            watcher,
            trusted,
            is_awaited,
            rewound,
            copy,
            engine: engine.into(),
            summing,
            keys_plan,
            has_duplicates,
        }
    }

    /// Asks for the members, with their key parts claimed in this mode.
    pub fn ask(&self, builder: &mut PlanBuilder<'_>, mode: Mode) {
        builder.members(self.spec.members.clone(), self.spec.columns(), mode);
    }

    /// The plan that reads the members' key parts, and nothing else.
    #[inline]
    pub fn keys_plan(&self, data: &WorldData) -> PlanRef {
        *self.keys_plan.get_or_init(|| {
            data.intern_plan(
                PlanBuilder::asked(data, |builder| self.ask(builder, Mode::Read)).request,
            )
        })
    }

    /// Brings the index up to date.
    ///
    /// # Safety
    /// The index is of this world. The caller has claimed the members' key parts, and is on a
    /// thread that may read them.
    #[inline]
    pub unsafe fn refresh(&self, data: &WorldData) {
        if let Some(summing) = &self.summing {
            // SAFETY: the caller's promise. The amounts are claimed with the key parts.
            let columns =
                [self, &summing.amounts].map(|index| unsafe { KeyColumns::new(&index.spec, data) });
            self.catch_up_with_totals(summing, &columns);
        } else if self.is_behind() {
            // SAFETY: the caller's promise.
            self.catch_up(&unsafe { KeyColumns::new(&self.spec, data) });
        }
    }

    #[inline]
    fn is_behind(&self) -> bool {
        !self.trusted.get() || self.watcher.get().is_none_or(|watcher| watcher.is_dirty())
    }

    /// If either upkeep panics, the next one starts afresh, and so the totals are counted anew.
    #[inline(never)]
    fn catch_up_with_totals(
        &self,
        Summing { amounts, totals }: &Summing,
        columns: &[KeyColumns<'_>; 2],
    ) {
        let mut is_right = true;
        if self.is_behind() && self.catch_up(&columns[0]) {
            is_right =
                totals.borrow_mut().follow_keys(&self.engine.borrow(), &amounts.engine.borrow());
        }
        if amounts.is_behind() && amounts.catch_up(&columns[1]) && is_right {
            is_right =
                totals.borrow_mut().follow_amounts(&self.engine.borrow(), &amounts.engine.borrow());
        }
        if !is_right {
            totals.borrow_mut().count_anew(&self.engine.borrow(), &amounts.engine.borrow());
        }
    }

    /// It says whether its engine had anything to look at.
    ///
    /// No lookup can be reading the engine: one that is alive has kept the key parts from changing
    /// since it was created, and then there is nothing to catch up with.
    fn catch_up(&self, columns: &KeyColumns<'_>) -> bool {
        let is_idle =
            |watcher: &Rc<Watcher>| !watcher.concerns_members(columns.storage().archetypes());
        if self.trusted.get() && self.watcher.get().is_some_and(is_idle) {
            return false;
        }
        let Ok(mut engine) = self.engine.try_borrow_mut() else {
            panic!("index `{}` was looked up during its own upkeep", self.spec.name);
        };
        let afresh = !self.trusted.replace(false);
        let watcher = self.watcher.get_or_init(|| {
            let (members, components) = (self.spec.members.clone(), self.spec.key_columns());
            columns.storage().watch_keys(Watcher::new(Interest::Keys { members, components }))
        });
        // A subscriber is user code, so it runs only while the index is locked and not trusted.
        #[cfg(feature = "tracing")]
        let span = tracing::info_span!("index upkeep", index = self.spec.name).entered();
        let has_duplicates = match afresh.then(|| self.rewound.take()).flatten() {
            #[cfg(feature = "rollback")]
            Some(Rewound { was_trusted, members, .. }) => {
                let version = engine.version();
                let has_duplicates = engine.catch_up(columns, watcher, !was_trusted);
                engine.compare_with(version, members, columns.storage());
                has_duplicates
            }
            _ => engine.catch_up(columns, watcher, afresh),
        };
        if has_duplicates {
            self.has_duplicates.store(true, Relaxed);
        }
        #[cfg(feature = "tracing")]
        drop(span);
        self.trusted.set(true);
        true
    }

    /// The totals, and the engine of the amounts.
    ///
    /// # Safety
    /// As for `engine`.
    #[inline]
    pub unsafe fn totals(&self) -> (&dyn Totals, &AnyEngine) {
        let summing =
            self.summing.as_ref().expect("a total needs an index that is declared with `sum`");
        // SAFETY: they are written only when one of the engines has caught up.
        unsafe { (&**summing.totals.as_ptr(), summing.amounts.engine()) }
    }

    pub fn amounts(&self) -> Option<&Self> {
        Some(&self.summing.as_ref()?.amounts)
    }

    /// # Safety
    /// The index is up to date, and the caller's claims keep it so while the result is in use.
    #[inline]
    pub unsafe fn engine(&self) -> &AnyEngine {
        // SAFETY: only `catch_up` and `take_duplicates` write it, and neither runs meanwhile.
        unsafe { &*self.engine.as_ptr() }
    }

    /// Gives the member `at` the key made of other values, unless the index is unique and another
    /// member has it. `write` stores those values, once no user code is left to run.
    ///
    /// # Safety
    /// As for `refresh`, with the key parts claimed for writing, and no result of `engine` in use.
    /// `value` gives a readable value of each key component.
    #[inline]
    pub unsafe fn rekey(
        &self,
        data: &WorldData,
        at: Location,
        value: impl Fn(&Source) -> *const u8,
        mut write: impl FnMut(),
    ) -> Result<(), Location> {
        // SAFETY: the caller's promise.
        unsafe { self.refresh(data) };
        let watcher = self.watcher.get().expect("it has caught up");
        let write = &mut || {
            self.trusted.set(false);
            write();
        };
        let rekey =
            |values: &KeyRows<'_>| self.engine.borrow_mut().rekey(at, values, watcher, write);
        // SAFETY: the caller's promise. Each value is read as row 0 of a column, before `write`.
        unsafe { KeyRows::lend(&self.spec, value, (Rows::From(0), 1), rekey) }?;
        self.trusted.set(true);
        if self.summing.is_some() {
            // SAFETY: the caller's promise.
            unsafe { self.refresh(data) };
        }
        Ok(())
    }

    /// Whether it holds what it saw when it last caught up.
    #[inline]
    pub fn is_trusted(&self) -> bool {
        self.trusted.get()
    }

    /// Of a relation's index: calls `each` for those that had this living target when it last caught
    /// up. They may have moved or gone since.
    #[inline]
    pub fn last_seen_with(
        &self,
        target: Entity,
        entities: &Entities,
        mut each: impl FnMut(Entity),
    ) {
        let (engine, layout) = (self.engine.borrow(), self.spec.layout);
        let keyed = engine.keyed::<u64>(layout.each.is_some(), wrong_engine);
        let mut search = Search::new(&keyed, entities, layout);
        search.equal(|sink| sink.entity(target));
        search.all().for_each(|entry| each(keyed.seen(entry).entity));
    }

    pub fn version(&self) -> u64 {
        self.engine.borrow().version() + self.amounts().map_or(0, Self::version)
    }

    pub fn stats(&self) -> Option<IndexStats> {
        let stats = self.engine.try_borrow().ok()?.stats();
        let mut stats = IndexStats { bytes: stats.bytes + self.watcher.get()?.bytes(), ..stats };
        if let Some(Summing { amounts, totals }) = self.summing.as_deref() {
            let of_amounts = amounts.stats()?;
            stats.bytes += of_amounts.bytes + totals.try_borrow().ok()?.bytes();
            stats.rows_examined += of_amounts.rows_examined;
        }
        Some(stats)
    }

    /// The duplicates that it has yet to report. No lookup is alive.
    pub(super) fn duplicates(&mut self) -> &mut Vec<Duplicate> {
        self.engine.get_mut().unreported()
    }

    pub(super) fn shrink_to_fit(&mut self, storage: &Storage) {
        let archetypes = storage.archetypes_passing(&self.spec.members, 0);
        let members = |at| match &self.spec.per_row {
            Some(members) => members.rows_from(storage.archetype(at), 0).len(),
            None => storage.archetype(at).len(),
        };
        let rows = archetypes.into_iter().map(members).sum();
        // It cannot catch up here, as that runs user code. So it starts afresh at its next use, which
        // counts as a change. Where a system could tell, that depends on nothing that a replay lacks.
        let trusted = match self.rewound.get_mut() {
            Some(Rewound { was_trusted, members, count }) => {
                members.take_if(|_| *count > rows);
                was_trusted
            }
            None => self.trusted.get_mut(),
        };
        *trusted &= self.engine.get_mut().members() <= rows;
        self.engine.get_mut().shrink_to_fit(*trusted);
        if let Some(Summing { amounts, totals }) = self.summing.as_deref_mut() {
            amounts.shrink_to_fit(storage);
            totals.get_mut().clear();
            totals.get_mut().count_anew(self.engine.get_mut(), amounts.engine.get_mut());
        }
    }

    pub(super) fn stop_watching(&self, storage: &mut Storage) {
        self.watcher.get().iter().for_each(|watcher| storage.unwatch(watcher));
        self.amounts().inspect(|amounts| amounts.stop_watching(storage));
    }
}
