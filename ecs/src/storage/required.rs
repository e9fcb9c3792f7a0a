//! `requires`: the components that arrive with others, as their defaults.

#![allow(unsafe_code, reason = "fills the columns that a bundle leaves open")]

use super::Storage;
use super::route::{Completion, Components, Direction, Of};
use crate::component::{Bundle, ComponentIdx, Registry, Required};
use crate::entity::{ArchetypeIdx, Entity, EntityError, Location};
use crate::support::{Panics, Values};
use smallvec::SmallVec;
use std::any::TypeId;
use std::rc::Rc;

/// Some components, followed by others that they require. Its values are only the first ones'.
#[derive(Clone, Copy)]
struct Completed<'a, C> {
    components: C,
    required: &'a [ComponentIdx],
    variant: u32,
}

impl<C: Components> Components for Completed<'_, C> {
    type Values = C::Values;

    fn variant(self) -> u32 {
        self.variant
    }

    fn list(self, registry: &Registry) -> Vec<ComponentIdx> {
        [&self.components.list(registry), self.required].concat()
    }
}

/// What one change must add.
pub(super) struct Missing {
    pub components: SmallVec<[ComponentIdx; 4]>,
    defaults: SmallVec<[Required; 4]>,
    variant: u32,
}

impl Missing {
    fn after<C>(&self, components: C) -> Completed<'_, C> {
        Completed { components, required: &self.components, variant: self.variant }
    }

    /// This is user code, so it runs before anything changes.
    fn make(&self, count: usize) -> SmallVec<[Values; 4]> {
        self.defaults.iter().map(|default| default.make(count)).collect()
    }
}

impl Storage {
    /// What arrives with these components at a row, or without one, at a new entity.
    #[track_caller]
    pub(super) fn missing<C: Components>(
        &mut self,
        components: C,
        at: Option<Location>,
    ) -> Missing {
        let key = (TypeId::of::<C::Values>(), components.variant());
        let known = self.routes.completions.get(&key).cloned();
        let completion = known.unwrap_or_else(|| {
            let completion =
                Rc::new(Completion::of(components.list(&self.components), &self.components));
            self.routes.completions.insert(key, completion.clone());
            completion
        });
        let lacks = |own: &ComponentIdx| at.is_none_or(|at| !self.row_has(at, *own));
        let mut arriving: SmallVec<[_; 8]> =
            completion.named.iter().copied().filter(lacks).collect();
        let (named, mut defaults, mut next) = (arriving.len(), SmallVec::new(), 0);
        while let Some(&requirer) = arriving.get(next) {
            for (_, required, default) in completion.steps.iter().filter(|step| step.0 == requirer)
            {
                if !arriving.contains(required) && lacks(required) {
                    arriving.push(*required);
                    defaults.push(default.clone());
                }
            }
            next += 1;
        }
        let components = SmallVec::from_slice(&arriving[named..]);
        let variant = completion.variant(&components, &mut self.routes.last_variant);
        Missing { components, defaults, variant }
    }

    /// Moves defaults into rows from `first` on, which a route of [`Completed`] has just made.
    fn put_defaults(
        &mut self,
        missing: &Missing,
        defaults: SmallVec<[Values; 4]>,
        first: Location,
    ) {
        for (&component, values) in missing.components.iter().zip(defaults) {
            let column =
                self.archetype(first.archetype).column(component).expect("it is routed").clone();
            assert_eq!(column.values.item.id, values.item().id);
            let (count, source) = (values.len(), values.into_buffer());
            for (row, nth) in (first.row..).zip(0..count) {
                let room = if component.is_sparse() {
                    self.gain_sparse(&column, row, column.size())
                } else {
                    column.at(row)
                };
                // SAFETY: the row is free in this column, and `source` only frees its memory.
                unsafe { source.at(nth).copy_to_nonoverlapping(room, source.item.size()) };
            }
        }
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn spawn_with_required<B: Bundle>(
        &mut self,
        reserved: Option<Entity>,
        bundle: B,
    ) -> Entity {
        if const { !B::MAY_REQUIRE } {
            // SAFETY: the bundle has a value for each column.
            return unsafe { self.spawn(reserved, Of::<B>::BUNDLE, bundle) };
        }
        let missing = self.missing(Of::<B>::BUNDLE, None);
        let defaults = missing.make(1);
        // SAFETY: the defaults fill the other columns.
        let entity = unsafe { self.spawn(reserved, missing.after(Of::<B>::BUNDLE), bundle) };
        self.put_defaults(&missing, defaults, self.linked(entity.index()).1);
        entity
    }

    #[track_caller]
    pub(super) fn spawn_batch_with_required<B: Bundle>(
        &mut self,
        bundles: impl Iterator<Item = B>,
        panics: &mut Panics,
    ) -> Location {
        if const { !B::MAY_REQUIRE } {
            // SAFETY: the bundle has a value for each column.
            return unsafe { self.spawn_batch(Of::<B>::BUNDLE, bundles, panics) };
        }
        let missing = self.missing(Of::<B>::BUNDLE, None);
        let components = missing.after(Of::<B>::BUNDLE);
        self.route_ptr(components, Direction::Add, ArchetypeIdx::RESOURCES);
        let mut all = Vec::new();
        panics.catch(|| {
            crate::entity::Entities::check_count(bundles.size_hint().0);
            bundles.for_each(|bundle| all.push(bundle));
        });
        let defaults = missing.make(all.len());
        // SAFETY: the defaults fill the other columns. A `Vec`'s bundles are spawned all or none.
        let first = unsafe { self.spawn_batch(components, all.into_iter(), panics) };
        if !self.entities_from(first).is_empty() {
            self.put_defaults(&missing, defaults, first);
        }
        first
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn insert_with_required<C: Components>(
        &mut self,
        entity: Entity,
        components: C,
        values: C::Values,
        panics: &mut Panics,
    ) -> Result<(), EntityError> {
        if const { !C::MAY_REQUIRE } || !components.has_requirements(&self.components) {
            // SAFETY: there is a value for each column.
            return unsafe { self.insert(entity, components, values, panics) };
        }
        let missing = self.missing(components, Some(self.entities.locate_ordinary(entity)?));
        let defaults = missing.make(1);
        // SAFETY: the defaults fill the other columns.
        unsafe { self.insert(entity, missing.after(components), values, panics) }?;
        self.put_defaults(&missing, defaults, self.linked(entity.index()).1);
        Ok(())
    }
}
