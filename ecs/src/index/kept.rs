//! The indexes that a world keeps, and the one place where they read key columns.

#![allow(unsafe_code, reason = "reads key columns, and lends the engine to lookups")]

use super::engine::{AnyEngine, Duplicate, IndexStats, with_engine};
use super::{Index, Spec};
use crate::component::{ComponentIdx, Readable, Rows};
use crate::entity::{ArchetypeIdx, Location};
use crate::key::Packer;
use crate::query::{Core, PlanBuilder, PlanRef};
use crate::rules::Mode;
use crate::storage::{Storage, Watcher};
use crate::support::{Memo, Threads};
use std::any::TypeId;
use std::cell::{Cell, OnceCell, RefCell};
use std::ptr::NonNull;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// An index's key columns, while they may be read.
pub(crate) struct KeyColumns<'a> {
    spec: &'a Spec,
    core: &'a Core,
}

impl KeyColumns<'_> {
    #[inline(always)]
    pub fn spec(&self) -> &Spec {
        self.spec
    }

    #[inline(always)]
    pub fn storage(&self) -> &Storage {
        &self.core.storage
    }

    pub fn threads(&self) -> Threads {
        self.core.threads
    }

    /// Replaces `keys` with those of `count` rows of one of the members' archetypes.
    #[inline]
    pub fn read<K: Readable>(
        &self,
        at: ArchetypeIdx,
        rows: Rows<'_>,
        count: usize,
        keys: &mut Vec<K>,
    ) {
        keys.clear();
        keys.extend((0..count).map(|_| K::default()));
        self.read_into(at, rows, keys);
    }

    /// Fills keys that are empty.
    #[inline(always)]
    pub fn read_into<K: Readable>(&self, at: ArchetypeIdx, rows: Rows<'_>, keys: &mut [K]) {
        let len = self.storage().archetype(at).len();
        assert!(match rows {
            Rows::From(first) => first as usize + keys.len() <= len,
            Rows::Listed(rows) => rows.iter().all(|&row| (row as usize) < len),
        });
        let column = |component| {
            self.storage().place(component, at).expect("a member has every part").data.cast_const()
        };
        // SAFETY: the rows are live, and `Self` exists only while the columns may be read.
        unsafe { self.encode(column, rows, keys) }
    }

    /// # Safety
    /// `column` gives, for each part's component, values whose `rows` may be read.
    #[inline(always)]
    unsafe fn encode<K: Readable>(
        &self,
        column: impl Fn(ComponentIdx) -> *const u8,
        rows: Rows<'_>,
        keys: &mut [K],
    ) {
        let mut place = Packer::default();
        for (number, part) in self.spec.parts.iter().enumerate() {
            place.descending = self.spec.layout.is_descending(number);
            // SAFETY: the caller's promise. The spec pairs each source with its component.
            unsafe { K::read(&part.source, column(part.component), rows, &place, keys) };
            place.used += part.facts.width.unwrap_or(0);
        }
    }
}

pub(crate) struct KeptIndex {
    pub spec: Spec,
    /// Among the world's indexes.
    pub position: usize,
    /// Set at the first use. Until then the index costs nothing.
    watcher: OnceCell<Rc<Watcher>>,
    /// False before the first upkeep, during one, and after one that panicked.
    trusted: Cell<bool>,
    engine: RefCell<AnyEngine>,
    keys_plan: OnceCell<PlanRef>,
    /// Shared by the world's indexes: one of them has a duplicate to report.
    alarm: Rc<AtomicBool>,
}

impl KeptIndex {
    /// Asks for the members, with their key parts claimed in this mode.
    pub fn ask(&self, builder: &mut PlanBuilder<'_>, mode: Mode) {
        builder.members(self.spec.members.clone(), self.spec.columns(), mode);
    }

    /// The plan that reads the members' key parts, and nothing else.
    #[inline]
    pub fn keys_plan(&self, core: &Core) -> PlanRef {
        *self.keys_plan.get_or_init(|| {
            let mut builder = PlanBuilder::new(core);
            self.ask(&mut builder, Mode::Read);
            core.keep_plan(builder.request)
        })
    }

    /// Brings the index up to date.
    ///
    /// # Safety
    /// The index is of this world. The caller has claimed the members' key parts, and is on a
    /// thread that may read them.
    #[inline(always)]
    pub unsafe fn refresh(&self, core: &Core) {
        if !self.trusted.get() || self.watcher.get().is_none_or(|watcher| watcher.has_notes()) {
            self.catch_up(&KeyColumns { spec: &self.spec, core });
        }
    }

    /// No lookup can be reading the engine: one that is alive has kept the key parts from changing
    /// since it was created, and then there is nothing to catch up with.
    fn catch_up(&self, columns: &KeyColumns<'_>) {
        #[cfg(feature = "tracing")]
        let _span = tracing::info_span!("index upkeep", index = self.spec.name).entered();
        let Ok(mut engine) = self.engine.try_borrow_mut() else {
            panic!(
                "index `{}` was looked up while it computed one of its own keys",
                self.spec.name
            );
        };
        let watch =
            || columns.storage().watch(self.spec.members.clone(), self.spec.columns(), None);
        let watcher = self.watcher.get_or_init(watch);
        let afresh = !self.trusted.replace(false);
        with_engine!(&mut *engine, engine => {
            engine.catch_up(columns, watcher, afresh);
            if !engine.unreported.is_empty() {
                self.alarm.store(true, Relaxed);
            }
        });
        self.trusted.set(true);
    }

    /// # Safety
    /// The index is up to date, and the caller's claims keep it so while the result is in use.
    #[inline(always)]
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
        core: &Core,
        at: Location,
        value: impl Fn(ComponentIdx) -> *const u8,
        write: impl FnOnce(),
    ) -> Result<(), Location> {
        // SAFETY: the caller's promise.
        unsafe { self.refresh(core) };
        let columns = KeyColumns { spec: &self.spec, core };
        with_engine!(&mut *self.engine.borrow_mut(), engine => {
            engine.prepare_to_rekey(at);
            let mut key = [Default::default()];
            // SAFETY: the caller's promise. Each value is read as row 0 of a column.
            unsafe { columns.encode(value, Rows::From(0), &mut key) };
            let [key] = key;
            let holder = self.spec.layout.unique.then(|| engine.table.holder(&engine.mirror, &key));
            holder.flatten().filter(|&holder| holder != at).map_or(Ok(()), Err)?;
            self.trusted.set(false);
            write();
            engine.set_key(at, key);
            engine.report_duplicates(&self.spec);
            self.trusted.set(true);
        });
        // The only notes are of this write.
        if let Some(watcher) = self.watcher.get() {
            watcher.drain(|_| ());
        }
        Ok(())
    }

    pub fn version(&self) -> u64 {
        with_engine!(&*self.engine.borrow(), engine => engine.version)
    }

    pub fn stats(&self) -> Option<IndexStats> {
        let stats = with_engine!(&*self.engine.try_borrow().ok()?, engine => engine.stats());
        Some(IndexStats { bytes: stats.bytes + self.watcher.get()?.bytes(), ..stats })
    }
}

pub(crate) struct Indexes {
    by_type: Memo<NonNull<KeptIndex>>,
    all: RefCell<Vec<Rc<KeptIndex>>>,
    alarm: Rc<AtomicBool>,
}

impl Indexes {
    pub fn new() -> Self {
        Self {
            by_type: Memo::new(NonNull::dangling()),
            all: RefCell::default(),
            alarm: Rc::default(),
        }
    }

    /// Its position, by which `at` finds it.
    pub fn add(&self, spec: Spec) -> usize {
        let watcher = OnceCell::new();
        let trusted = Cell::new(false);
        let engine = AnyEngine::new(spec.layout).into();
        let mut all = self.all.borrow_mut();
        let position = all.len();
        all.push(Rc::new(KeptIndex {
            spec,
            position,
            watcher,
            trusted,
            engine,
            keys_plan: OnceCell::new(),
            alarm: self.alarm.clone(),
        }));
        position
    }

    /// It leaves the list's borrow flag alone, so systems on several threads may call it.
    #[inline]
    pub fn at(&self, position: usize) -> &KeptIndex {
        // SAFETY: `add` is not running, as it calls no other code. An index is never removed, and
        // does not move.
        unsafe { &*Rc::as_ptr(&(&*self.all.as_ptr())[position]) }
    }

    pub fn iter(&self) -> impl Iterator<Item = &KeptIndex> {
        (0..self.all.borrow().len()).map(|position| self.at(position))
    }

    #[inline(always)]
    pub fn of<I: Index>(&self, core: &Core) -> &KeptIndex {
        let index = self.by_type.get_or(TypeId::of::<I>(), || {
            NonNull::from(self.at(self.add(I::DECLARED.spec(&core.storage.components))))
        });
        // SAFETY: as in `at`.
        unsafe { index.as_ref() }
    }

    pub fn stats<I: Index>(&self) -> Option<IndexStats> {
        // SAFETY: as in `at`.
        unsafe { self.by_type.get(TypeId::of::<I>(), ())?.as_ref() }.stats()
    }

    /// Whether any index may have a duplicate to report.
    #[inline(always)]
    pub fn alarmed(&self) -> bool {
        self.alarm.load(Relaxed)
    }

    /// The unreported duplicates of the indexes that `wanted` picks, each with its index's name.
    /// `&mut self` shows that no lookup is alive.
    pub fn take_duplicates(&mut self, wanted: impl Fn(usize) -> bool) -> Vec<(String, Duplicate)> {
        let (mut taken, mut left) = (Vec::new(), false);
        for index in self.all.get_mut().iter() {
            let mut engine = index.engine.borrow_mut();
            let unreported = with_engine!(&mut *engine, engine => &mut engine.unreported);
            if wanted(index.position) {
                taken.extend(
                    unreported.drain(..).map(|duplicate| (index.spec.name.clone(), duplicate)),
                );
            }
            left |= !unreported.is_empty();
        }
        self.alarm.store(left, Relaxed);
        taken
    }
}
