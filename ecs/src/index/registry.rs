//! The indexes that a world has.

#![allow(unsafe_code, reason = "lends indexes while others are added")]

use super::any_engine::MakeEngine;
use super::contents::Duplicate;
use super::engine::IndexStats;
#[cfg(feature = "rollback")]
use super::memory::IndexesMemory;
use super::spec::Identity;
use super::{Blueprint, Index, MakeTotals, Spec, WorldIndex};
use crate::component::Registry;
use crate::query::{PlanBuilder, PlanRef, WorldData};
use crate::storage::Storage;
#[cfg(feature = "rollback")]
use crate::storage::Turnover;
use crate::support::{Memo, sort_seldom, unique_serial};
use std::any::TypeId;
use std::cell::UnsafeCell;
use std::ptr::NonNull;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// An index never moves, and goes only through `&mut self`.
pub(crate) struct Indexes {
    all: UnsafeCell<Vec<Option<Record>>>,
    vacant: Vec<usize>,
    by_type: Memo<NonNull<UnsafeCell<WorldIndex>>>,
    /// For each type of lookup.
    with_plans: Memo<(NonNull<UnsafeCell<WorldIndex>>, PlanRef)>,
    /// The positions of those that were declared at run time.
    by_identity: foldhash::HashMap<Identity, usize>,
    has_duplicates: Rc<AtomicBool>,
}

struct Record {
    index: Rc<UnsafeCell<WorldIndex>>,
    /// Tells it from any other index that has had its position, in any world.
    serial: u64,
    /// How often it was declared at run time, and not dropped.
    declarations: usize,
}

/// An index of one world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IndexId {
    position: usize,
    serial: u64,
}

impl Indexes {
    pub fn new() -> Self {
        let (all, vacant, by_identity, has_duplicates) = Default::default();
        Self {
            all,
            vacant,
            by_type: Memo::new(NonNull::dangling()),
            with_plans: Memo::new((NonNull::dangling(), PlanRef::DANGLING)),
            by_identity,
            has_duplicates,
        }
    }

    fn record(
        &self,
        spec: Spec,
        (make, totals): (MakeEngine, Option<MakeTotals>),
        position: usize,
    ) -> Record {
        let engine = make(spec.layout);
        let index = WorldIndex::new(spec, engine, totals, position, self.has_duplicates.clone());
        Record { index: Rc::new(index.into()), serial: unique_serial(), declarations: 0 }
    }

    /// It only reads, so systems on several threads may call it.
    #[inline]
    fn get(&self, position: usize) -> Option<(&WorldIndex, u64)> {
        // SAFETY: the list changes through `&self` only in `add`, which calls no other code meanwhile.
        unsafe {
            let record = (&*self.all.get()).get(position)?.as_ref()?;
            Some((&*record.index.get(), record.serial))
        }
    }

    #[inline]
    pub fn at(&self, position: usize) -> &WorldIndex {
        self.get(position).expect("an index of a type is never dropped").0
    }

    fn len(&self) -> usize {
        // SAFETY: as in `get`.
        unsafe { &*self.all.get() }.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &WorldIndex> {
        (0..self.len()).filter_map(|position| Some(self.get(position)?.0))
    }

    /// Those of types too.
    pub fn ids(&self) -> impl Iterator<Item = IndexId> {
        (0..self.len())
            .filter_map(|position| Some(IndexId { position, serial: self.get(position)?.1 }))
    }

    /// Each with its serial.
    fn iter_mut(&mut self) -> impl Iterator<Item = (&mut WorldIndex, u64)> {
        // SAFETY: `&mut self` shows that no index is lent.
        self.all
            .get_mut()
            .iter()
            .flatten()
            .map(|record| (unsafe { &mut *record.index.get() }, record.serial))
    }

    #[inline]
    pub fn of(&self, blueprint: &Blueprint, components: &Registry) -> &WorldIndex {
        // SAFETY: an index of a type stays for good.
        unsafe { &*self.cell_of(blueprint, components).as_ref().get() }
    }

    #[inline]
    fn cell_of(
        &self,
        blueprint: &Blueprint,
        components: &Registry,
    ) -> NonNull<UnsafeCell<WorldIndex>> {
        self.by_type.get_or(blueprint.id, || self.add(blueprint, components))
    }

    fn add(&self, blueprint: &Blueprint, components: &Registry) -> NonNull<UnsafeCell<WorldIndex>> {
        let record = self.record(
            blueprint.spec(components),
            (blueprint.engine, blueprint.totals),
            self.len(),
        );
        let index = NonNull::from(&*record.index);
        // SAFETY: no reference into the list is alive, only ones to the indexes.
        unsafe { &mut *self.all.get() }.push(Some(record));
        index
    }

    /// An index, and the plan that `ask` makes for the type of lookup `id`. `data` is of the same world.
    #[inline]
    pub fn with_plan(
        &self,
        (id, blueprint): (TypeId, &Blueprint),
        data: &WorldData,
        ask: fn(&mut PlanBuilder<'_>, &WorldIndex),
    ) -> (&WorldIndex, PlanRef) {
        let (index, plan) = self.with_plans.get_or(id, move || {
            let components = &data.storage.components;
            let builder =
                PlanBuilder::asked(data, |builder| ask(builder, self.of(blueprint, components)));
            (self.cell_of(blueprint, components), data.intern_plan(builder.request))
        });
        // SAFETY: as in `of`.
        (unsafe { &*index.as_ref().get() }, plan)
    }

    pub fn stats<I: Index>(&self) -> Option<IndexStats> {
        // SAFETY: as in `of`.
        unsafe { &*self.by_type.get(TypeId::of::<I>(), ())?.as_ref().get() }.stats()
    }

    /// Adds a declaration at run time. Equal ones share an index.
    #[cfg(feature = "dynamic")]
    pub fn declare(&mut self, spec: Spec, make: (MakeEngine, Option<MakeTotals>)) -> IndexId {
        let identity = spec.identity();
        let position = self.by_identity.get(&identity).copied().unwrap_or_else(|| {
            let position = self.vacant.pop().unwrap_or(self.len());
            let record = Some(self.record(spec, make, position));
            match self.all.get_mut().get_mut(position) {
                Some(vacant) => *vacant = record,
                None => self.all.get_mut().push(record),
            }
            self.by_identity.insert(identity, position);
            position
        });
        let record = self.all.get_mut()[position].as_mut().expect("it is declared");
        record.declarations += 1;
        IndexId { position, serial: record.serial }
    }

    /// `None` if the id is of another world, or its index was dropped.
    #[inline]
    pub fn declared(&self, id: IndexId) -> Option<&WorldIndex> {
        self.get(id.position).filter(|found| found.1 == id.serial).map(|found| found.0)
    }

    /// Takes one declaration back, and with the last frees the index. `None` as for `declared`,
    /// and for the index of a type.
    #[cfg(feature = "dynamic")]
    pub fn undeclare(&mut self, id: IndexId, storage: &mut Storage) -> Option<()> {
        let identity = self.declared(id)?.spec.identity();
        let record = self.all.get_mut()[id.position].as_mut()?;
        record.declarations = record.declarations.checked_sub(1)?;
        if record.declarations == 0 {
            self.at(id.position).stop_watching(storage);
            self.all.get_mut()[id.position] = None;
            self.by_identity.remove(&identity);
            self.vacant.push(id.position);
        }
        Some(())
    }

    /// Whether any index may have a duplicate to report.
    #[inline]
    pub fn has_duplicates(&self) -> bool {
        self.has_duplicates.load(Relaxed)
    }

    /// The unreported duplicates of the indexes that `wanted` picks, each with its index's name, in
    /// the order of those names.
    pub fn take_duplicates(&mut self, wanted: impl Fn(usize) -> bool) -> Vec<(String, Duplicate)> {
        let (mut taken, mut left) = (Vec::new(), false);
        for (index, _) in self.iter_mut() {
            if wanted(index.position) {
                for duplicate in std::mem::take(index.duplicates()) {
                    taken.push((index.spec.name.clone(), duplicate));
                }
            }
            left |= !index.duplicates().is_empty();
        }
        self.has_duplicates.store(left, Relaxed);
        sort_seldom(&mut taken, |one, other| one.0.cmp(&other.0));
        taken
    }

    /// `seen` has the positions of those whose next change some system is waiting for.
    #[cfg(feature = "rollback")]
    pub fn remember(&self, seen: &foldhash::HashSet<usize>) -> IndexesMemory {
        let remember = |position| {
            let (index, serial) = self.get(position)?;
            Some((serial, index.remember(seen.contains(&position))?))
        };
        IndexesMemory((0..self.len()).map(remember).collect())
    }

    /// One that the memory lacks has reported nothing.
    #[cfg(feature = "rollback")]
    pub fn rewind(&mut self, mut memory: IndexesMemory, storage: &Storage, turnover: &Turnover) {
        for (index, serial) in self.iter_mut() {
            if !index.is_transient(storage, turnover) {
                let own = memory
                    .0
                    .get_mut(index.position)
                    .and_then(|own| own.take_if(|own| own.0 == serial));
                index.rewind(own.unwrap_or_default().1);
            }
        }
    }

    pub fn shrink_to_fit(&mut self, storage: &Storage) {
        self.iter_mut().for_each(|(index, _)| index.shrink_to_fit(storage));
    }
}
