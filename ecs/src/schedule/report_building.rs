//! Working out the report of a schedule.

use super::call::{Call, ItemKind};
use super::named_lists::ScheduleInfo;
use super::program::{Part, Program};
use super::report::{Schedule, ScheduleItem};
use super::scheduler::Scheduler;
use super::stage_planning::{Contested, Segment};
use super::system_list::ScheduleLabel;
use crate::rules::Effect;
use crate::support::sort_seldom;
use crate::world::World;

impl World {
    /// How a [`tick`](Self::tick) would be split into stages, with the archetypes that exist now.
    /// The systems of one stage may run at the same time.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component)] struct Pos(f32);
    /// fn walk(pos: &mut Pos) {}
    /// fn draw(pos: &Pos) {}
    ///
    /// let mut world = World::new();
    /// world.spawn(Pos(0.0));
    /// world.add_systems((walk, draw));
    /// assert_eq!(
    ///     world.schedule().to_string(),
    ///     "stage 1\n  walk\nstage 2\n  draw, after walk (`Pos`)\n",
    /// );
    /// ```
    pub fn schedule(&self) -> Schedule {
        self.describe(ScheduleInfo::TICK)
    }

    /// The same for a [`#[schedule]`](macro@crate::schedule), as if it were run by itself.
    pub fn schedule_of<L: ScheduleLabel>(&self, _schedule: L) -> Schedule {
        self.describe(ScheduleInfo::of::<L>(L::TRANSIENT))
    }

    /// The tick, and then each schedule that the world has met.
    pub fn schedules(&self) -> Vec<Schedule> {
        self.scheduler.schedules.all.iter().map(|list| self.describe(list.info)).collect()
    }

    fn describe(&self, info: ScheduleInfo) -> Schedule {
        let Scheduler { schedules, states, .. } = &*self.scheduler;
        let list = schedules.find(info).map_or(&[][..], |at| &schedules.all[at].items);
        let mut nesting = Vec::new();
        let Program { calls, parts } = Program::new(list, schedules, states, &mut |within| {
            nesting.push(within.iter().map(|&at| schedules.all[at].info.name()).collect());
        });
        let mut items = Vec::<ScheduleItem>::new();
        for (call, within) in calls.iter().zip(nesting) {
            let (state, name_of) = (states.get(call.state), |at: usize| items[at].name.clone());
            items.push(ScheduleItem {
                position: items.len(),
                name: state.map_or("sync point".into(), |state| state.info.short_name()),
                kind: call.kind,
                within,
                condition: call.condition(),
                only_if: call.guard.as_ref().map(|guard| guard.describe(&name_of)),
                stage: 0,
                waits: Vec::new(),
                last_time: state.and_then(|state| state.last_time),
            });
        }

        let (mut next_stage, mut part_before) = (0, 0..0);
        for part in parts {
            let part = match part {
                Part::Together(segment) => {
                    self.assign_stages(&calls, &segment, next_stage, &mut items);
                    segment.calls
                }
                Part::Alone(at) => {
                    let reason = match calls[at].kind {
                        ItemKind::SyncPoint => "commands are applied",
                        _ if states[calls[at].state].info.access.has(Effect::World) => {
                            "`&mut World`"
                        }
                        _ => "`&World`",
                    };
                    for earlier in part_before {
                        if items[earlier].stage + 1 == next_stage {
                            items[at].waits.push((earlier, reason.into()));
                        }
                    }
                    items[at].stage = next_stage;
                    at..at + 1
                }
            };
            next_stage = items[part.clone()].iter().fold(0, |next, item| next.max(item.stage + 1));
            part_before = part;
        }
        Schedule { name: info.name(), transient: info.transient, items }
    }

    fn assign_stages(
        &self,
        calls: &[Call],
        segment: &Segment,
        first_stage: usize,
        items: &mut [ScheduleItem],
    ) {
        let (data, mut waits) = (&self.shared.data, Vec::new());
        let stages =
            segment.assign(calls, &self.scheduler.states, data, &mut |later, earlier, why| {
                waits.push((later, earlier, why))
            });
        for (item, stage) in items[segment.calls.clone()].iter_mut().zip(stages) {
            if let Some(alone) = segment.calls.start.checked_sub(1).filter(|_| stage == 0) {
                item.waits.push((alone, "it runs alone".into()));
            }
            item.stage = first_stage + stage;
        }
        sort_seldom(&mut waits, |one, other| one.1.cmp(&other.1));
        for (later, earlier, contested) in waits {
            if items[later].stage != items[earlier].stage + 1
                || items[earlier].kind != ItemKind::System
                || items[later].waits.last().is_some_and(|wait| wait.0 == earlier)
            {
                continue;
            }
            let reason = match contested {
                Contested::Column(component, _) | Contested::Marks(component) => {
                    format!("`{}`", data.storage.components.info(component).name)
                }
                Contested::Events(channel) => {
                    format!("events of `{}`", self.shared.events.channels[channel].name())
                }
                Contested::State(_) => "it runs twice".into(),
                Contested::Commands => "`Commands`".into(),
                Contested::Index(_) => continue,
            };
            items[later].waits.push((earlier, reason));
        }
    }
}
