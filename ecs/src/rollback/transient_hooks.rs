//! The hooks that keep transient values in step with a load, a restore, an unload or a reload.

use crate::component::{ComponentIdx, Descriptor};
use crate::entity::{Entity, Location};
use crate::hook::{Aftermath, Occasion, sparse_concerns};
use crate::param::Cause;
use crate::query::{Plan, Spans};
use crate::rules::Role;
use crate::storage::Turnover;
use crate::support::Panics;
use crate::world::{HookCommands, World};

/// The initializers that a rewind may call, each with the entities that matched it before.
pub(crate) struct Matching(Vec<(usize, foldhash::HashSet<Entity>)>);

impl World {
    fn hook_plan(&self, state: usize) -> &Plan {
        self.scheduler.states[state].hook_plan(&self.shared.data)
    }

    /// The states of a role's hooks that concern transient components, with those components.
    fn transient_hooks(&self, role: Role, turnover: &Turnover) -> Vec<(usize, Vec<ComponentIdx>)> {
        let transient = |&hook: &usize| {
            let mut components = sparse_concerns(role, self.hook_plan(hook));
            components.retain(|&component| turnover.is_transient(self.storage(), component));
            (!components.is_empty()).then_some((hook, components))
        };
        self.hooks.of(role).iter().filter_map(transient).collect()
    }

    fn matching(&self, hook: usize) -> impl Iterator<Item = Location> {
        let spans = Spans::new(self.storage(), self.hook_plan(hook).rows(self.storage()));
        spans.flat_map(|span| {
            (span.start..span.end).map(move |row| Location { archetype: span.archetype, row })
        })
    }

    fn call_rewound(
        &mut self,
        (role, hook): (Role, usize),
        rows: &[Location],
        aftermath: &mut Aftermath,
    ) {
        let rows = &rows.iter().map(|at| at.as_rows()).collect::<Vec<_>>();
        self.call_hooks(role, rows, Occasion::Only(hook, Cause::Rewound), aftermath);
    }

    /// Calls the finalizers of the transient values that will be dropped, and discards their commands.
    /// Those are the values of the entities that do not survive, and `others`. Of `orphans`, all are.
    pub(crate) fn hooks_before_rewind(
        &mut self,
        turnover: &Turnover,
        (orphans, others): (&[Entity], &[(ComponentIdx, Location)]),
        panics: &mut Panics,
    ) -> Matching {
        let mut aftermath = Aftermath::default();
        let rows = orphans.iter().map(|orphan| self.storage().linked(orphan.index()).1.as_rows());
        self.finalize(&Vec::from_iter(rows), Cause::Rewound, &mut aftermath);
        for (hook, components) in self.transient_hooks(Role::Finalizer, turnover) {
            let storage = self.storage();
            let owners =
                components.iter().flat_map(|&component| turnover.owners(storage, component));
            let mut rows: Vec<_> =
                owners.filter(|&at| !turnover.survives(storage.entity_at(at))).collect();
            rows.extend(
                others.iter().filter(|other| components.contains(&other.0)).map(|other| other.1),
            );
            rows.sort_unstable_by_key(|at| (storage.archetype(at.archetype).rank, at.row));
            rows.dedup();
            self.call_rewound((Role::Finalizer, hook), &rows, &mut aftermath);
        }
        self.discard_hook_commands(&mut aftermath);
        panics.append(aftermath.panics);

        let before = |(hook, _)| {
            let entities = self.matching(hook).map(|at| self.storage().entity_at(at));
            (hook, entities.filter(|&entity| turnover.survives(entity)).collect())
        };
        Matching(
            self.transient_hooks(Role::Initializer, turnover).into_iter().map(before).collect(),
        )
    }

    /// For rows that leave or arrive without the values that are `dropped`: calls the finalizers that
    /// read one of those, or the initializers whose `not` names one.
    #[track_caller]
    pub(crate) fn call_transient_hooks(
        &mut self,
        role: Role,
        rows: &[Location],
        dropped: fn(&Descriptor) -> bool,
        aftermath: &mut Aftermath,
    ) {
        for hook in self.hooks.of(role).to_vec() {
            let (storage, mut concerns) =
                (self.storage(), sparse_concerns(role, self.hook_plan(hook)));
            concerns.retain(|&component| dropped(&storage.components.info(component).descriptor));
            let is_concerned = |at: &Location| {
                concerns.iter().any(|&one| role != Role::Finalizer || storage.row_has(*at, one))
            };
            let rows = Vec::from_iter(rows.iter().copied().filter(is_concerned));
            self.call_rewound((role, hook), &rows, aftermath);
        }
    }

    /// Calls the initializers for the entities that the rewind has made match, and applies their
    /// commands.
    pub(crate) fn hooks_after_rewind(&mut self, before: Matching, panics: &mut Panics) {
        let mut aftermath = Aftermath::default();
        for (hook, matched) in before.0 {
            let is_new = |&at: &Location| !matched.contains(&self.storage().entity_at(at));
            let rows: Vec<_> = self.matching(hook).filter(is_new).collect();
            self.call_rewound((Role::Initializer, hook), &rows, &mut aftermath);
        }
        panics.catch(|| self.conclude(aftermath, HookCommands::Apply));
    }
}
