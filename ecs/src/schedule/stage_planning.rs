//! Which systems may run at the same time.
//!
//! Each system goes into the first stage after every earlier system that it conflicts with. Running
//! stage by stage then has the outcome of running them in the order given. The systems are never
//! compared in pairs: each thing that they share remembers its latest users.

use super::call::{Call, ItemKind};
use crate::component::ComponentIdx;
use crate::entity::ArchetypeIdx;
use crate::param::{LogId, ParamState};
use crate::query::WorldData;
use crate::rules::Mode;
use crate::system::SystemState;
use std::ops::Range;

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

/// Consecutive calls between which no row moves, with their stages and what those cost last time.
#[derive(Default)]
pub(crate) struct Segment {
    /// Their positions in the run.
    pub calls: Range<usize>,
    /// The version of the storage's layout when it was last brought up to date.
    layout: Option<usize>,
    /// The sum of the revisions of the systems' plans when `stages` was worked out.
    matched: Option<usize>,
    pub stages: Vec<Stage>,
    /// Whether all of them together took too little time to be worth sharing.
    pub all_small: bool,
}

#[derive(Default)]
pub(crate) struct Stage {
    /// The positions of its calls, ascending.
    pub calls: Vec<usize>,
    /// Whether it took too little time to be worth sharing.
    pub is_small: bool,
}

impl Segment {
    pub fn of(first: usize) -> Self {
        Self { calls: first..first + 1, ..Self::default() }
    }

    pub fn is_current(&self, data: &WorldData) -> bool {
        self.layout == Some(data.storage.layout_version())
    }

    /// Whether any two calls may overlap.
    pub fn overlap(&self) -> bool {
        self.stages.iter().any(|stage| stage.calls.len() > 1)
    }

    /// `calls` are the whole run's.
    pub fn update(&mut self, calls: &[Call], states: &[SystemState], data: &WorldData) {
        self.layout = Some(data.storage.layout_version());
        let mut matched = 0;
        for call in &calls[self.calls.clone()] {
            states[call.state].plans(data).for_each(|plan| matched += plan.revision);
        }
        if self.matched.replace(matched) == Some(matched) {
            return;
        }
        let mut stages = Vec::new();
        for (at, stage) in
            self.calls.clone().zip(self.assign(calls, states, data, &mut |_, _, _| ()))
        {
            if stage == stages.len() {
                stages.push(Stage::default());
            }
            stages[stage].calls.push(at);
        }
        if !stages.iter().map(|stage| &stage.calls).eq(self.stages.iter().map(|old| &old.calls)) {
            self.stages = stages;
        }
    }

    /// Each call's stage, which is at most one past those before it. `waits` hears of a later call, an
    /// earlier one, and what they contest.
    pub fn assign(
        &self,
        calls: &[Call],
        states: &[SystemState],
        data: &WorldData,
        waits: &mut dyn FnMut(usize, usize, Contested),
    ) -> Vec<usize> {
        // For each kind of use, the first stage that may follow it, and the call that has it so.
        let mut latest = foldhash::HashMap::<Contested, [Option<(usize, usize)>; 4]>::default();
        let (mut of_call, mut uses) = (Vec::new(), Vec::new());
        for position in self.calls.clone() {
            let call = &calls[position];
            uses.push((Contested::State(call.state), Use::Write));
            list_uses(&states[call.state], data, &mut uses);
            let guard = call.condition().and_then(|guard| guard.checked_sub(self.calls.start));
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
            for at in claim.archetypes.iter() {
                uses.push((Contested::Column(claim.component, at), Use::of(claim.mode)));
            }
            if claim.mode.writes() {
                uses.push((Contested::Marks(claim.component), Use::Add));
            }
        }
    }
    state.indexes.iter().for_each(|&index| uses.push((Contested::Index(index), Use::InTurn)));
    if let Some(clock) = state.clock() {
        uses.push((Contested::Column(clock, ArchetypeIdx::RESOURCES), Use::Read));
    }
    for slot in &state.slots {
        match slot {
            ParamState::Query { selection: Some(selection), .. } => {
                selection.observed().for_each(|own| uses.push((Contested::Marks(own), Use::Read)));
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
