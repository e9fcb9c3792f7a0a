//! Asking for columns. What is asked is what is claimed.

use super::changes::NoticeSpec;
use super::{Core, Filter, PlainFilter, Row, Ticket};
use crate::component::{ComponentIdx, Stored};
use crate::rules::Mode;
use crate::storage::Shape;
use crate::support::unique_serial;

/// One column that a plan reaches. Without a mode, only its presence is asked.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Term {
    pub component: ComponentIdx,
    pub mode: Option<Mode>,
}

/// Everything that was asked of a builder. Equal requests share a plan.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Request {
    pub(super) terms: Vec<Term>,
    /// What the rows are like.
    pub(super) shapes: Vec<Shape>,
    /// Read to filter the rows, and never handed out.
    pub(super) compared: Vec<ComponentIdx>,
    /// An index's members and key parts, which are claimed even where the rows do not match.
    pub(super) keys: Option<(Shape, Vec<ComponentIdx>, Mode)>,
}

/// The only way to a column. What a query asks of it is what that query claims.
///
/// Queries, derived rows and lookups use it for you. Use it yourself, from
/// [`World::plan`](crate::World::plan), when the columns are chosen at run time. Each request gives
/// a [`Ticket`], and a row gives up a value only against a ticket of its own plan.
///
/// # A query type of your own
///
/// ```
/// use ecs::prelude::*;
/// use ecs::{Planned, Ticket};
///
/// #[derive(Component)] struct Health(u32);
/// #[derive(Component)] struct Armor(u32);
///
/// /// Claims `Armor` only in the game modes that have it.
/// struct Targets<'w> {
///     rows: Planned<'w>,
///     health: Ticket<&'static mut Health>,
///     armor: Option<Ticket<Option<&'static Armor>>>,
/// }
///
/// impl<'w> Targets<'w> {
///     fn new(world: &'w World, armored: bool) -> Self {
///         let mut plan = world.plan();
///         let health = plan.ask();
///         let armor = armored.then(|| plan.ask());
///         Self { rows: plan.claim(), health, armor }
///     }
///
///     fn hit_all(&mut self, damage: u32) {
///         for mut row in self.rows.iter_mut() {
///             let armor = self.armor.and_then(|armor| row.get(armor)).map_or(0, |armor| armor.0);
///             row.get_mut(self.health).0 -= damage - armor;
///         }
///     }
/// }
///
/// let mut world = World::new();
/// let knight = world.spawn((Health(10), Armor(2)));
/// Targets::new(&world, true).hit_all(5);
/// assert_eq!(world.get::<Health>(knight).unwrap().0, 7);
/// ```
pub struct PlanBuilder<'w> {
    pub(crate) core: &'w Core,
    pub(crate) request: Request,
    pub(super) notices: Vec<NoticeSpec>,
    pub(super) serial: u64,
    /// Whether a row must have the columns that are asked for now.
    required: bool,
}

impl<'w> PlanBuilder<'w> {
    pub(crate) fn new(core: &'w Core) -> Self {
        let (request, notices) = Default::default();
        Self { core, request, notices, serial: unique_serial(), required: true }
    }

    /// Asks for the columns of `Q`, and leaves out the entities that do not match it.
    pub fn ask<Q: Row>(&mut self) -> Ticket<Q> {
        let ticket = self.next_ticket();
        Q::plan(self);
        ticket
    }

    /// Leaves out the entities that do not pass `F`. It claims nothing.
    pub fn filter<F: PlainFilter>(&mut self) -> &mut Self {
        self.any_filter::<F>();
        self
    }

    pub(crate) fn any_filter<F: Filter>(&mut self) {
        let shape = F::shape(self);
        self.require(shape);
    }

    pub(crate) fn next_ticket<Q>(&self) -> Ticket<Q> {
        Ticket::new(self.serial, self.request.terms.len())
    }

    pub(crate) fn component<T: Stored>(&self) -> ComponentIdx {
        self.core.storage.components.of::<T>()
    }

    pub(crate) fn require(&mut self, shape: Shape) {
        self.request.shapes.push(shape);
    }

    /// Adds a term. Without a mode, it asks only whether the column is there.
    pub(crate) fn column(&mut self, component: ComponentIdx, mode: Option<Mode>) {
        self.request.terms.push(Term { component, mode });
        if self.required && mode.is_some() {
            self.require(Shape::With(component));
        }
    }

    pub(crate) fn optionally(&mut self, ask: impl FnOnce(&mut Self)) {
        let required = std::mem::replace(&mut self.required, false);
        ask(self);
        self.required = required;
    }

    /// The rows are members of an index, whose key parts are claimed in this mode.
    pub(crate) fn members(&mut self, members: Shape, parts: Vec<ComponentIdx>, mode: Mode) {
        self.require(members.clone());
        self.request.keys = Some((members, parts, mode));
    }
}

impl Request {
    /// Panics if one row could reach a value twice, once writing.
    #[track_caller]
    pub(super) fn check_aliasing(&self, core: &Core) {
        let claims = self.terms.iter().filter_map(|term| Some((term.component, term.mode?)));
        let parts = self.keys.as_ref().map_or(&[][..], |keys| &keys.1);
        for (written, _) in claims.clone().filter(|claim| claim.1.writes()) {
            let name = &core.storage.components.info(written).name;
            assert!(
                claims.clone().filter(|claim| claim.0 == written).count() == 1,
                "the query reaches `{name}` twice, and writes it: take it once, as `&mut`"
            );
            assert!(
                !parts.contains(&written),
                "the lookup writes `{name}`, which is a key part of its index: use `Rekey` and its `set`"
            );
        }
    }
}

impl std::fmt::Debug for PlanBuilder<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let name = |term: &Term| {
            (self.core.storage.components.info(term.component).name.clone(), term.mode)
        };
        let columns: Vec<_> = self.request.terms.iter().map(name).collect();
        f.debug_struct("PlanBuilder").field("columns", &columns).finish_non_exhaustive()
    }
}
