//! Where a bundle takes a row, and which column each value goes to. Worked out once for each pair
//! of bundle type and archetype.

use super::Storage;
use crate::component::{Bundle, ComponentIdx, Kind};
use crate::entity::ArchetypeIdx;
use crate::support::Memo;
use std::any::TypeId;
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    Add,
    Remove,
}

/// One of the bundle's components.
#[derive(Clone, Copy)]
pub(super) struct Stop {
    /// Its column: in the target when adding, and in the source when removing, if it is there.
    pub column: u32,
    /// Whether the source has it.
    pub present: bool,
}

pub(super) struct Route {
    pub target: ArchetypeIdx,
    /// In the bundle's order.
    pub stops: Box<[Stop]>,
    /// For each column of the source, the target's column of the same component.
    pub onward: Box<[Option<u32>]>,
    /// The components that only one of the two has.
    pub changed: Box<[ComponentIdx]>,
    /// A component of the bundle that the source lacks.
    pub lacking: Option<&'static str>,
}

/// A route lives as long as its storage, and never moves.
pub(super) type RouteRef = *const Route;

pub(super) struct Routes {
    memo: Memo<RouteRef, u64>,
    all: Vec<Rc<Route>>,
}

impl Routes {
    pub fn new() -> Self {
        Self { memo: Memo::new(std::ptr::null()), all: Vec::new() }
    }

    fn add(&mut self, bundle: TypeId, variant: u64, route: Route) -> RouteRef {
        let route = Rc::new(route);
        self.all.push(route.clone());
        self.memo.insert(bundle, variant, Rc::as_ptr(&route))
    }
}

/// Tells the routes of one bundle type apart.
#[inline(always)]
fn variant(direction: Direction, source: ArchetypeIdx, stand_in: Option<ComponentIdx>) -> u64 {
    let stand_in = stand_in.map_or(0, |component| component.0 + 1);
    u64::from(stand_in) << 33 | u64::from(source.0) << 1 | direction as u64
}

impl Storage {
    /// With `stand_in`, the bundle's one value is of that component, which stores the same Rust
    /// type.
    #[inline(always)]
    #[track_caller]
    pub(super) fn route_ref<B: Bundle>(
        &mut self,
        direction: Direction,
        source: ArchetypeIdx,
        stand_in: Option<ComponentIdx>,
    ) -> RouteRef {
        match self.routes.memo.peek(TypeId::of::<B>(), variant(direction, source, stand_in)) {
            Some(route) => route,
            None => self.find_route::<B>(direction, source, stand_in),
        }
    }

    #[cold]
    #[inline(never)]
    #[track_caller]
    fn find_route<B: Bundle>(
        &mut self,
        direction: Direction,
        source: ArchetypeIdx,
        stand_in: Option<ComponentIdx>,
    ) -> RouteRef {
        let id = TypeId::of::<B>();
        let variant = variant(direction, source, stand_in);
        if let Some(known) = self.routes.memo.get(id, variant) {
            return known;
        }
        let mut bundle = Vec::new();
        B::each(0, &mut |descriptor, _| {
            let component = stand_in.unwrap_or_else(|| self.components.described(descriptor));
            assert_eq!(self.components.info(component).descriptor.item.id, descriptor.item.id);
            self.components.info(component).expect_kind(Kind::Component);
            bundle.push(component);
        });
        let route = self.plot(direction, source, &bundle);
        self.routes.add(id, variant, route)
    }

    /// The route that adds one component of any type.
    pub(super) fn route_of_one(
        &mut self,
        component: ComponentIdx,
        source: ArchetypeIdx,
    ) -> RouteRef {
        let id = TypeId::of::<Route>();
        let variant = variant(Direction::Add, source, Some(component));
        self.routes.memo.get(id, variant).unwrap_or_else(|| {
            let route = self.plot(Direction::Add, source, &[component]);
            self.routes.add(id, variant, route)
        })
    }

    #[track_caller]
    fn plot(
        &mut self,
        direction: Direction,
        source: ArchetypeIdx,
        bundle: &[ComponentIdx],
    ) -> Route {
        let mut sorted = bundle.to_vec();
        sorted.sort_unstable();
        if let Some(twice) = sorted.windows(2).find(|pair| pair[0] == pair[1]) {
            let name = &self.components.info(twice[0]).name;
            panic!(
                "the bundle names `{name}` twice: an entity has a component once, so remove one"
            );
        }
        let from = self.archetype(source);
        let (present, absent): (Vec<_>, Vec<_>) = sorted.iter().partition(|&&own| from.has(own));
        let lacking = absent.first().map(|&own| self.components.info(own).descriptor.label.name);
        let mut components = from.components.to_vec();
        let changed = if direction == Direction::Add {
            components.extend(&absent);
            components.sort_unstable();
            absent
        } else {
            components.retain(|own| !present.contains(own));
            present
        };
        let target = self.archetype_with(&components);
        let from = self.archetype(source);
        let to = self.archetype(target);
        let holder = if direction == Direction::Add { to } else { from };
        let stop = |&own| Stop {
            column: holder.column_of(own).unwrap_or(0) as u32,
            present: from.has(own),
        };
        let onward = |&own| to.column_of(own).map(|column| column as u32);
        Route {
            target,
            stops: bundle.iter().map(stop).collect(),
            onward: from.components.iter().map(onward).collect(),
            changed: changed.into(),
            lacking,
        }
    }
}
