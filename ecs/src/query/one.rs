//! Holders of one entity's row.

#![allow(unsafe_code, reason = "dereferences a claimed value")]

use super::{Matched, Plan, PlanBuilder, Query, Row, View, WorldData};
use crate::borrow::{Hold, Site, Wants};
use crate::component::{ComponentIdx, Descriptor, Dynamic, Kind, Mutable, Stored, WORLD_THREAD};
use crate::entity::{Entity, EntityError};
use crate::rules::Mode;
use crate::storage::Storage;
use crate::support::{Item, Values};
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

/// A component or a resource that is claimed for reading.
pub struct Ref<'w, T> {
    /// Not a reference, which would outlive the claim while this is being dropped.
    value: NonNull<T>,
    _hold: Hold<'w>,
}

/// A component or a resource that is claimed for writing.
pub struct RefMut<'w, T>(Ref<'w, T>, PhantomData<&'w mut T>);

impl<T> Deref for Ref<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: the value is live while the world is borrowed, and claimed.
        unsafe { self.value.as_ref() }
    }
}

impl<T> Deref for RefMut<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for RefMut<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: the value is live while the world is borrowed, and claimed for writing.
        unsafe { self.0.value.as_mut() }
    }
}

impl<T: fmt::Debug> fmt::Debug for Ref<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}

impl<T: fmt::Debug> fmt::Debug for RefMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}

/// Several components of one entity, claimed together.
pub struct QueryOne<'w, Q: Row> {
    storage: &'w Storage,
    plan: &'w Plan,
    at: Matched,
    _hold: Hold<'w>,
    _marker: PhantomData<fn() -> Q>,
}

impl<Q: Row> QueryOne<'_, Q> {
    /// The row.
    #[inline]
    pub fn get(&mut self) -> Q::Item<'_> {
        // SAFETY: the plan is `Q`'s and matches the row, which is claimed. `self` is borrowed
        // exclusively.
        unsafe { self.plan.finder(self.storage).row::<Q>(self.at) }
    }
}

impl<Q: Row> fmt::Debug for QueryOne<'_, Q> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = disqualified::ShortName::of::<Self>().to_string();
        f.debug_tuple(&name).field(&self.storage.entity_at(self.at.at)).finish()
    }
}

impl WorldData {
    #[inline]
    #[track_caller]
    pub fn get<T: Stored>(&self, entity: Entity) -> Result<Ref<'_, T>, EntityError> {
        self.claim_value(self.storage.components.of::<T>(), entity, Mode::Read)
    }

    #[inline]
    #[track_caller]
    pub fn get_mut<T: Mutable>(&self, entity: Entity) -> Result<RefMut<'_, T>, EntityError> {
        Ok(RefMut(
            self.claim_value(self.storage.components.of::<T>(), entity, Mode::Write)?,
            PhantomData,
        ))
    }

    #[track_caller]
    pub fn get_dynamic(
        &self,
        component: ComponentIdx,
        entity: Entity,
        mode: Mode,
    ) -> Result<Ref<'_, Dynamic>, EntityError> {
        let info = self.storage.components.info(component);
        assert!(info.schema.is_some());
        if let Some(thread) = &info.thread {
            self.storage.home.check_borrow(&info.name, thread);
        }
        self.claim_value(component, entity, mode)
    }

    #[track_caller]
    pub fn get_dynamic_mut(
        &self,
        component: ComponentIdx,
        entity: Entity,
    ) -> Result<RefMut<'_, Dynamic>, EntityError> {
        Ok(RefMut(self.get_dynamic(component, entity, Mode::Write)?, PhantomData))
    }

    /// Lends one value of any type, under a claim. One of a named thread is to be passed on to that.
    #[track_caller]
    pub fn read_erased<R>(
        &self,
        component: ComponentIdx,
        entity: Entity,
        read: impl FnOnce(&Values) -> R,
    ) -> Result<R, EntityError> {
        let (value, item, _hold) = self.claim_erased(component, entity, Mode::Read)?;
        // SAFETY: the value is live, of that type, and claimed.
        Ok(unsafe { Values::lend((value, 1), item, read) })
    }

    /// The same, to change it. `write` leaves the list's length alone.
    #[track_caller]
    pub fn write_erased<R>(
        &self,
        component: ComponentIdx,
        entity: Entity,
        write: impl FnOnce(&mut Values) -> R,
    ) -> Result<R, EntityError> {
        let (value, item, _hold) = self.claim_erased(component, entity, Mode::Write)?;
        // SAFETY: the value is live, of that type, and claimed for writing.
        Ok(write(&mut *unsafe { Values::borrowed((value, 1), item) }))
    }

    /// Exchanges a stored value with the only one of `other`, which is of its type.
    #[track_caller]
    pub fn swap_erased(
        &self,
        component: ComponentIdx,
        entity: Entity,
        other: &mut Values,
    ) -> Result<(), EntityError> {
        let (value, item, _hold) = self.claim_erased(component, entity, Mode::Write)?;
        assert!(other.len() == 1 && other.item().id == item.id);
        // SAFETY: both are live and of one type. One is claimed for writing, and the other borrowed.
        unsafe { std::ptr::swap_nonoverlapping(value, other.start(), item.size()) };
        Ok(())
    }

    #[track_caller]
    fn claim_erased(
        &self,
        component: ComponentIdx,
        entity: Entity,
        mode: Mode,
    ) -> Result<(*mut u8, Item, Hold<'_>), EntityError> {
        let info = self.storage.components.info(component);
        let thread = info.is_local().then_some((&*info.name, WORLD_THREAD));
        let (value, hold) = self.claim_at(component, &info.descriptor, thread, entity, mode)?;
        Ok((value.as_ptr(), info.descriptor.item, hold))
    }

    /// The component's column holds `T`s.
    #[inline(always)]
    #[track_caller]
    fn claim_value<T: Stored>(
        &self,
        component: ComponentIdx,
        entity: Entity,
        mode: Mode,
    ) -> Result<Ref<'_, T>, EntityError> {
        let descriptor = Descriptor::of::<T>();
        let thread = Option::zip(Some(descriptor.label.name), descriptor.label.thread);
        match self.claim_at(component, descriptor, thread, entity, mode) {
            Ok((value, _hold)) => Ok(Ref { value: value.cast(), _hold }),
            Err(error) => Err(error),
        }
    }

    /// The address of a value that has this descriptor. If it is `pinned`, that is its name and its thread.
    #[inline(always)]
    #[track_caller]
    fn claim_at(
        &self,
        component: ComponentIdx,
        descriptor: &Descriptor,
        pinned: Option<(&str, &str)>,
        entity: Entity,
        mode: Mode,
    ) -> Result<(NonNull<u8>, Hold<'_>), EntityError> {
        let storage = &self.storage;
        let found = if descriptor.kind == Kind::Resource {
            let value = storage.resource(component).filter(|_| entity == Entity::RESOURCES);
            value.map(|value| (value.as_ptr(), None))
        } else if let Some(at) = storage.entities.locate_loosely(entity)
            && let Some(column) = storage.column(component, at.archetype)
        {
            column.value_as(descriptor, at.row).map(|value| (value, Some((column, at.row))))
        } else {
            None
        };
        let Some((value, place)) = found else {
            std::hint::cold_path();
            storage.entities.locate(entity)?;
            return Err(EntityError::Missing { entity, component: descriptor.label.name });
        };
        if let Some((name, thread)) = pinned {
            storage.home.check_borrow(name, thread);
        }
        let hold = self.ledger.file(storage, Wants::one(component, mode, entity), Site::caller());
        match place {
            _ if !mode.writes() => {}
            Some((column, row)) => column.writes.mark(row),
            None => storage.mark_resource_written(component),
        }
        // SAFETY: it is the address of a value that the storage holds.
        Ok((unsafe { NonNull::new_unchecked(value) }, hold))
    }

    #[inline]
    #[track_caller]
    pub fn query_one<Q: Row>(&self, entity: Entity) -> Result<QueryOne<'_, Q>, EntityError> {
        let ask = || PlanBuilder::asked(self, Q::plan).request;
        let plan = self.plan_of(typeid::of::<QueryOne<Q>>(), ask);
        let at = View::new(self, plan, None).locate(entity, Query::<Q>::TEST)?;
        let hold = self.claim(plan, Wants::set(plan.set, Some(entity)));
        Ok(QueryOne { storage: &self.storage, plan, at, _hold: hold, _marker: PhantomData })
    }
}
