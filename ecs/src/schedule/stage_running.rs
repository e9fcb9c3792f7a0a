//! Runs one segment: in the order given, or stage by stage on several threads if it took long
//! enough last time.

use super::call::{Call, ItemKind};
use super::parallel_calls::ParallelCall;
use super::scheduler::Scheduler;
use super::stage_planning::{Segment, Stage};
use crate::param::Shared;
use crate::support::{Instant, Panics, Threads, sort_seldom};
use crate::system::SystemState;
use std::panic::resume_unwind;
use std::time::Duration;

impl Scheduler {
    /// `calls` are the whole run's.
    pub(crate) fn run_segment(
        &mut self,
        world: &mut Shared,
        calls: &[Call],
        segment: &mut Segment,
    ) {
        if segment.calls.len() < 2 || world.data.threads.count() == 1 {
            return self.run_in_order(world, calls, segment);
        }
        if !segment.all_small && !segment.is_current(&world.data) {
            segment.update(calls, &self.states, &world.data);
        }
        if segment.all_small || !segment.overlap() {
            let start = Instant::now();
            self.run_in_order(world, calls, segment);
            segment.all_small = start.elapsed() < Threads::WORTH_SHARING;
        } else {
            self.run_in_stages(world, calls, segment);
        }
    }

    fn run_in_order(&mut self, world: &mut Shared, calls: &[Call], segment: &Segment) {
        for call in &calls[segment.calls.clone()] {
            let state = &mut self.states[call.state];
            call.answer.set(match (call.is_due(calls), self.is_timing) {
                (false, _) => None,
                (true, true) => state.run_timed(world, true, &mut self.failures),
                (true, false) => state.run(world, None, &mut self.failures),
            });
        }
    }

    fn run_in_stages(&mut self, world: &mut Shared, calls: &[Call], segment: &mut Segment) {
        let Self { states, failures, is_timing, .. } = self;
        // A state is out of this list while its job has it.
        let mut idle = Vec::from_iter(states.iter_mut().map(Some));
        // The position of the call to which each new failure belongs.
        let (inherited, mut owners) = (failures.len(), Vec::new());
        let (mut jobs, mut total) = (Vec::new(), Duration::ZERO);
        for Stage { calls: positions, is_small } in &mut segment.stages {
            for (position, call) in positions.iter().map(|&at| (at, &calls[at])) {
                let state = idle[call.state].take().expect("a stage has a system once");
                let (is_due, mut is_ready) = (call.is_due(calls), false);
                if call.kind == ItemKind::Condition {
                    let answer = is_due.then(|| state.run_timed(world, *is_timing, failures));
                    call.answer.set(answer.flatten());
                } else if is_due {
                    state.on_its_thread(world, &mut |state, world| {
                        is_ready = state.prepare(world, failures)
                    });
                }
                if is_ready {
                    let thread = state.named_thread(world);
                    jobs.push(ParallelCall { position, thread, state, outcome: None });
                } else {
                    idle[call.state] = Some(state);
                }
                world.data.ledger.reset();
                owners.resize(failures.len() - inherited, position);
            }
            ParallelCall::call_all(&mut jobs, world, *is_small);

            let (mut work, mut panics) = (Duration::ZERO, Panics::default());
            for ParallelCall { position, state, outcome, .. } in jobs.drain(..) {
                let (verdict, took) = outcome.expect("every job was called");
                work += took;
                state.last_time = is_timing.then_some(took);
                let verdict = panics.catch(|| verdict.unwrap_or_else(|panic| resume_unwind(panic)));
                if let Some(verdict) = verdict {
                    state.on_its_thread(world, &mut SystemState::finish);
                    state.info.record(verdict, failures);
                    owners.resize(failures.len() - inherited, position);
                }
                idle[calls[position].state] = Some(state);
            }
            panics.resume();
            *is_small = work < Threads::WORTH_SHARING;
            total += work;
        }
        segment.all_small = total < Threads::WORTH_SHARING;

        let mut owned = Vec::from_iter(owners.into_iter().zip(failures.split_off(inherited)));
        sort_seldom(&mut owned, |one, other| one.0.cmp(&other.0));
        owned.into_iter().for_each(|(_, failure)| failures.push(failure));
    }
}
