//! One index of a world: when its engine catches up, and who may read that meanwhile.

#![allow(unsafe_code, reason = "lends the engine to lookups")]

use super::any_engine::{AnyEngine, with_engine, wrong_engine};
use super::contents::Duplicate;
use super::engine::{IndexStats, Upkeep};
use super::key_columns::{KeyColumns, KeyRows};
use super::memory::{IndexMemory, Members};
use super::search::Search;
use super::totals::Totals;
use super::{Source, Spec};
use crate::component::Rows;
use crate::entity::{Entities, Entity, Location};
use crate::key::Sink;
use crate::query::{PlanBuilder, PlanRef, WorldData};
use crate::rules::Mode;
#[cfg(feature = "rollback")]
use crate::storage::Turnover;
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
    watcher: OnceCell<Rc<Watcher>>,
    /// False before the first upkeep, during one, after one that panicked, and after a rewind.
    trusted: Cell<bool>,
    /// Whether a system may have seen its present version, and so could tell the next change.
    pub is_awaited: Cell<bool>,
    /// From a rewind to the next upkeep.
    rewound: RefCell<Option<Rewound>>,
    /// The last copy of its members, which serves every snapshot of that version.
    copy: RefCell<Option<(u64, Weak<dyn Any>)>>,
    engine: RefCell<AnyEngine>,
    summing: Option<Box<Summing>>,
    keys_plan: OnceCell<PlanRef>,
    /// Shared by the world's indexes: one of them has a duplicate to report.
    has_duplicates: Rc<AtomicBool>,
}

/// What an index with a `sum` has besides.
struct Summing {
    amounts: WorldIndex,
    totals: RefCell<Box<dyn Totals>>,
}

struct Rewound {
    was_trusted: bool,
    members: Option<Members>,
    count: usize,
}

impl WorldIndex {
    pub(super) fn new(
        engine: AnyEngine,
        spec: Spec,
        position: usize,
        has_duplicates: Rc<AtomicBool>,
    ) -> Self {
        let (watcher, trusted, is_awaited, rewound, copy, keys_plan) = Default::default();
        let summing = spec.sum.clone().map(|(amounts, make)| {
            let (engine, totals) = make(spec.layout);
            let amounts = Self::new(engine, *amounts, position, has_duplicates.clone());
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
        with_engine!(&mut *engine, engine => {
            // A subscriber is user code, so it runs only while the index is locked and not trusted.
            #[cfg(feature = "tracing")]
            let _span = tracing::info_span!("index upkeep", index = self.spec.name).entered();
            let (version, rewound) = (engine.version(), afresh.then(|| self.rewound.take()).flatten());
            let was_trusted = rewound.as_ref().is_some_and(|rewound| rewound.was_trusted);
            engine.catch_up(columns, watcher, afresh && !was_trusted);
            if let Some(Rewound { members, .. }) = rewound {
                engine.compare_with(version, members, columns.storage());
            }
            if !engine.unreported().is_empty() {
                self.has_duplicates.store(true, Relaxed);
            }
        });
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

    fn amounts(&self) -> Option<&Self> {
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
        let rekey = |values: &KeyRows<'_>| with_engine!(&mut *self.engine.borrow_mut(), engine => engine.rekey(at, values, watcher, write));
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
        let of_keys = with_engine!(&*self.engine.borrow(), engine => engine.version());
        of_keys + self.amounts().map_or(0, Self::version)
    }

    /// Whether a transient component decides its members or their keys.
    #[cfg(feature = "rollback")]
    pub fn is_transient(&self, storage: &Storage, turnover: &Turnover) -> bool {
        self.spec.members.sparse().into_iter().any(|sparse| turnover.is_transient(storage, sparse))
    }

    /// `None` if it has not been used.
    pub(super) fn remember(&self, with_members: bool) -> Option<IndexMemory> {
        self.watcher.get()?;
        with_engine!(&*self.engine.try_borrow().ok()?, engine => {
            let members = match &*self.rewound.borrow() {
                Some(rewound) => rewound.members.clone(),
                None => (with_members && self.trusted.get()).then(|| {
                    let last = self.copy.take().and_then(|(version, copy)| Some((version, copy.upgrade()?)));
                    let copy = match last {
                        Some((version, copy)) if version == engine.version() => copy,
                        _ => engine.copy_members(last.map(|(_, copy)| copy)),
                    };
                    self.copy.replace(Some((engine.version(), Arc::downgrade(&copy))));
                    copy
                }),
            };
            let count = self.rewound.borrow().as_ref().map_or(engine.members(), |rewound| rewound.count);
            let amounts = self.amounts().and_then(|amounts| amounts.remember(with_members)).map(Box::new);
            Some(IndexMemory { history: engine.history(), members, count, amounts })
        })
    }

    /// Its table stays, and the next upkeep patches what differs.
    pub(super) fn rewind(&mut self, IndexMemory { history, members, count, amounts }: IndexMemory) {
        if let Some(summing) = &mut self.summing {
            summing.amounts.rewind(amounts.map(|memory| *memory).unwrap_or_default());
        }
        let before = self.rewound.take().is_some_and(|earlier| earlier.was_trusted);
        let was_trusted = self.trusted.replace(false) || before;
        self.copy
            .replace(members.as_ref().map(|members| (history.version, Arc::downgrade(members))));
        self.is_awaited.set(members.is_some());
        self.rewound.replace(Some(Rewound { was_trusted, members, count }));
        self.has_duplicates.fetch_or(!history.unreported.is_empty(), Relaxed);
        with_engine!(self.engine.get_mut(), engine => engine.set_history(history));
    }

    pub fn stats(&self) -> Option<IndexStats> {
        let stats = with_engine!(&*self.engine.try_borrow().ok()?, engine => engine.stats());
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
        with_engine!(self.engine.get_mut(), engine => engine.unreported())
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
        with_engine!(self.engine.get_mut(), engine => {
            let trusted = match self.rewound.get_mut() {
                Some(Rewound { was_trusted, members, count }) => {
                    members.take_if(|_| *count > rows);
                    was_trusted
                }
                None => self.trusted.get_mut(),
            };
            *trusted &= engine.members() <= rows;
            engine.shrink_to_fit(*trusted);
        });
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
