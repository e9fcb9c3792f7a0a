//! Which systems may run at the same time.
//!
//! Each system goes into the first stage after every earlier system that it conflicts with. Running
//! stage by stage then has the outcome of running them in the order given. The systems are never
//! compared in pairs: each thing that they share remembers its latest users.

use super::call::{ItemKind, Segment};
use crate::component::ComponentIdx;
use crate::entity::ArchetypeIdx;
use crate::param::{LogId, ParamState};
use crate::query::WorldData;
use crate::rules::Mode;
use crate::system::SystemState;

/// Something that systems share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Contested {
    Column(ComponentIdx, ArchetypeIdx),
    /// A change filter follows its component in every archetype, whatever its query claims.
    Marks(ComponentIdx),
    Commands,
    Events(usize),
    Index(usize),
    /// A schedule can stand twice in one run.
    State(usize),
}

#[derive(Clone, Copy)]
enum Use {
    Read,
    Write,
    /// It conflicts with reads, but not with its like.
    Add,
    /// It may not come before its like. The first to use an index is the one that finds its
    /// duplicates.
    InTurn,
}

impl Use {
    fn of(mode: Mode) -> Self {
        if mode.writes() { Self::Write } else { Self::Read }
    }

    /// The uses that it follows.
    fn follows(self) -> &'static [Self] {
        match self {
            Self::Read => &[Self::Write, Self::Add],
            Self::Write => &[Self::Write, Self::Read],
            Self::Add => &[Self::Read],
            Self::InTurn => &[Self::InTurn],
        }
    }
}

/// The stages of some consecutive systems, and what they cost last time.
#[derive(Default)]
pub(crate) struct Stages {
    /// The version of the storage's layout when it was last brought up to date.
    layout: Option<usize>,
    /// The sum of the revisions of the systems' plans when `stages` was worked out.
    matched: Option<usize>,
    pub stages: Vec<Stage>,
    /// Whether all of them together took too little time to be worth sharing.
    pub all_small: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Stage {
    /// The positions of its calls, ascending.
    pub calls: Vec<usize>,
    /// Whether it took too little time to be worth sharing.
    pub is_small: bool,
}

impl Stages {
    pub fn is_current(&self, data: &WorldData) -> bool {
        self.layout == Some(data.storage.layout_version())
    }

    /// Whether any two calls may overlap.
    pub fn overlap(&self) -> bool {
        self.stages.iter().any(|stage| stage.calls.len() > 1)
    }

    pub fn update(&mut self, segment: Segment<'_>, states: &[SystemState], data: &WorldData) {
        self.layout = Some(data.storage.layout_version());
        let plans = segment.calls().flat_map(|(_, call)| states[call.state].plans(data));
        let matched = plans.map(|plan| plan.revision).sum();
        if self.matched.replace(matched) == Some(matched) {
            return;
        }
        let of_call = Self::assign(segment, states, data, |_, _, _| ());
        let mut stages = vec![Stage::default(); of_call.iter().max().map_or(0, |last| last + 1)];
        segment.calls().zip(of_call).for_each(|((at, _), stage)| stages[stage].calls.push(at));
        if !stages.iter().map(|stage| &stage.calls).eq(self.stages.iter().map(|old| &old.calls)) {
            self.stages = stages;
        }
    }

    /// Each call's stage. `waits` hears of a later call, an earlier one, and what they contest.
    pub fn assign(
        segment: Segment<'_>,
        states: &[SystemState],
        data: &WorldData,
        mut waits: impl FnMut(usize, usize, Contested),
    ) -> Vec<usize> {
        // For each kind of use, the first stage that may follow it, and the call that has it so.
        let mut latest = foldhash::HashMap::<Contested, [Option<(usize, usize)>; 4]>::default();
        let (mut of_call, mut uses) = (Vec::new(), Vec::new());
        for (position, call) in segment.calls() {
            uses.push((Contested::State(call.state), Use::Write));
            list_uses(&states[call.state], data, &mut uses);
            let guard = call.condition().and_then(|guard| guard.checked_sub(segment.start));
            let mut stage = guard.map_or(0, |guard| of_call[guard]);
            for &(what, how) in &uses {
                let users = latest.entry(what).or_default();
                for (free, earlier) in
                    how.follows().iter().filter_map(|&before| users[before as usize])
                {
                    stage = stage.max(free);
                    waits(position, earlier, what);
                }
            }
            for (what, how) in uses.drain(..) {
                // Conditions are asked, and indexes caught up, in order before their stage starts.
                let is_over = call.kind == ItemKind::Condition || matches!(how, Use::InTurn);
                let user = &mut latest.entry(what).or_default()[how as usize];
                *user = Some((stage + usize::from(!is_over), position)).max(*user);
            }
            of_call.push(stage);
        }
        of_call
    }
}

fn list_uses(state: &SystemState, data: &WorldData, uses: &mut Vec<(Contested, Use)>) {
    for plan in state.plans(data) {
        for claim in &data.ledger.set(plan.set).claims {
            let column = |at| (Contested::Column(claim.component, at), Use::of(claim.mode));
            uses.extend(claim.archetypes.iter().map(column));
            uses.extend(
                claim.mode.writes().then_some((Contested::Marks(claim.component), Use::Add)),
            );
        }
    }
    uses.extend(state.indexes().map(|index| (Contested::Index(index), Use::InTurn)));
    uses.extend(
        state.clock().map(|clock| (Contested::Column(clock, ArchetypeIdx::RESOURCES), Use::Read)),
    );
    for slot in &state.slots {
        match &slot.need {
            ParamState::Query { selection: Some(selection), .. } => {
                uses.extend(
                    selection.observed().map(|component| (Contested::Marks(component), Use::Read)),
                );
            }
            &ParamState::Resource { component, mode, .. } => {
                uses.push((Contested::Column(component, ArchetypeIdx::RESOURCES), Use::of(mode)));
            }
            ParamState::Commands => uses.push((Contested::Commands, Use::Write)),
            &ParamState::Reader { log: LogId::Events(channel), .. } => {
                uses.push((Contested::Events(channel), Use::Read))
            }
            &ParamState::EventWriter { channel } => {
                uses.push((Contested::Events(channel), Use::Write))
            }
            _ => {}
        }
    }
}
