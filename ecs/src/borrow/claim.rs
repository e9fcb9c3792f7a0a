//! Claims, the rule by which they conflict, and the short forms in which a holder files them.

use super::archetype_set::ArchetypeSet;
use crate::component::ComponentIdx;
use crate::entity::{ArchetypeIdx, Entity};
use crate::rules::Mode;
use crate::storage::{RowFilter, Storage};
use std::panic::Location;

/// One component, in one mode, of one entity's row or of all rows of an archetype.
#[derive(Clone, Copy)]
pub(super) struct Claim {
    pub component: ComponentIdx,
    pub mode: Mode,
    pub archetype: ArchetypeIdx,
    pub row: Option<Entity>,
}

/// A bit for each component number modulo 64. Holders whose summaries do not clash cannot conflict.
#[derive(Clone, Copy, Default)]
pub(super) struct Summary {
    any: u64,
    writes: u64,
}

impl Summary {
    #[inline]
    pub fn of(component: ComponentIdx, mode: Mode) -> Self {
        let bit = 1 << (component.0 % 64);
        Self { any: bit, writes: if mode.writes() { bit } else { 0 } }
    }

    #[inline]
    pub fn and(self, other: Self) -> Self {
        Self { any: self.any | other.any, writes: self.writes | other.writes }
    }

    #[inline]
    pub fn clashes(self, other: Self) -> bool {
        (self.any & other.writes) | (self.writes & other.any) != 0
    }
}

/// One component, in one mode, of all rows of some archetypes.
pub(crate) struct WideClaim {
    pub component: ComponentIdx,
    pub mode: Mode,
    pub archetypes: ArchetypeSet,
    /// What the rows that it reaches are like, if sparse components set them apart from others.
    filter: Option<RowFilter>,
}

/// One component of a holder's. It is claimed in any archetype, unless it is of a set.
#[derive(Clone, Copy)]
struct Part<'a> {
    component: ComponentIdx,
    mode: Mode,
    wide: Option<&'a WideClaim>,
}

impl Part<'_> {
    fn reaches(self, archetype: ArchetypeIdx) -> bool {
        self.wide.is_none_or(|wide| wide.archetypes.contains(archetype))
    }

    /// Whether the two conflict wherever their rows meet.
    fn contests(self, other: Self) -> bool {
        let filters = || Some((self.wide?.filter.as_ref()?, other.wide?.filter.as_ref()?));
        self.component == other.component
            && (self.mode.writes() || other.mode.writes())
            && filters().is_none_or(|(own, other)| !own.is_apart_from(other))
    }

    fn claim(self, archetype: ArchetypeIdx, row: Option<Entity>) -> Claim {
        Claim { component: self.component, mode: self.mode, archetype, row }
    }
}

/// What a plan claims.
pub(crate) struct ClaimSet {
    pub claims: Vec<WideClaim>,
    summary: Summary,
}

impl ClaimSet {
    /// In no archetype yet.
    pub fn new<'a>(claims: impl Iterator<Item = (ComponentIdx, Mode, &'a RowFilter)>) -> Self {
        let mut set = Self { claims: Vec::new(), summary: Summary::default() };
        for (component, mode, filter) in claims {
            let filter = filter.per_row().map(|_| filter.clone());
            set.claims.push(WideClaim { component, mode, archetypes: Default::default(), filter });
            set.summary = set.summary.and(Summary::of(component, mode));
        }
        set
    }
}

/// A [`ClaimSet`]'s position in the ledger.
#[derive(Clone, Copy)]
pub(crate) struct SetIdx(pub(super) u32);

/// All the claims of one holder, in one word.
#[derive(Clone, Copy, Default)]
pub(crate) struct Wants {
    /// A component or a set, above two bits: whether it is a set, and whether a component is
    /// written.
    what: u32,
    /// The index of the entity whose row it is, or `ALL_ROWS`. It lives as long as the claim.
    row: u32,
}

const ALL_ROWS: u32 = u32::MAX;

enum Wanted {
    One(ComponentIdx, Mode),
    Set(SetIdx),
}

impl Wants {
    #[inline]
    pub fn one(component: ComponentIdx, mode: Mode, entity: Entity) -> Self {
        Self { what: component.0 << 2 | u32::from(mode.writes()), row: entity.index() }
    }

    /// The set's components, of one entity or of all.
    #[inline]
    pub fn set(set: SetIdx, row: Option<Entity>) -> Self {
        Self { what: set.0 << 2 | 2, row: row.map_or(ALL_ROWS, Entity::index) }
    }

    #[inline]
    fn unpack(self) -> Wanted {
        match self.what & 3 {
            0 => Wanted::One(ComponentIdx(self.what >> 2), Mode::Read),
            1 => Wanted::One(ComponentIdx(self.what >> 2), Mode::Write),
            _ => Wanted::Set(SetIdx(self.what >> 2)),
        }
    }

    #[inline]
    pub(super) fn summary(self, sets: &[ClaimSet]) -> Summary {
        match self.unpack() {
            Wanted::One(component, mode) => Summary::of(component, mode),
            Wanted::Set(set) => sets[set.0 as usize].summary,
        }
    }

    fn parts(self, sets: &[ClaimSet]) -> impl Iterator<Item = Part<'_>> {
        let (mut one, mut set) = match self.unpack() {
            Wanted::One(component, mode) => (Some(Part { component, mode, wide: None }), [].iter()),
            Wanted::Set(set) => (None, sets[set.0 as usize].claims.iter()),
        };
        std::iter::from_fn(move || {
            let Some(wide) = set.next() else { return one.take() };
            Some(Part { component: wide.component, mode: wide.mode, wide: Some(wide) })
        })
    }

    /// Lists the claims, without those on empty archetypes.
    pub(super) fn each_claim(self, (sets, storage): Context<'_>, each: &mut dyn FnMut(Claim)) {
        let row = storage.entities.occupant(self.row);
        for part in self.parts(sets) {
            if let Some((entity, at)) = row {
                if part.reaches(at.archetype) {
                    each(part.claim(at.archetype, Some(entity)));
                }
            } else if let Some(wide) = part.wide {
                for at in wide.archetypes.iter().filter(|&at| storage.archetype(at).len() > 0) {
                    each(part.claim(at, None));
                }
            }
        }
    }

    /// The contract's rule. It gives one of these claims, and one of `other`'s that conflicts with it.
    pub(super) fn conflict(self, other: Self, (sets, storage): Context<'_>) -> Option<[Claim; 2]> {
        if self.row != other.row && self.row.max(other.row) != ALL_ROWS {
            return None;
        }
        // The one row on which they can meet, unless both are of all rows.
        let row = storage.entities.occupant(self.row.min(other.row));
        let row_of = |wants: Self| row.filter(|_| wants.row != ALL_ROWS).map(|row| row.0);
        for own in self.parts(sets) {
            for held in other.parts(sets).filter(|&held| own.contests(held)) {
                let shared = match (row, own.wide.zip(held.wide)) {
                    (Some((_, at)), _) => {
                        Some(at.archetype).filter(|&at| own.reaches(at) && held.reaches(at))
                    }
                    (None, both) => both.and_then(|(own, held)| {
                        let has_rows = |&at: &_| storage.archetype(at).len() > 0;
                        own.archetypes.find_common(&held.archetypes, has_rows)
                    }),
                };
                if let Some(at) = shared {
                    return Some([own.claim(at, row_of(self)), held.claim(at, row_of(other))]);
                }
            }
        }
        None
    }
}

/// What it takes to list a holder's claims.
pub(super) type Context<'a> = (&'a [ClaimSet], &'a Storage);

/// A system's name, and which of its parameters it is, counted from 1. Its own rows are 0.
pub(crate) type Parameter = (fn() -> &'static str, u8);

/// Where a holder was created, or where its system was given to the world.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    pub location: &'static Location<'static>,
    pub system: Option<Parameter>,
}

impl Site {
    #[inline]
    #[track_caller]
    pub fn caller() -> Self {
        Self { location: Location::caller(), system: None }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Holder {
    pub wants: Wants,
    pub site: Site,
}
