//! Which systems may run at the same time.
//!
//! Each system goes into the first stage after every earlier system that it conflicts with. Running
//! stage by stage then has the outcome of running them in the order given. The systems are never
//! compared in pairs: each thing that they share remembers its latest users.

use super::slot::Need;
use super::state::State;
use super::step::Step;
use crate::component::ComponentIdx;
use crate::entity::ArchetypeIdx;
use crate::query::WorldData;
use crate::rules::Mode;

/// Something that systems share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Contested {
    Column(ComponentIdx, ArchetypeIdx),
    /// A change filter follows its component in every archetype, whatever its query claims.
    Marks(ComponentIdx),
    Commands,
    Events(usize),
    Index(usize),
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

    /// The uses that it follows, and by how many stages.
    fn follows(self) -> (&'static [Self], usize) {
        match self {
            Self::Read => (&[Self::Write, Self::Add], 1),
            Self::Write => (&[Self::Write, Self::Read], 1),
            Self::Add => (&[Self::Read], 1),
            Self::InTurn => (&[Self::InTurn], 0),
        }
    }
}

/// The stages of some consecutive systems, and what they cost last time.
#[derive(Default)]
pub(super) struct Stages {
    /// Each system's states, followed by `usize::MAX`.
    systems: Vec<usize>,
    /// The version of the storage's layout when it was last brought up to date.
    layout: Option<usize>,
    /// The sum of the revisions of the systems' plans when `stages` was worked out.
    matched: Option<usize>,
    pub stages: Vec<Stage>,
    /// Whether all of them together took too little time to be worth sharing.
    pub all_small: bool,
}

#[derive(Clone, Default)]
pub(super) struct Stage {
    /// The positions of its systems, ascending.
    pub steps: Vec<usize>,
    /// Whether it took too little time to be worth sharing.
    pub is_small: bool,
}

impl Stages {
    /// Takes those of these steps from the ones that were used lately, or starts new ones.
    pub fn take<'a, I: Iterator<Item = &'a Step>>(
        recent: &mut Vec<Self>,
        steps: impl Fn() -> I,
    ) -> Self {
        const MOST_RECENT: usize = 8;
        let systems = || steps().flat_map(|step| step.states().chain([usize::MAX]));
        match recent.iter().position(|own| systems().eq(own.systems.iter().copied())) {
            Some(known) => recent.remove(known),
            None => {
                recent.truncate(MOST_RECENT - 1);
                Self { systems: systems().collect(), ..Self::default() }
            }
        }
    }

    pub fn is_current(&self, data: &WorldData) -> bool {
        self.layout == Some(data.storage.layout_version())
    }

    pub fn update(&mut self, steps: &[&Step], states: &[State], data: &WorldData) {
        self.layout = Some(data.storage.layout_version());
        let plans =
            steps.iter().flat_map(|step| step.states()).flat_map(|own| states[own].plans(data));
        let matched = plans.map(|plan| plan.revision).sum();
        if self.matched.replace(matched) == Some(matched) {
            return;
        }
        let of_step = Self::assign(steps, states, data, |_, _, _| ());
        let mut stages = vec![Stage::default(); of_step.iter().max().map_or(0, |last| last + 1)];
        of_step.into_iter().enumerate().for_each(|(step, stage)| stages[stage].steps.push(step));
        if !stages.iter().map(|stage| &stage.steps).eq(self.stages.iter().map(|old| &old.steps)) {
            self.stages = stages;
        }
    }

    /// Each step's stage. `waits` hears of a later step, an earlier one, and what they contest.
    pub fn assign(
        steps: &[&Step],
        states: &[State],
        data: &WorldData,
        mut waits: impl FnMut(usize, usize, Contested),
    ) -> Vec<usize> {
        // For each kind of use, the stage and the position of the latest step.
        let mut latest = foldhash::HashMap::<Contested, [Option<(usize, usize)>; 4]>::default();
        let (mut of_step, mut uses) = (Vec::new(), Vec::new());
        for (position, step) in steps.iter().enumerate() {
            step.states().for_each(|state| list_uses(&states[state], data, &mut uses));
            let mut stage = 0;
            for &(what, how) in &uses {
                let (users, (followed, gap)) = (latest.entry(what).or_default(), how.follows());
                for (earlier_stage, earlier) in
                    followed.iter().filter_map(|&own| users[own as usize])
                {
                    stage = stage.max(earlier_stage + gap);
                    waits(position, earlier, what);
                }
            }
            for (what, how) in uses.drain(..) {
                let user = &mut latest.entry(what).or_default()[how as usize];
                *user = Some((stage, position)).max(*user);
            }
            of_step.push(stage);
        }
        of_step
    }
}

fn list_uses(state: &State, data: &WorldData, uses: &mut Vec<(Contested, Use)>) {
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
    for slot in &state.slots {
        match &slot.need {
            Need::Query { selection: Some(selection), .. } => {
                uses.extend(selection.observed().map(|own| (Contested::Marks(own), Use::Read)));
            }
            &Need::Resource { component, mode, .. } => {
                uses.push((Contested::Column(component, ArchetypeIdx::RESOURCES), Use::of(mode)));
            }
            Need::Commands => uses.push((Contested::Commands, Use::Write)),
            &Need::EventReader { channel, .. } => {
                uses.push((Contested::Events(channel), Use::Read))
            }
            &Need::EventWriter { channel } => uses.push((Contested::Events(channel), Use::Write)),
            _ => {}
        }
    }
}
