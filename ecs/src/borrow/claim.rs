use crate::component::ComponentIdx;
use crate::entity::{ArchetypeIdx, Entity};
use crate::rules::Mode;
use crate::storage::Storage;
use fixedbitset::FixedBitSet;
use std::ops::ControlFlow;
use std::panic::Location;

/// One component, in one mode, of one entity's row or of all rows of an archetype.
#[derive(Clone, Copy)]
pub(super) struct Claim {
    pub component: ComponentIdx,
    pub mode: Mode,
    pub archetype: ArchetypeIdx,
    pub row: Option<Entity>,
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
    #[inline(always)]
    pub fn of(component: ComponentIdx, mode: Mode) -> Self {
        let bit = 1 << (component.0 % 64);
        Self { any: bit, writes: if mode.writes() { bit } else { 0 } }
    }

    #[inline(always)]
    pub fn and(self, other: Self) -> Self {
        Self { any: self.any | other.any, writes: self.writes | other.writes }
    }

    #[inline(always)]
    pub fn clashes(self, other: Self) -> bool {
        (self.any & other.writes) | (self.writes & other.any) != 0
    }
}

/// What a plan claims: for each component and mode, a set of archetypes.
pub(crate) struct ClaimSet {
    pub claims: Vec<(ComponentIdx, Mode, FixedBitSet)>,
    summary: Summary,
}

impl ClaimSet {
    /// In no archetype yet.
    pub fn new(claims: impl Iterator<Item = (ComponentIdx, Mode)>) -> Self {
        let claims: Vec<_> =
            claims.map(|(component, mode)| (component, mode, FixedBitSet::new())).collect();
        let summary =
            claims.iter().fold(Summary::default(), |all, own| all.and(Summary::of(own.0, own.1)));
        Self { claims, summary }
    }

    /// A component that the two sets could both reach, one of them writing, even in an archetype
    /// that is empty now.
    pub fn contested(&self, other: &Self) -> Option<ComponentIdx> {
        let contests = |(component, mode, archetypes): &&(ComponentIdx, Mode, FixedBitSet)| {
            other.claims.iter().any(|other| {
                other.0 == *component
                    && (mode.writes() || other.1.writes())
                    && !archetypes.is_disjoint(&other.2)
            })
        };
        self.summary.clashes(other.summary).then_some(())?;
        self.claims.iter().find(contests).map(|claim| claim.0)
    }
}

/// A [`ClaimSet`]'s position in the ledger.
#[derive(Clone, Copy)]
pub(crate) struct SetIdx(pub(super) u32);

/// All the claims of one holder, in two words that stay in registers.
#[derive(Clone, Copy, Default)]
pub(crate) struct Wants {
    /// A component or a set, above two bits: whether it is a set, and whether a component is
    /// written.
    what: u64,
    /// The bits of the entity whose row it is, or zero for all rows.
    row: u64,
}

enum Wanted {
    One(ComponentIdx, Mode, Entity),
    /// The set's components, of one entity or of all.
    Set(SetIdx, Option<Entity>),
}

impl Wants {
    #[inline(always)]
    pub fn one(component: ComponentIdx, mode: Mode, entity: Entity) -> Self {
        Self { what: u64::from(component.0) << 2 | u64::from(mode.writes()), row: entity.to_bits() }
    }

    #[inline(always)]
    pub fn set(set: SetIdx, row: Option<Entity>) -> Self {
        Self { what: u64::from(set.0) << 2 | 2, row: row.map_or(0, Entity::to_bits) }
    }

    #[inline(always)]
    fn unpack(self) -> Wanted {
        let (number, row) = ((self.what >> 2) as u32, Entity::from_bits(self.row));
        let mode = if self.what & 1 == 1 { Mode::Write } else { Mode::Read };
        match row {
            Some(entity) if self.what & 2 == 0 => Wanted::One(ComponentIdx(number), mode, entity),
            _ => Wanted::Set(SetIdx(number), row),
        }
    }

    #[inline(always)]
    pub(super) fn summary(self, sets: &[ClaimSet]) -> Summary {
        match self.unpack() {
            Wanted::One(component, mode, _) => Summary::of(component, mode),
            Wanted::Set(set, _) => sets[set.0 as usize].summary,
        }
    }

    /// Visits the claims, leaving out empty archetypes.
    pub(super) fn each<B>(
        self,
        (sets, storage): (&[ClaimSet], &Storage),
        mut visit: impl FnMut(Claim) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let home =
            |entity| storage.entities.locate(entity).map_or(ArchetypeIdx::NONE, |at| at.archetype);
        let (set, row) = match self.unpack() {
            Wanted::One(component, mode, entity) => {
                return visit(Claim {
                    component,
                    mode,
                    archetype: home(entity),
                    row: Some(entity),
                });
            }
            Wanted::Set(set, row) => (set, row),
        };
        for &(component, mode, ref archetypes) in &sets[set.0 as usize].claims {
            match row.map(home) {
                Some(archetype) if archetypes.contains(archetype.get()) => {
                    visit(Claim { component, mode, archetype, row })?;
                }
                Some(_) => {}
                None => {
                    let all = archetypes.ones().map(|at| ArchetypeIdx(at as u32));
                    for archetype in all.filter(|&at| storage.archetype(at).len() > 0) {
                        visit(Claim { component, mode, archetype, row })?;
                    }
                }
            }
        }
        ControlFlow::Continue(())
    }

    /// One of these claims, and one of `other`'s that conflicts with it.
    #[inline]
    pub(super) fn conflict(
        self,
        other: Self,
        world: (&[ClaimSet], &Storage),
    ) -> Option<(Claim, Claim)> {
        if let (Wanted::Set(own, _), Wanted::Set(other, _)) = (self.unpack(), other.unpack()) {
            world.0[own.0 as usize].contested(&world.0[other.0 as usize])?;
        }
        let conflict = match (self.unpack(), other.unpack()) {
            _ if self.row != 0 && other.row != 0 && self.row != other.row => return None,
            // A set is searched by its bits, so only the other side is listed.
            (_, Wanted::Set(set, None)) => self.each(world, |own| {
                let holds = |claim: &&(_, _, FixedBitSet)| claim.2.contains(own.archetype.get());
                let mut held = world.0[set.0 as usize]
                    .claims
                    .iter()
                    .filter(holds)
                    .map(|&(component, mode, _)| Claim { component, mode, row: None, ..own });
                held.find(|held| own.conflicts_with(held))
                    .map_or(ControlFlow::Continue(()), |held| ControlFlow::Break((own, held)))
            }),
            (Wanted::Set(_, None), _) => {
                return other.conflict(self, world).map(|(other, own)| (own, other));
            }
            _ => self.each(world, |own| {
                other.each(world, |held| match own.conflicts_with(&held) {
                    true => ControlFlow::Break((own, held)),
                    false => ControlFlow::Continue(()),
                })
            }),
        };
        conflict.break_value()
    }
}

/// A system's name, and which of its parameters it is, counted from 1. Its own rows are 0.
pub(crate) type Parameter = (fn() -> &'static str, u8);

/// Where a holder was created, or where its system was given to the world.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    pub location: &'static Location<'static>,
    pub system: Option<Parameter>,
}

impl Site {
    #[inline(always)]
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
