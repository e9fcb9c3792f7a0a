//! Which systems may run at the same time.
//!
//! Each system goes into the first stage after every earlier system that it conflicts with. Running
//! stage by stage then has the outcome of running them in the order given.

use super::slot::Need;
use super::state::State;
use super::steps::Step;
use crate::component::ComponentIdx;
use crate::query::Core;
use crate::world::Shared;

/// Why one system waits for another.
#[derive(Clone, Copy)]
pub(super) enum Reason {
    Component(ComponentIdx),
    Commands,
    Events(usize),
}

/// The stages of some consecutive systems, and what they cost last time.
#[derive(Default)]
pub(super) struct Stages {
    /// How many archetypes there were when `of_step` was worked out.
    archetypes: usize,
    pub of_step: Vec<usize>,
    /// Whether each stage took too little time to be worth sharing.
    pub is_small: Vec<bool>,
    /// The same for all of them together.
    pub all_small: bool,
}

impl Stages {
    pub fn update(&mut self, steps: &[&Step], states: &[State], world: &Shared) {
        self.archetypes = world.core.storage.archetypes().len();
        let of_step = Self::assign(steps, states, &world.core, |_, _, _| ());
        if of_step != self.of_step {
            self.is_small = vec![false; of_step.iter().max().map_or(0, |last| last + 1)];
            self.of_step = of_step;
        }
    }

    pub fn is_current(&self, world: &Shared) -> bool {
        self.archetypes == world.core.storage.archetypes().len()
    }

    /// Each step's stage. `waits` hears of each later step, earlier step and reason.
    pub fn assign(
        steps: &[&Step],
        states: &[State],
        core: &Core,
        mut waits: impl FnMut(usize, usize, Reason),
    ) -> Vec<usize> {
        let mut of_step = Vec::with_capacity(steps.len());
        for (later, step) in steps.iter().enumerate() {
            let mut stage = 0;
            for (earlier, other) in steps[..later].iter().enumerate() {
                let pairs = || {
                    step.states().flat_map(|own| {
                        other.states().map(move |other| (&states[own], &states[other]))
                    })
                };
                if let Some(reason) = pairs().find_map(|(own, other)| conflict(own, other, core)) {
                    waits(later, earlier, reason);
                    stage = stage.max(of_step[earlier] + 1);
                } else if pairs().any(|(own, other)| {
                    own.indexes().any(|index| other.indexes().any(|other| other == index))
                }) {
                    // The first to use an index is the one that finds its duplicates.
                    stage = stage.max(of_step[earlier]);
                }
            }
            of_step.push(stage);
        }
        of_step
    }
}

fn conflict(one: &State, other: &State, core: &Core) -> Option<Reason> {
    let claims = one.plans(core).find_map(|own| {
        other
            .plans(core)
            .find_map(|other| core.ledger.set(own.set).contested(&core.ledger.set(other.set)))
    });
    let component = claims
        .or_else(|| observes_writes(one, other, core))
        .or_else(|| observes_writes(other, one, core));
    let mut needs = one
        .slots
        .iter()
        .flat_map(|own| other.slots.iter().map(move |other| (&own.need, &other.need)));
    component
        .map(Reason::Component)
        .or_else(|| needs.find_map(|(own, other)| shared_need(own, other)))
}

/// A change filter follows its component in every archetype, whatever its query claims.
fn observes_writes(observer: &State, writer: &State, core: &Core) -> Option<ComponentIdx> {
    let selections = observer.slots.iter().filter_map(|slot| match &slot.need {
        Need::Query { selection, .. } => selection.as_ref(),
        _ => None,
    });
    let written = |&observed: &ComponentIdx| {
        writer.plans(core).any(|plan| {
            core.ledger
                .set(plan.set)
                .claims
                .iter()
                .any(|claim| claim.0 == observed && claim.1.writes())
        })
    };
    selections.flat_map(|selection| selection.observed()).find(written)
}

fn shared_need(one: &Need, other: &Need) -> Option<Reason> {
    match (one, other) {
        (Need::Commands, Need::Commands) => Some(Reason::Commands),
        (
            Need::Resource { component, mode, .. },
            Need::Resource { component: other, mode: other_mode, .. },
        ) => (component == other && (mode.writes() || other_mode.writes()))
            .then_some(Reason::Component(*component)),
        (
            Need::Events { channel, reader },
            Need::Events { channel: other, reader: other_reader },
        ) => (channel == other && (reader.is_none() || other_reader.is_none()))
            .then_some(Reason::Events(*channel)),
        _ => None,
    }
}
