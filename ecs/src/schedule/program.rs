//! What a run does, worked out once for each list of systems. Nesting leaves no trace in it.

use super::call::{Call, ItemKind};
use super::named_lists::Schedules;
use super::stage_planning::Stages;
use super::system_list::{KnownItem, ListItem};
use crate::system::SystemState;
use std::ops::Range;

#[derive(Default)]
pub(crate) struct Program {
    pub calls: Vec<Call>,
    pub parts: Vec<Part>,
}

/// Some of a program's calls, by their positions.
pub(crate) enum Part {
    /// Those of one stage may overlap.
    Together(Range<usize>, Stages),
    /// A sync point, or a function that takes the whole world.
    Alone(usize),
}

impl Program {
    /// `nesting` hears which schedules each call stands in.
    pub fn new(
        entries: &[KnownItem],
        schedules: &Schedules,
        states: &[SystemState],
        mut nesting: impl FnMut(&[usize]),
    ) -> Self {
        let (mut program, mut guard) = (Self::default(), None::<usize>);
        schedules.walk(entries, &mut Vec::new(), &mut |entry, within| {
            let (kind, state) = match entry {
                ListItem::System(state) => (ItemKind::System, state),
                ListItem::If(state) => (ItemKind::Condition, state),
                ListItem::SyncPoint => (ItemKind::SyncPoint, usize::MAX),
                ListItem::EndIf | ListItem::Schedule(_) => {
                    guard = guard.and_then(|ended| program.calls[ended].guard);
                    return;
                }
            };
            let at = program.calls.len();
            program.calls.push(Call { kind, state, guard, held: false.into() });
            nesting(within);
            if kind == ItemKind::Condition {
                guard = Some(at);
            }
            match program.parts.last_mut() {
                _ if kind == ItemKind::SyncPoint || states[state].info.exclusive => {
                    program.parts.push(Part::Alone(at))
                }
                Some(Part::Together(calls, _)) => calls.end += 1,
                _ => program.parts.push(Part::Together(at..at + 1, Stages::default())),
            }
        });
        program
    }
}

/// The programs of the lists that were run lately.
#[derive(Default)]
pub(crate) struct Programs {
    by_entries: foldhash::HashMap<Box<[KnownItem]>, usize>,
    all: Vec<Program>,
}

impl Programs {
    pub fn of(
        &mut self,
        entries: &[KnownItem],
        schedules: &Schedules,
        states: &[SystemState],
    ) -> &mut Program {
        if let Some(&known) = self.by_entries.get(entries) {
            return &mut self.all[known];
        }
        // Lists that are built at run time can be new every time.
        if self.all.len() > 64 + 4 * states.len() {
            *self = Self::default();
        }
        self.by_entries.insert(entries.into(), self.all.len());
        self.all.push(Program::new(entries, schedules, states, |_| ()));
        self.all.last_mut().expect("it was just added")
    }
}
