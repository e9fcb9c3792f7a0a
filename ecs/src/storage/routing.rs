//! Working out a route, once for each set of components and archetype.

use super::route::{Components, Direction, Route};
use super::{Archetype, Column, Storage};
use crate::component::{ComponentIdx, Registry};
use crate::entity::ArchetypeIdx;
use std::any::TypeId;
use std::rc::Rc;

impl Storage {
    /// A spawn starts from the resource entity's archetype, which has no columns.
    #[inline]
    #[track_caller]
    pub(super) fn route_ptr<C: Components>(
        &mut self,
        components: C,
        direction: Direction,
        source: ArchetypeIdx,
    ) -> *const Route {
        let variant =
            u64::from(components.variant()) << 33 | u64::from(source.0) << 1 | direction as u64;
        let id = TypeId::of::<C::Values>();
        match self.routes.memo.peek(id, variant) {
            Some(route) => route,
            None => self.find_route(
                (id, variant),
                &move |registry| components.list(registry),
                direction,
                source,
            ),
        }
    }

    #[cold]
    #[track_caller]
    fn find_route(
        &mut self,
        (id, variant): (TypeId, u64),
        list: &dyn Fn(&Registry) -> Vec<ComponentIdx>,
        direction: Direction,
        source: ArchetypeIdx,
    ) -> *const Route {
        if let Some(known) = self.routes.memo.get(id, variant) {
            return known;
        }
        let route = Rc::new(self.plot(&list(&self.components), direction, source));
        self.routes.all.push(route.clone());
        self.routes.memo.insert(id, variant, Rc::as_ptr(&route))
    }

    #[track_caller]
    pub(super) fn plot(
        &mut self,
        bundle: &[ComponentIdx],
        direction: Direction,
        source: ArchetypeIdx,
    ) -> Route {
        let mut named = bundle.to_vec();
        named.sort_unstable();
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
            components.sort_unstable();
        }
        let target = self.archetype_with(&components);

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
        Route {
            target,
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
