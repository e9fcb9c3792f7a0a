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
pub(crate) struct Summary {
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
#[derive(Default)]
pub(crate) struct ClaimSet(pub Vec<(ComponentIdx, Mode, FixedBitSet)>);

impl ClaimSet {
    /// A component that the two sets could both reach, one of them writing, even in an archetype
    /// that is empty now.
    pub fn contested(&self, other: &Self) -> Option<ComponentIdx> {
        let contests = |(component, mode, archetypes): &&(ComponentIdx, Mode, FixedBitSet)| {
            other.0.iter().any(|other| {
                other.0 == *component
                    && (mode.writes() || other.1.writes())
                    && !archetypes.is_disjoint(&other.2)
            })
        };
        self.0.iter().find(contests).map(|claim| claim.0)
    }
}

/// A [`ClaimSet`]'s position in the ledger.
#[derive(Clone, Copy)]
pub(crate) struct SetIdx(pub(super) u32);

/// All the claims of one holder.
#[derive(Clone, Copy)]
pub(crate) enum Wants {
    One(ComponentIdx, Mode, Entity),
    /// The set's components, of one entity.
    Row(SetIdx, Entity),
    Set(SetIdx),
}

impl Wants {
    /// Visits the claims, leaving out empty archetypes.
    pub(super) fn each<B>(
        self,
        (sets, storage): (&[ClaimSet], &Storage),
        mut visit: impl FnMut(Claim) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let home =
            |entity| storage.entities.locate(entity).map_or(ArchetypeIdx::NONE, |at| at.archetype);
        let (set, row) = match self {
            Self::One(component, mode, entity) => {
                return visit(Claim {
                    component,
                    mode,
                    archetype: home(entity),
                    row: Some(entity),
                });
            }
            Self::Row(set, entity) => (set, Some(entity)),
            Self::Set(set) => (set, None),
        };
        for &(component, mode, ref archetypes) in &sets[set.0 as usize].0 {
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
    pub(super) fn conflict(
        self,
        other: Self,
        world: (&[ClaimSet], &Storage),
    ) -> Option<(Claim, Claim)> {
        if let (Self::Set(own), Self::Set(other)) = (self, other) {
            world.0[own.0 as usize].contested(&world.0[other.0 as usize])?;
        }
        let conflict = match (self, other) {
            // A set is searched by its bits, so only the other side is listed.
            (_, Self::Set(set)) => self.each(world, |own| {
                let holds = |claim: &&(_, _, FixedBitSet)| claim.2.contains(own.archetype.get());
                let mut held = world.0[set.0 as usize]
                    .0
                    .iter()
                    .filter(holds)
                    .map(|&(component, mode, _)| Claim { component, mode, row: None, ..own });
                held.find(|held| own.conflicts_with(held))
                    .map_or(ControlFlow::Continue(()), |held| ControlFlow::Break((own, held)))
            }),
            (Self::Set(_), _) => {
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

/// Where a holder was created.
#[derive(Clone, Copy)]
pub(crate) enum Site {
    Call(&'static Location<'static>),
    /// A system's parameter, counted from 1, and where the system was given to the world.
    System(&'static Location<'static>, fn() -> &'static str, u8),
}

impl Site {
    #[inline(always)]
    #[track_caller]
    pub fn caller() -> Self {
        Self::Call(Location::caller())
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Holder {
    pub wants: Wants,
    pub site: Site,
}
