//! Runs one segment: in the order given, or stage by stage on several threads if it took long
//! enough last time.

use super::call::{Call, ItemKind, Segment};
use super::parallel_calls::ParallelCall;
use super::scheduler::Scheduler;
use super::stage_planning::{Stage, Stages};
use crate::param::Shared;
use crate::support::{Instant, Panics, Threads};
use crate::system::SystemState;
use smallvec::SmallVec;
use std::time::Duration;

/// The items at these positions, which ascend.
fn pick_mut<T>(
    items: &mut [T],
    positions: impl IntoIterator<Item = usize>,
) -> impl Iterator<Item = &mut T> {
    let (mut items, mut passed) = (items.iter_mut(), 0);
    positions
        .into_iter()
        .map_while(move |at| items.nth(at - std::mem::replace(&mut passed, at + 1)))
}

impl Scheduler {
    pub(crate) fn run_segment(
        &mut self,
        world: &mut Shared,
        segment: Segment<'_>,
        stages: &mut Stages,
    ) {
        if segment.calls().len() < 2 || world.data.threads.count() == 1 {
            return self.run_in_order(world, segment);
        }
        if !stages.all_small && !stages.is_current(&world.data) {
            stages.update(segment, &self.states, &world.data);
        }
        if stages.all_small || !stages.overlap() {
            let start = Instant::now();
            self.run_in_order(world, segment);
            stages.all_small = start.elapsed() < Threads::WORTH_SHARING;
        } else {
            self.run_in_stages(world, segment.all, stages);
        }
    }

    fn run_in_order(&mut self, world: &mut Shared, segment: Segment<'_>) {
        for (_, call) in segment.calls() {
            call.answer.set(match (call.is_due(segment.all), self.is_timing) {
                (false, _) => None,
                (true, true) => self.run_one(world, call.state),
                (true, false) => {
                    let body = self.bodies.get(call.state);
                    self.states[call.state].run(body, world, None, &mut self.failures)
                }
            });
        }
    }

    /// [`SystemState::run`], timed if that is asked for.
    fn run_one(&mut self, world: &mut Shared, state: usize) -> Option<bool> {
        let start = self.is_timing.then(Instant::now);
        let answer =
            self.states[state].run(self.bodies.get(state), world, None, &mut self.failures);
        self.states[state].last_time = start.map(|start| start.elapsed());
        answer
    }

    fn run_in_stages(&mut self, world: &mut Shared, calls: &[Call], stages: &mut Stages) {
        // The position of the call to which each new failure belongs.
        let (inherited, mut owners) = (self.failures.len(), Vec::new());
        let mut total = Duration::ZERO;
        for Stage { calls: positions, is_small } in &mut stages.stages {
            let mut ready = SmallVec::<[_; 16]>::new();
            for (position, call) in positions.iter().map(|&at| (at, &calls[at])) {
                let is_due = call.is_due(calls);
                if call.kind == ItemKind::Condition {
                    call.answer.set(is_due.then(|| self.run_one(world, call.state)).flatten());
                } else if is_due
                    && self.states[call.state].on_its_thread(world, |state, world| {
                        state.prepare(world, &mut self.failures)
                    })
                {
                    ready.push((call.state, position));
                }
                world.data.ledger.reset();
                owners.resize(self.failures.len() - inherited, position);
            }

            ready.sort_unstable();
            let states = || ready.iter().map(|&(state, _)| state);
            let picked =
                pick_mut(&mut self.states, states()).zip(pick_mut(&mut self.bodies.0, states()));
            let mut jobs = SmallVec::<[_; 16]>::new();
            for (&(_, position), (state, body)) in ready.iter().zip(picked) {
                let body = body.get();
                let thread = state.named_thread(world);
                jobs.push(ParallelCall { position, thread, state, body, outcome: None });
            }
            jobs.sort_unstable_by_key(|job| job.position);
            ParallelCall::call_all(&mut jobs, world, *is_small);

            let mut work = Duration::ZERO;
            let mut panics = Panics::default();
            for ParallelCall { position, state, outcome, .. } in jobs {
                let (verdict, took) = outcome.expect("every job was called");
                work += took;
                state.last_time = self.is_timing.then_some(took);
                if let Some(verdict) = panics
                    .catch(|| verdict.unwrap_or_else(|payload| std::panic::resume_unwind(payload)))
                {
                    state.on_its_thread(world, SystemState::finish);
                    state.info.record(verdict, &mut self.failures);
                    owners.resize(self.failures.len() - inherited, position);
                }
            }
            panics.resume();
            *is_small = work < Threads::WORTH_SHARING;
            total += work;
        }
        stages.all_small = total < Threads::WORTH_SHARING;
        let mut owned: Vec<_> = owners.into_iter().zip(self.failures.drain(inherited..)).collect();
        owned.sort_by_key(|&(position, _)| position);
        self.failures.extend(owned.into_iter().map(|(_, failure)| failure));
    }
}
