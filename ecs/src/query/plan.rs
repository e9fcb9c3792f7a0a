//! A request, matched against the archetypes. A world keeps each plan for good, and extends it when
//! archetypes have been added.

#![allow(unsafe_code, reason = "holders borrow plans that the world extends between them")]

use super::builder::Request;
use super::{Core, PlanBuilder, Span};
use crate::borrow::{ClaimSet, SetIdx, Wants};
use crate::component::ComponentIdx;
use crate::entity::{ArchetypeIdx, Entity, EntityError};
use crate::rules::Mode;
use crate::storage::{Place, RawPlaces, Shape, Storage};
use crate::support::Memo;
use std::any::TypeId;
use std::cell::{RefCell, UnsafeCell};
use std::ptr::NonNull;
use std::rc::Rc;
use std::sync::Arc;

pub(crate) struct Plan {
    request: Request,
    /// How many archetypes it has been matched against.
    seen: usize,
    /// For each term.
    places: Vec<RawPlaces>,
    /// For each archetype, a number that rises along `whole`, with gaps for those to come.
    ranks: Vec<u32>,
    /// For errors, since a worker cannot ask the registry.
    names: Vec<(ComponentIdx, &'static str)>,
    /// Those that match, in the order of iteration, each as a span without an end.
    pub whole: Vec<Span>,
    /// The index's archetypes that do not match.
    pub skipped: Vec<ArchetypeIdx>,
    pub shape: Shape,
    pub set: SetIdx,
    /// The name and thread of each pinned component that it claims.
    pub pinned: Vec<(Arc<str>, Arc<str>)>,
}

const NO_RANK: u32 = u32::MAX;

impl Plan {
    #[track_caller]
    fn new(core: &Core, request: Request) -> Self {
        request.check_aliasing(core);
        let info = |component| core.storage.components.info(component);
        let claims = request.claims().map(|(component, mode, _)| (component, mode));
        let pinned =
            |(component, _)| Some((info(component).name.clone(), info(component).thread.clone()?));
        let name = |term: &super::builder::Term| {
            (term.component, info(term.component).descriptor.label.name)
        };
        Self {
            seen: 0,
            places: Vec::new(),
            ranks: Vec::new(),
            names: request.terms.iter().map(name).collect(),
            whole: Vec::new(),
            skipped: Vec::new(),
            shape: Shape::All(request.shapes.clone()),
            set: core.ledger.define(ClaimSet::new(claims.clone())),
            pinned: claims.filter_map(pinned).collect(),
            request,
        }
    }

    #[cold]
    fn extend(&mut self, core: &Core) {
        let (storage, known) = (&core.storage, self.whole.len());
        let mut set = core.ledger.set_mut(self.set);
        for (at, archetype) in storage.archetypes_from(self.seen) {
            let matches = self.shape.admits(archetype);
            let is_member = self.request.keys.as_ref().is_some_and(|keys| keys.0.admits(archetype));
            if matches {
                self.whole.push(Span { rank: NO_RANK, start: 0, end: u32::MAX, archetype: at });
            } else if is_member {
                self.skipped.push(at);
            } else {
                continue;
            }
            for ((component, _, is_key), claim) in self.request.claims().zip(&mut set.claims) {
                if (matches || is_key) && archetype.has(component) {
                    claim.2.grow_and_insert(at.get());
                }
            }
        }
        self.seen = storage.archetypes().len();
        if self.whole.len() > known {
            self.ranks.resize(self.seen, NO_RANK);
            if !self.rank_between_neighbours(storage, known) {
                self.whole.sort_by_key(|span| storage.order_of(span.archetype));
                let gap = NO_RANK / (self.whole.len() as u32 + 1);
                for (span, nth) in self.whole.iter_mut().zip(1..) {
                    (span.rank, self.ranks[span.archetype.get()]) = (nth * gap, nth * gap);
                }
            }
        }
        self.places.clear();
        self.places
            .extend(self.request.terms.iter().map(|term| storage.raw_places(term.component)));
    }

    /// Puts the archetypes after the first `known` in their places. `false` if there are so many,
    /// or the ranks are so close, that all must be ranked anew.
    fn rank_between_neighbours(&mut self, storage: &Storage, known: usize) -> bool {
        self.whole.len() - known <= 16
            && (known..self.whole.len()).all(|end| {
                let new = self.whole[end].archetype;
                let ranked = &self.whole[..end];
                let place = ranked.partition_point(|old| {
                    storage.order_of(old.archetype) <= storage.order_of(new)
                });
                let below = ranked[..place].last().map_or(0, |span| span.rank);
                let above = ranked.get(place).map_or(NO_RANK, |span| span.rank);
                let rank = below.midpoint(above);
                (self.whole[end].rank, self.ranks[new.get()]) = (rank, rank);
                self.whole[place..=end].rotate_right(1);
                above - below > 1
            })
    }

    #[inline(always)]
    pub fn wants(&self) -> Wants {
        Wants::set(self.set, None)
    }

    /// A matching archetype's rank in the order of iteration.
    #[inline(always)]
    pub fn rank(&self, archetype: ArchetypeIdx) -> Option<u32> {
        self.ranks.get(archetype.get()).copied().filter(|&rank| rank != NO_RANK)
    }

    /// Why an entity of this archetype has no row.
    #[cold]
    pub fn refusal(&self, storage: &Storage, entity: Entity, at: ArchetypeIdx) -> EntityError {
        let lacking = self.shape.lacking(storage.archetype(at));
        match self.names.iter().find(|name| Some(name.0) == lacking) {
            Some(&(_, component)) => EntityError::Missing { entity, component },
            None => EntityError::Filtered(entity),
        }
    }

    /// The way to the columns of an archetype. Those that are written note `handed_out`.
    #[inline(always)]
    pub(super) fn columns<'a>(
        &'a self,
        storage: &'a Storage,
        at: ArchetypeIdx,
        handed_out: HandedOut,
    ) -> Columns<'a> {
        Columns { places: &self.places, term: 0, storage, at, handed_out }
    }
}

impl Request {
    /// Each claim's component and mode, and whether it is of a key part.
    fn claims(&self) -> impl Iterator<Item = (ComponentIdx, Mode, bool)> + Clone {
        let terms = self.terms.iter().filter_map(|term| Some((term.component, term.mode?, false)));
        let keys = self
            .keys
            .iter()
            .flat_map(|(_, parts, mode)| parts.iter().map(|&part| (part, *mode, true)));
        terms
            .chain(self.compared.iter().map(|&component| (component, Mode::Read, false)))
            .chain(keys)
    }
}

/// The rows that written columns note in the journal.
#[derive(Clone, Copy)]
pub(super) enum HandedOut {
    Row(u32),
    Rows(u32, u32),
    NotedAlready,
}

/// One archetype's columns, in the order in which they were asked of the builder.
#[derive(Clone)]
pub struct Columns<'a> {
    places: &'a [RawPlaces],
    term: usize,
    storage: &'a Storage,
    at: ArchetypeIdx,
    handed_out: HandedOut,
}

impl<'a> Columns<'a> {
    #[inline(always)]
    pub(crate) fn skip(&mut self, terms: usize) {
        self.term += terms;
    }

    /// Whether the archetype has the next term's column.
    ///
    /// # Safety
    /// There is a next term.
    #[inline(always)]
    pub(crate) unsafe fn has(&mut self) -> bool {
        // SAFETY: the caller's promise, and the place is read only if it is among the term's.
        unsafe {
            let RawPlaces { first, len, .. } = *self.places.get_unchecked(self.term);
            let has =
                self.at.get().wrapping_sub(first) < len && !self.clone().place().data.is_null();
            self.term += 1;
            has
        }
    }

    /// # Safety
    /// There is a next term, and the archetype is among its places.
    #[inline(always)]
    unsafe fn place(&mut self) -> &'a Place {
        self.term += 1;
        // SAFETY: the caller's promise. The plan is current, so the places have not moved.
        unsafe { &*self.places.get_unchecked(self.term - 1).origin.wrapping_add(self.at.get()) }
    }

    /// # Safety
    /// As for `place`.
    #[inline(always)]
    pub(crate) unsafe fn read<T>(&mut self) -> *const T {
        // SAFETY: the caller's promise.
        unsafe { self.place() }.data.cast()
    }

    /// # Safety
    /// As for `place`.
    #[inline(always)]
    pub(crate) unsafe fn write<T>(&mut self) -> *mut T {
        // SAFETY: the caller's promise.
        let place = unsafe { self.place() };
        match self.handed_out {
            _ if place.trays.is_empty() => {}
            HandedOut::Row(row) => place.trays.note_row(row),
            HandedOut::Rows(start, end) => {
                std::hint::cold_path();
                place.trays.note(self.storage, self.at, start..end);
            }
            HandedOut::NotedAlready => {}
        }
        place.data.cast()
    }

    #[inline(always)]
    pub(crate) fn entities(&self) -> *const Entity {
        self.storage.archetype(self.at).entities().as_ptr()
    }
}

/// A plan that a world keeps.
#[derive(Clone, Copy)]
pub(crate) struct PlanRef(NonNull<UnsafeCell<Plan>>);

impl PlanRef {
    /// # Safety
    /// The plan is `core`'s, and no archetype is created during `'a`. If it may be out of date, no
    /// other thread is using `core`.
    #[inline(always)]
    pub unsafe fn get<'a>(self, core: &Core) -> &'a Plan {
        // SAFETY: the world keeps its plans. One goes out of date only through `&mut Storage`, so
        // no reference to it from before is left.
        unsafe {
            let plan = self.0.as_ref().get();
            if (*plan).seen != core.storage.archetypes().len() {
                (*plan).extend(core);
            }
            &*plan
        }
    }
}

pub(crate) struct Plans {
    by_type: Memo<PlanRef>,
    all: RefCell<foldhash::HashMap<Request, Rc<UnsafeCell<Plan>>>>,
}

impl Plans {
    pub fn new() -> Self {
        Self { by_type: Memo::new(PlanRef(NonNull::dangling())), all: RefCell::default() }
    }
}

impl Core {
    /// The plan of the holder type `id`. `ask` runs the first time.
    #[inline(always)]
    pub fn plan_of(&self, id: TypeId, ask: impl FnOnce(&mut PlanBuilder<'_>)) -> &Plan {
        let plan = self.plans.by_type.get_or(id, || {
            let mut builder = PlanBuilder::new(self);
            ask(&mut builder);
            self.keep_plan(builder.request)
        });
        // SAFETY: it is this world's, and `Core` is not `Sync`.
        unsafe { plan.get(self) }
    }

    #[track_caller]
    pub fn plan_for(&self, request: Request) -> &Plan {
        // SAFETY: it is this world's, and `Core` is not `Sync`.
        unsafe { self.keep_plan(request).get(self) }
    }

    #[track_caller]
    pub fn keep_plan(&self, request: Request) -> PlanRef {
        let known = self.plans.all.borrow().get(&request).cloned();
        let plan = known.unwrap_or_else(|| {
            let plan = Rc::new(UnsafeCell::new(Plan::new(self, request.clone())));
            self.plans.all.borrow_mut().insert(request, plan.clone());
            plan
        });
        PlanRef(NonNull::from(&*plan))
    }
}
