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
    /// Which of its set's claims it comes from, if it is of a set.
    pub position: usize,
}

impl Claim {
    /// The contract's rule.
    pub fn conflicts_with(&self, other: &Self) -> bool {
        self.component == other.component
            && (self.mode.writes() || other.mode.writes())
            && match (self.row, other.row) {
                (Some(own), Some(other)) => own == other,
                _ => self.archetype == other.archetype,
            }
    }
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

impl WideClaim {
    fn is_apart_from(&self, other: &Self) -> bool {
        self.filter
            .as_ref()
            .zip(other.filter.as_ref())
            .is_some_and(|(own, other)| own.is_apart_from(other))
    }
}

/// What a plan claims.
pub(crate) struct ClaimSet {
    pub claims: Vec<WideClaim>,
    summary: Summary,
}

impl ClaimSet {
    /// In no archetype yet.
    pub fn new<'a>(
        claims: impl Iterator<Item = (ComponentIdx, Mode, &'a RowFilter)> + Clone,
    ) -> Self {
        let summary =
            claims.clone().fold(Summary::default(), |all, own| all.and(Summary::of(own.0, own.1)));
        let wide = |(component, mode, filter): (_, _, &RowFilter)| WideClaim {
            component,
            mode,
            archetypes: ArchetypeSet::default(),
            filter: filter.per_row().map(|_| filter.clone()),
        };
        Self { claims: claims.map(wide).collect(), summary }
    }

    /// Whether the two could both reach a value, one of them writing, even in an archetype that is
    /// empty now.
    fn contests(&self, other: &Self) -> bool {
        let contest = |own: &WideClaim, other: &WideClaim| {
            own.component == other.component
                && (own.mode.writes() || other.mode.writes())
                && !own.archetypes.is_disjoint(&other.archetypes)
                && !own.is_apart_from(other)
        };
        self.summary.clashes(other.summary)
            && self.claims.iter().any(|own| other.claims.iter().any(|other| contest(own, other)))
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

    /// The claims, without those on empty archetypes.
    pub(super) fn claims(self, (sets, storage): Context<'_>) -> impl Iterator<Item = Claim> {
        let held = storage.entities.occupant(self.row);
        let row = held.map(|held| held.0);
        let row_archetype = held.map(|held| held.1.archetype);
        let (one, set) = match self.unpack() {
            Wanted::One(component, mode) => (
                row_archetype.map(|archetype| Claim {
                    component,
                    mode,
                    archetype,
                    row,
                    position: 0,
                }),
                &[][..],
            ),
            Wanted::Set(set) => (None, &sets[set.0 as usize].claims[..]),
        };
        let of_set = set.iter().enumerate().flat_map(
            move |(position, &WideClaim { component, mode, ref archetypes, .. })| {
                let own = row_archetype.filter(|&at| archetypes.contains(at));
                let all = row.is_none().then(|| archetypes.iter()).into_iter().flatten();
                let all = all.filter(|&at| storage.archetype(at).len() > 0);
                own.into_iter().chain(all).map(move |archetype| Claim {
                    component,
                    mode,
                    archetype,
                    row,
                    position,
                })
            },
        );
        one.into_iter().chain(of_set)
    }

    /// One of these claims, and one of `other`'s that conflicts with it.
    #[inline]
    pub(super) fn conflict(self, other: Self, world: Context<'_>) -> Option<(Claim, Claim)> {
        let set = |set: SetIdx| &world.0[set.0 as usize];
        if let (Wanted::Set(own), Wanted::Set(other)) = (self.unpack(), other.unpack()) {
            set(own).contests(set(other)).then_some(())?;
        }
        let is_apart = |own: &Claim, held: &WideClaim| matches!(self.unpack(), Wanted::Set(of) if set(of).claims[own.position].is_apart_from(held));
        match (self.row, other.row, other.unpack()) {
            // A set is searched by its bits, so only the other side is listed.
            (_, ALL_ROWS, Wanted::Set(other)) => self.claims(world).find_map(|own| {
                let held = set(other).claims.iter().filter(|claim| {
                    claim.archetypes.contains(own.archetype) && !is_apart(&own, claim)
                });
                let mut held = held.map(|&WideClaim { component, mode, .. }| Claim {
                    component,
                    mode,
                    row: None,
                    ..own
                });
                Some((own, held.find(|held| own.conflicts_with(held))?))
            }),
            (ALL_ROWS, ..) => other.conflict(self, world).map(|(other, own)| (own, other)),
            (own, other, _) if own != other => None,
            _ => self.claims(world).find_map(|own| {
                Some((own, other.claims(world).find(|held| own.conflicts_with(held))?))
            }),
        }
    }
}

/// What it takes to list a holder's claims.
type Context<'a> = (&'a [ClaimSet], &'a Storage);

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
