//! The three steps of calling a system: prepare, call, finish.
//!
//! Only the call may overlap with other systems. Claims, index upkeep and change filters all happen
//! in the other two, one system at a time, which is why none of them needs a lock.

#![allow(unsafe_code, reason = "files a system's claims, and then calls it on their strength")]

use super::erased::{KeptBody, SystemBody, Verdict};
use super::state::SystemState;
use crate::borrow::Site;
use crate::component::ComponentIdx;
use crate::failure::Failure;
use crate::param::{Cause, HookInput, ParamState, Shared, Source, SystemRows};
use crate::query::{Span, WorldData};
use crate::support::{AssertShared, Instant, Panics};
use crate::world::World;
use std::ptr::NonNull;
use std::slice;

type Step<'a> = &'a mut dyn FnMut(&mut SystemState, &mut Shared);

impl SystemState {
    /// Runs some of the three steps where the system's pinned components live.
    #[inline(always)]
    pub fn on_its_thread(&mut self, world: &mut Shared, step: Step<'_>) {
        if self.pinned.is_none() { step(self, world) } else { self.on_pinned_thread(world, step) }
    }

    #[cold]
    fn on_pinned_thread(&mut self, world: &mut Shared, step: Step<'_>) {
        self.check(world);
        let Some(thread) = self.named_thread(world) else { return step(self, world) };
        // SAFETY: this thread waits, and the step touches no value but those that the system
        // claims.
        let work = unsafe { AssertShared::new((step, self, world)) };
        thread.run(move || {
            let (step, state, world) = work.into_inner();
            step(state, world);
        });
    }

    #[inline]
    fn site(&self, parameter: u8) -> Site {
        Site { location: self.location, system: Some((self.info.name, parameter)) }
    }

    /// Files its claims, which stand until the ledger is reset.
    pub fn claim(&self, data: &WorldData) {
        // A plan claims its new archetypes once it is up to date.
        self.plans(data).for_each(drop);
        for &(parameter, wants) in &self.wants {
            std::mem::forget(data.ledger.file(&data.storage, wants, self.site(parameter)));
        }
    }

    /// [`Self::claim`] in an empty ledger, to which nothing else is added. Claims that cannot conflict with
    /// each other need no filing then, so it is enough that the plans are up to date (`TinySystems`).
    #[inline]
    fn claim_alone(&mut self, data: &WorldData) {
        if self.may_conflict || self.claimed_at != data.storage.version {
            self.claim(data);
            self.claimed_at = data.storage.version;
        }
    }

    /// Claims, and brings up to date all that its parameters will show. `false` if it cannot run.
    /// The ledger is empty beforehand.
    #[inline(always)]
    pub fn prepare(&mut self, world: &mut Shared, failures: &mut Vec<Failure>) -> bool {
        if self.has_prologue {
            return self.prologue(world, failures);
        }
        self.claim_alone(&world.data);
        true
    }

    #[inline(never)]
    fn prologue(&mut self, world: &mut Shared, failures: &mut Vec<Failure>) -> bool {
        if !self.has_its_resources(&world.data, failures) {
            return false;
        }
        let site = self.site(0);
        if let Some(SystemRows { plan, ordering: Some(ordering) }) = &mut self.rows {
            ordering.list(world, *plan, site);
        }
        self.claim_alone(&world.data);
        if !self.has_its_singles(world, failures) {
            world.data.ledger.reset();
            return false;
        }
        for slot in &mut self.slots {
            if !matches!(slot, ParamState::Query { single: Some(_), .. }) {
                slot.catch_up(world, self.info.name, failures);
            }
        }
        if let Some(SystemRows { ordering: Some(ordering), .. }) = &mut self.rows
            && let Some(selected) = SystemRows::selected(&self.slots)
        {
            ordering.spans = Span::intersect(&ordering.spans, selected, &world.data.storage);
        }
        if world.indexes.has_duplicates() {
            world.report_duplicates(&|index| self.indexes.contains(&index), failures);
        }
        true
    }

    /// It comes before the other parameters catch up, so that a skipped system misses no change.
    #[inline]
    fn has_its_singles(&mut self, world: &mut Shared, failures: &mut Vec<Failure>) -> bool {
        let before = failures.len();
        for slot in &mut self.slots {
            let ParamState::Query { single: Some(row), .. } = *slot else { continue };
            slot.catch_up(world, self.info.name, failures);
            let found = slot.view(&world.data).len();
            if found != 1 {
                let row = disqualified::ShortName(row()).to_string();
                failures.push(Failure::NotSingle { system: (self.info.name)(), row, found });
            }
        }
        failures.len() == before
    }

    #[inline]
    fn has_its_resources(&self, data: &WorldData, failures: &mut Vec<Failure>) -> bool {
        let before = failures.len();
        let mut demand = |component| {
            if data.storage.resource(component).is_none() {
                failures.push(self.missing_resource(component, data));
            }
        };
        let clock = self.clock().inspect(|&clock| demand(clock));
        for slot in &self.slots {
            if let ParamState::Resource { component, optional: false, .. } = *slot
                && Some(component) != clock
            {
                demand(component);
            }
        }
        failures.len() == before
    }

    #[cold]
    fn missing_resource(&self, resource: ComponentIdx, data: &WorldData) -> Failure {
        let resource = data.storage.components.info(resource).name.to_string();
        Failure::MissingResource { system: self.name(), resource }
    }

    /// A hook is given its input.
    ///
    /// # Safety
    /// `prepare` has returned true, its claims stand, and no
    /// row has moved since. This is a thread on which it may run, and whatever else uses `world`
    /// meanwhile is a system of the same stage.
    #[inline(always)]
    pub unsafe fn call(&mut self, world: &Shared, hook: Option<&HookInput>) -> Verdict {
        #[cfg(feature = "tracing")]
        let _span = self.info.span();
        let rows = match (hook, &self.rows) {
            (Some(HookInput { row, .. }), _) => {
                // SAFETY: the world keeps its plans, and stays borrowed.
                row.as_ref().map(|(plan, row)| (unsafe { plan.as_ref() }, slice::from_ref(row)))
            }
            (None, Some(rows)) => {
                // SAFETY: the plan is this world's, and was brought up to date before the call.
                let plan = unsafe { rows.plan.get(&world.data) };
                let listed = match &rows.ordering {
                    _ if !self.has_prologue => None,
                    Some(ordering) => Some(&ordering.spans[..]),
                    None => SystemRows::selected(&self.slots),
                };
                Some((plan, listed.unwrap_or_else(|| plan.rows(&world.data.storage))))
            }
            (None, None) => None,
        };
        let KeptBody::Plain(body) = &mut self.body else { unreachable!("each call has its body") };
        let (shared, slots) = (Some(world), self.slots.iter());
        let mut source = Source { shared, slots, rows, hook, ..Source::default() };
        // SAFETY: the caller's promise, and the body is of this state's function.
        unsafe { body.verdict(&mut source) }
    }

    #[inline(always)]
    pub fn finish(&mut self, world: &mut Shared) {
        if self.has_epilogue {
            self.slots.iter_mut().for_each(|slot| slot.finish(world));
        }
    }

    /// All three steps, alone. It gives a condition's answer, if that could run. An observer
    /// is given its input, which must be as [`HookInput`] says.
    #[inline(always)]
    pub fn run(
        &mut self,
        world: &mut Shared,
        hook: Option<&HookInput>,
        failures: &mut Vec<Failure>,
    ) -> Option<bool> {
        // Not `on_its_thread`, whose closure would keep the arguments in memory ("`trigger_on`").
        match self.pinned {
            None => self.run_here(world, hook, failures),
            Some(_) => {
                std::hint::cold_path();
                self.run_anywhere(world, hook, failures)
            }
        }
    }

    /// [`Self::run`] of a system or a condition, which notes how long it took.
    pub fn run_timed(
        &mut self,
        world: &mut Shared,
        is_timing: bool,
        failures: &mut Vec<Failure>,
    ) -> Option<bool> {
        let start = is_timing.then(Instant::now);
        let answer = self.run_anywhere(world, None, failures);
        self.last_time = start.map(|start| start.elapsed());
        answer
    }

    #[inline(never)]
    fn run_anywhere(
        &mut self,
        world: &mut Shared,
        hook: Option<&HookInput>,
        failures: &mut Vec<Failure>,
    ) -> Option<bool> {
        let mut answer = None;
        self.on_its_thread(world, &mut |state, world| {
            answer = state.run_here(world, hook, failures)
        });
        answer
    }

    #[inline(always)]
    fn run_here(
        &mut self,
        world: &mut Shared,
        hook: Option<&HookInput>,
        failures: &mut Vec<Failure>,
    ) -> Option<bool> {
        if !self.prepare(world, failures) {
            return None;
        }
        // SAFETY: it was just prepared, it is on its thread, and it has the world to itself.
        let verdict = unsafe { self.call(world, hook) };
        world.data.ledger.reset();
        self.finish(world);
        self.info.record(verdict, failures)
    }

    /// Calls a hook for each of these rows, which its plan matches, whatever some calls do.
    pub fn call_hook(
        &mut self,
        world: &mut Shared,
        (rows, cause): (&[Span], Cause),
        failures: &mut Vec<Failure>,
    ) -> Panics {
        let mut panics = Panics::default();
        self.on_its_thread(world, &mut |state, world| {
            if panics.catch(|| state.prepare(world, failures)) == Some(true) {
                let plan = NonNull::from(state.hook_plan(&world.data));
                for span in rows {
                    for row in span.start..span.end {
                        let input =
                            HookInput { cause, row: Some((plan, span.row(row))), trigger: None };
                        // SAFETY: it is prepared and on its thread, and has the world to itself.
                        let verdict = panics.catch(|| unsafe { state.call(world, Some(&input)) });
                        verdict.map(|verdict| state.info.record(verdict, failures));
                    }
                }
                panics.catch(|| state.finish(world));
            }
            world.data.ledger.reset();
        });
        panics
    }

    /// The function's one parameter is the world.
    pub fn run_exclusive(body: &mut dyn SystemBody, world: &mut World) -> Verdict {
        // SAFETY: this source gives nothing but the world.
        unsafe { body.verdict(&mut Source { exclusive: Some(world), ..Source::default() }) }
    }
}
