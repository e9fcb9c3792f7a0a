//! Asking for columns. What is asked is what is claimed.

use super::WorldData;
use super::changes::Passing;
use super::request::{Keys, Request, Term};
use crate::component::{ComponentIdx, Descriptor, Stored};
use crate::rules::Mode;
use crate::storage::RowFilter;
use crate::support::unique_serial;
use std::fmt;
use std::marker::PhantomData;

/// Proof that `Q` was asked of a [`PlanBuilder`]. It is good for that builder's rows only.
pub struct Ticket<Q> {
    pub(super) builder: u64,
    /// The builder's terms from this one on are `Q`'s.
    pub(super) first_term: usize,
    _marker: PhantomData<fn(Q) -> Q>,
}

impl<Q> Copy for Ticket<Q> {}

impl<Q> Clone for Ticket<Q> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Q> fmt::Debug for Ticket<Q> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", disqualified::ShortName::of::<Self>())
    }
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
    pub(crate) data: &'w WorldData,
    pub(crate) request: Request,
    pub(crate) change_filters: Vec<(ComponentIdx, Passing)>,
    pub(super) serial: u64,
}

impl<'w> PlanBuilder<'w> {
    pub(crate) fn new(data: &'w WorldData) -> Self {
        let (request, change_filters) = Default::default();
        Self { data, request, change_filters, serial: unique_serial() }
    }

    /// A builder of which `ask` has asked.
    pub(crate) fn asked(data: &'w WorldData, ask: impl FnOnce(&mut Self)) -> Self {
        let mut builder = Self::new(data);
        ask(&mut builder);
        builder
    }

    pub(crate) fn next_ticket<Q>(&self) -> Ticket<Q> {
        Ticket { builder: self.serial, first_term: self.request.terms.len(), _marker: PhantomData }
    }

    pub(crate) fn component<T: Stored>(&self) -> ComponentIdx {
        self.data.storage.components.described(Descriptor::of::<T>())
    }

    pub(crate) fn require(&mut self, filter: RowFilter) {
        self.request.filters.push(filter);
    }

    /// Once all is asked: leaves out the disabled and the tagged transient entities, unless that names them.
    pub(crate) fn skip_unnamed(&mut self) {
        let Request { terms, filters, .. } = &mut self.request;
        let named = terms.iter().map(|term| term.component);
        let named = Vec::from_iter(named.chain(filters.iter().flat_map(RowFilter::named)));
        filters.extend(RowFilter::skipping(&named, &self.data.storage.components));
    }

    /// Adds a term. Without a mode, it asks only whether the column is there.
    pub(crate) fn column(&mut self, component: ComponentIdx, mode: Option<Mode>) {
        self.request.filters.extend(mode.map(|_| RowFilter::With(component)));
        self.request.terms.push(Term { component, mode });
    }

    /// Adds the terms that `ask` does, without requiring them.
    pub(crate) fn optionally(&mut self, ask: fn(&mut Self)) {
        self.request.terms.extend(Self::asked(self.data, ask).request.terms);
    }

    /// A filter for the rows of `T` that have changed in this way since the system last ran.
    pub(super) fn change_filter<T: Stored>(&mut self, passing: Passing) -> RowFilter {
        let component = self.component::<T>();
        if let Passing::Changed(_) = passing {
            self.request.compared.push(component);
        }
        self.change_filters.push((component, passing));
        RowFilter::Changed(component, self.change_filters.len() - 1)
    }

    /// The rows are members of an index, whose key components are claimed in this mode.
    pub(crate) fn members(
        &mut self,
        members: RowFilter,
        components: Vec<ComponentIdx>,
        mode: Mode,
    ) {
        self.require(members.clone());
        self.request.keys = Some(Keys { members, components, mode });
    }
}

impl fmt::Debug for PlanBuilder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |term: &Term| {
            (self.data.storage.components.info(term.component).name.clone(), term.mode)
        };
        let columns: Vec<_> = self.request.terms.iter().map(name).collect();
        f.debug_struct("PlanBuilder").field("columns", &columns).finish_non_exhaustive()
    }
}
