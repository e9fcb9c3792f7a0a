//! What a run does, worked out once for each list of systems. Nesting leaves no trace in it.

use super::call::{Call, Guard, ItemKind};
use super::named_lists::Schedules;
use super::stage_planning::Segment;
use super::system_list::{KnownItem, ListItem};
use crate::system::SystemState;
use std::sync::{Arc, Mutex};

#[derive(Default)]
pub(crate) struct Program {
    pub calls: Vec<Call>,
    pub parts: Vec<Part>,
}

/// Some of a program's calls, by their positions.
pub(crate) enum Part {
    /// Those of one stage may overlap.
    Together(Segment),
    /// A sync point, or a function that takes the whole world.
    Alone(usize),
}

impl Program {
    /// `nesting` hears which schedules each call stands in.
    pub fn new(
        items: &[KnownItem],
        schedules: &Schedules,
        states: &[SystemState],
        nesting: &mut dyn FnMut(&[usize]),
    ) -> Self {
        const BALANCED: &str = "a list has each condition before its use";
        let mut program = Self::default();
        // Those of the open `If`s, and the one that is being put together.
        let (mut guards, mut latest) = (Vec::new(), None);
        schedules.walk(items, &mut Vec::new(), &mut |item, within| {
            let (kind, state) = match item {
                ListItem::System(state) => (ItemKind::System, state),
                ListItem::Condition(state) => (ItemKind::Condition, state),
                ListItem::SyncPoint => (ItemKind::SyncPoint, usize::MAX),
                ListItem::Not => return latest = latest.take().map(Box::new).map(Guard::Not),
                ListItem::And => {
                    let both = [guards.pop(), latest.take()].map(|guard| guard.expect(BALANCED));
                    return latest = Some(Guard::And(Box::new(both)));
                }
                ListItem::If | ListItem::InState(_) => {
                    return guards.push(latest.take().expect(BALANCED));
                }
                ListItem::EndIf => return drop(guards.pop()),
                ListItem::Schedule(_) => unreachable!("the walk spells schedules out"),
            };
            let at = program.calls.len();
            program.calls.push(Call {
                kind,
                state,
                guard: guards.last().cloned(),
                answer: None.into(),
            });
            nesting(within);
            latest = Some(Guard::Condition(at));
            match program.parts.last_mut() {
                _ if kind == ItemKind::SyncPoint || states[state].info.exclusive => {
                    program.parts.push(Part::Alone(at))
                }
                Some(Part::Together(segment)) => segment.calls.end += 1,
                _ => program.parts.push(Part::Together(Segment::of(at))),
            }
        });
        program
    }
}

/// A run holds its program's lock, and so needs nothing of a world that is swapped away under it.
/// The number is the edition of the schedules from which the program was worked out.
pub(crate) type SharedProgram = Arc<Mutex<(Option<u64>, Program)>>;

/// The programs of the lists that were run lately.
#[derive(Default)]
pub(crate) struct Programs(foldhash::HashMap<Box<[KnownItem]>, SharedProgram>);

impl Programs {
    /// Past `most` programs, it forgets some: lists that are built at run time can be new every time.
    pub fn of(&mut self, items: &[KnownItem], most: usize) -> SharedProgram {
        if let Some(known) = self.0.get(items) {
            return known.clone();
        }
        if self.0.len() > most {
            self.forget_idle();
        }
        self.0.entry(items.into()).or_default().clone()
    }

    pub fn forget_idle(&mut self) {
        self.0.retain(|_, program| Arc::strong_count(program) > 1);
        self.0.shrink_to_fit();
    }
}
