//! `requires`: the components that arrive with others, as their defaults.

#![allow(unsafe_code, reason = "fills the columns that a bundle leaves open")]

use super::route::{Completion, Components, Direction, Route};
use super::{PartialColumn, Storage};
use crate::component::{ComponentIdx, Descriptor, Required};
use crate::entity::{ArchetypeIdx, Location};
use crate::support::{Panics, Values};
use smallvec::SmallVec;
use std::rc::Rc;

/// The values of the required components, in the order of a route's columns.
pub(super) type Defaults = SmallVec<[Values; 4]>;

impl Route {
    /// For so many rows. This is user code, so it runs before anything changes.
    #[inline]
    pub(super) fn make_defaults(&self, count: usize) -> Option<Defaults> {
        let make = || self.defaults.iter().map(|default| default.make(count)).collect();
        (!self.defaults.is_empty()).then(make)
    }
}

impl Storage {
    /// The route that adds some components, with all that they require, to a row or to a new entity.
    #[inline]
    #[track_caller]
    pub(super) fn adding_route<'a>(
        &mut self,
        components: Components,
        at: Option<Location>,
    ) -> &'a Route {
        let source = at.map_or(Route::NOWHERE, |at| at.archetype);
        match components.has_requirements(&self.components) {
            true => self.completed_route(components, at, source),
            false => self.route(components, Direction::Add, source),
        }
    }

    #[inline(never)]
    #[track_caller]
    fn completed_route<'a>(
        &mut self,
        components: Components,
        at: Option<Location>,
        source: ArchetypeIdx,
    ) -> &'a Route {
        let key = components.key();
        let known = self.routes.completions.get(&key).cloned();
        let completion = known.unwrap_or_else(|| {
            let completion =
                Rc::new(Completion::of(components.list(&self.components).0, &self.components));
            self.routes.completions.insert(key, completion.clone());
            completion
        });
        let lacks = |own: &ComponentIdx| at.is_none_or(|at| !self.row_has(at, *own));
        let mut arriving: SmallVec<[_; 8]> =
            completion.named.iter().copied().filter(lacks).collect();
        let (named, mut defaults, mut next) = (arriving.len(), SmallVec::<[_; 4]>::new(), 0);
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
        let variant = completion.variant(&arriving[named..], &mut self.routes.last_variant);
        self.find_route(components, (&defaults, variant), Direction::Add, source)
    }

    /// The sparse components that one requires, as far as they are `such`.
    pub(super) fn requirements_among(
        &self,
        of: ComponentIdx,
        such: &dyn Fn(&Descriptor) -> bool,
    ) -> Vec<(ComponentIdx, Required)> {
        let info = self.components.info(of);
        let all = info.requires.iter().map(|one| (self.components.required(one), one.clone()));
        all.filter(|one| one.0.is_sparse() && such(&self.components.info(one.0).descriptor))
            .collect()
    }

    /// Gives their defaults to the rows that lack them, and so on for what those require. It lists
    /// what it gave.
    pub fn supply_requirements(
        &mut self,
        of: ComponentIdx,
        rows: &[Location],
        such: &dyn Fn(&Descriptor) -> bool,
        panics: &mut Panics,
    ) -> Vec<(ComponentIdx, Location)> {
        let mut supplied = Vec::new();
        for (component, required) in self.requirements_among(of, such) {
            let lacking =
                Vec::from_iter(rows.iter().copied().filter(|&at| !self.row_has(at, component)));
            let (info, count) = (self.components.info(component), lacking.len());
            let make = || {
                info.is_local().then(|| self.home.settle_here(&info.name));
                required.make(count)
            };
            let Some(values) = (count > 0).then(|| panics.catch(make)).flatten() else { continue };
            let owners = lacking.iter().map(|&at| self.entity_at(at)).collect();
            self.give(PartialColumn { component, owners, values }, panics);
            supplied.extend(lacking.iter().map(|&at| (component, at)));
            supplied.extend(self.supply_requirements(component, &lacking, such, panics));
        }
        supplied
    }

    /// # Safety
    /// The defaults are the route's. The rows from `first` on are reserved, and have no values
    /// of the required components.
    pub(super) unsafe fn put_defaults(&mut self, route: &Route, defaults: Defaults, first: u32) {
        for (column, values) in route.bundle[route.offsets.len()..].iter().zip(defaults) {
            assert_eq!(column.values.item.id, values.item().id);
            let (count, source) = (values.len(), values.into_buffer());
            for (row, nth) in (first..).zip(0..count) {
                // SAFETY: the caller's promise, and `source` only frees its memory.
                unsafe { self.fill(column, row, source.at(nth)) };
            }
        }
    }
}
