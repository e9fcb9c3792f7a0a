//! Working out a route, once for each set of components and archetype.

#![allow(unsafe_code, reason = "lends routes while the storage changes")]

use super::route::{Components, Direction, Route};
use super::{Archetype, Column, Storage};
use crate::component::{BundleInfo, ComponentIdx, Required};
use crate::entity::{ArchetypeIdx, Entity, EntityError, Location, Role};
use crate::support::sort_seldom;
use std::rc::Rc;

/// Tells apart the routes whose values have one type.
#[inline(always)]
fn number(variant: u32, direction: Direction, source: ArchetypeIdx) -> u64 {
    u64::from(variant) << 33 | u64::from(source.0) << 1 | direction as u64
}

/// A route that these give is used only during one change.
impl Storage {
    #[inline(always)]
    #[track_caller]
    pub(super) fn route<'a>(
        &mut self,
        components: Components,
        direction: Direction,
        source: ArchetypeIdx,
    ) -> &'a Route {
        let (id, variant) = components.key();
        match self.routes.memo.peek(id, number(variant, direction, source)) {
            // SAFETY: a storage keeps its routes, unchanged, until it is shrunk.
            Some(route) => unsafe { &*route },
            None => self.find_route(components, (&[], variant), direction, source),
        }
    }

    /// Where an entity is, and its route, if that is plain, was used lately, and ends where there is room.
    #[inline(always)]
    pub(super) fn ready_route<'a>(
        &self,
        entity: Entity,
        bundle: &BundleInfo,
        direction: Direction,
    ) -> Option<(Location, &'a Route)> {
        let (from, route) = self.recent_route(entity, bundle, direction)?;
        (route.is_plain && self.archetype(route.target).spare() > 0).then_some((from, route))
    }

    #[inline(always)]
    fn recent_route<'a>(
        &self,
        entity: Entity,
        bundle: &BundleInfo,
        direction: Direction,
    ) -> Option<(Location, &'a Route)> {
        let from = self.entities.locate_loosely(entity)?;
        let route = self.routes.memo.peek(bundle.item.id, number(0, direction, from.archetype))?;
        // SAFETY: as in `route`.
        Some((from, unsafe { &*route }))
    }

    /// The refusal of a removal that was refused lately, as programs try one to find out (`IndexedChurn`).
    #[inline(always)]
    pub fn recent_refusal(&self, entity: Entity, bundle: &BundleInfo) -> Option<EntityError> {
        let (_, route) = self.recent_route(entity, bundle, Direction::Remove)?;
        let component = route.lacking.filter(|_| !route.changes_transient)?;
        Some(EntityError::Missing { entity, component })
    }

    /// Whether an entity that is spawned with this bundle is transient.
    #[inline(always)]
    pub fn spawns_transient(&self, bundle: &BundleInfo) -> bool {
        match bundle.has_requirements {
            _ if self.entities.role != Role::Original => true,
            true => self.completed_is_transient(bundle),
            false => bundle.makeup.is_transient(),
        }
    }

    fn completed_is_transient(&self, bundle: &BundleInfo) -> bool {
        self.routes.spawns_transient.get_or(bundle.item.id, || {
            let mut required = Vec::new();
            bundle.each(|part, _| required.extend(part.requires.iter().flat_map(|list| list())));
            bundle.makeup.with_required(required).is_transient()
        })
    }

    /// The route of some components, followed by those that they require, which have this variant.
    #[track_caller]
    pub(super) fn find_route<'a>(
        &mut self,
        components: Components,
        (required, variant): (&[Required], u32),
        direction: Direction,
        source: ArchetypeIdx,
    ) -> &'a Route {
        let (id, number) = (components.key().0, number(variant, direction, source));
        let route = self.routes.memo.peek(id, number).or_else(|| self.routes.memo.get(id, number));
        let route = route.unwrap_or_else(|| {
            let route = Rc::new(self.plot(components, required, direction, source));
            self.routes.all.push(route.clone());
            self.routes.memo.insert(id, number, Rc::as_ptr(&route))
        });
        // SAFETY: as in `route`.
        unsafe { &*route }
    }

    #[cold]
    #[track_caller]
    fn plot(
        &mut self,
        given: Components,
        required: &[Required],
        direction: Direction,
        source: ArchetypeIdx,
    ) -> Route {
        let (mut bundle, offsets) = given.list(&self.components);
        bundle.extend(required.iter().map(|required| self.components.required(required)));
        let mut named = bundle.to_vec();
        sort_seldom(&mut named, Ord::cmp);
        if let Some(twice) = named.windows(2).find(|pair| pair[0] == pair[1]) {
            let name = &self.components.info(twice[0]).name;
            panic!(
                "the bundle names `{name}` twice: an entity has a component once, so remove one"
            );
        }
        let others = self.archetype(source).components().filter(|own| !named.contains(own));
        let mut components: Vec<_> = others.collect();
        if direction == Direction::Add {
            components.extend(bundle.iter().filter(|own| !own.is_sparse()));
            sort_seldom(&mut components, Ord::cmp);
        }
        let is_transient = match given {
            Components::Bundle(bundle) if source == Route::NOWHERE => self.spawns_transient(bundle),
            _ => self.archetype(source).is_transient,
        };
        let target = self.archetype_for(&components, is_transient);

        let holder = if direction == Direction::Add { target } else { source };
        let sparse = bundle.iter().copied().filter(|own| own.is_sparse());
        let local =
            sparse.clone().map(|own| self.components.info(own)).find(|info| info.is_local());
        let sparse = sparse.map(|own| self.sparse_column(holder, own)).collect();
        let (from, to, holder) =
            (self.archetype(source), self.archetype(target), self.archetype(holder));
        let only_in = |one: &Archetype, other: &Archetype| {
            one.columns.iter().filter(|own| !other.has(own.component)).cloned().collect()
        };

        let overwritten = bundle.iter().filter(|&&own| !own.is_sparse() && from.has(own));
        let lacking = named.iter().find(|&&own| !holder.has(own));
        let pair = |own: &Rc<Column>| Some([own.clone(), to.column(own.component)?.clone()]);
        let changes_all = match direction {
            Direction::Add => overwritten.clone().next().is_none(),
            Direction::Remove => lacking.is_none(),
        };
        let changes_transient = source != Route::NOWHERE
            && from.has(ComponentIdx::TRANSIENT) != to.has(ComponentIdx::TRANSIENT);
        Route {
            target,
            changes_transient,
            offsets: offsets.into(),
            values: given.values(&self.components),
            is_plain: changes_all
                && !changes_transient
                && source != Route::NOWHERE
                && from.local.is_empty()
                && to.local.is_empty(),
            defaults: required.into(),
            bundle: bundle.iter().filter_map(|&own| holder.column(own).cloned()).collect(),
            kept: from.columns.iter().filter_map(pair).collect(),
            gained: only_in(to, from),
            lost: only_in(from, to),
            overwritten: overwritten.filter_map(|&own| to.column(own).cloned()).collect(),
            lacking: lacking.map(|&own| self.components.info(own).descriptor.label.name),
            sparse,
            local: local.filter(|_| direction == Direction::Add).map(|info| info.name.clone()),
            changes_global: from.has(ComponentIdx::GLOBAL) != to.has(ComponentIdx::GLOBAL),
        }
    }
}
