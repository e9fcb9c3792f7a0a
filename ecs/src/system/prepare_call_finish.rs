//! The three steps of calling a system: prepare, call, finish.
//!
//! Only the call may overlap with other systems. Claims, index upkeep and change filters all happen
//! in the other two, one system at a time, which is why none of them needs a lock.

#![allow(unsafe_code, reason = "files a system's claims, and then calls it on their strength")]

use super::erased::{SystemBody, Verdict};
use super::state::SystemState;
use crate::borrow::Site;
use crate::component::ComponentIdx;
use crate::failure::Failure;
use crate::param::{Cause, HookInput, ParamState, Shared, Source, SystemRows};
use crate::world::World;
use std::ptr::NonNull;

use crate::query::{Span, WorldData};
use crate::support::{AssertShared, Panics};

impl SystemState {
    /// Runs one of the three steps where the system's pinned components live.
    #[inline(always)]
    pub fn on_its_thread<R>(
        &mut self,
        world: &mut Shared,
        step: impl FnOnce(&mut Self, &mut Shared) -> R,
    ) -> R {
        if self.pinned.is_none() { step(self, world) } else { self.on_pinned_thread(world, step) }
    }

    #[cold]
    fn on_pinned_thread<R>(
        &mut self,
        world: &mut Shared,
        step: impl FnOnce(&mut Self, &mut Shared) -> R,
    ) -> R {
        self.check(world);
        let Some(thread) = self.named_thread(world) else { return step(self, world) };
        // SAFETY: this thread waits, and the step touches no value but those that the system
        // claims.
        let work = unsafe { AssertShared::new((step, self, world)) };
        thread
            .run(move || {
                let (step, state, world) = work.into_inner();
                // SAFETY: the steps return plain data.
                unsafe { AssertShared::new(step(state, world)) }
            })
            .into_inner()
    }

    #[inline]
    fn site(&self, parameter: u8) -> Site {
        Site { location: self.location, system: Some((self.info.name, parameter)) }
    }

    /// Files its claims, which stand until the ledger is reset.
    pub fn claim(&self, data: &WorldData) {
        for (parameter, wants) in self.wants(data) {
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
        for slot in self.slots.iter_mut().filter(|slot| slot.single.is_none()) {
            slot.need.catch_up(world, self.info.name, failures);
        }
        if let Some(SystemRows { ordering: Some(ordering), .. }) = &mut self.rows
            && let Some(selected) = SystemRows::selected(&self.slots)
        {
            ordering.spans = Span::intersect(&ordering.spans, selected, &world.data.storage);
        }
        if world.indexes.has_duplicates() {
            world.report_duplicates(|index| self.indexes().any(|used| used == index), failures);
        }
        true
    }

    /// It comes before the other parameters catch up, so that a skipped system misses no change.
    #[inline]
    fn has_its_singles(&mut self, world: &mut Shared, failures: &mut Vec<Failure>) -> bool {
        let before = failures.len();
        for slot in &mut self.slots {
            let Some(row) = slot.single else { continue };
            slot.need.catch_up(world, self.info.name, failures);
            let found = slot.need.view(&world.data).len();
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
            if let ParamState::Resource { component, optional: false, .. } = slot.need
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
    /// `body` is of this state's function. `prepare` has returned true, its claims stand, and no
    /// row has moved since. This is a thread on which it may run, and whatever else uses `world`
    /// meanwhile is a system that `Stages` allows beside it.
    #[inline(always)]
    pub unsafe fn call(
        &mut self,
        body: &mut dyn SystemBody,
        world: &Shared,
        hook: Option<&HookInput>,
    ) -> Verdict {
        #[cfg(feature = "tracing")]
        let _span = self.info.span();
        let rows = self.rows.as_ref().filter(|_| hook.is_none()).map(|rows| {
            let listed = match &rows.ordering {
                _ if !self.has_prologue => None,
                Some(ordering) => Some(&ordering.spans[..]),
                None => SystemRows::selected(&self.slots),
            };
            (rows.plan, listed)
        });
        // SAFETY: the caller's promise.
        unsafe {
            body.verdict(&mut Source {
                shared: Some(world),
                exclusive: None,
                slots: self.slots.iter(),
                piece: None,
                rows,
                hook,
            })
        }
    }

    #[inline(always)]
    pub fn finish(&mut self, world: &mut Shared) {
        if self.has_epilogue {
            self.slots.iter_mut().for_each(|slot| slot.need.finish(world));
        }
    }

    /// All three steps, alone. It gives a condition's answer, if that could run. An observer
    /// is given its input, which must be as [`HookInput`] says.
    #[inline(always)]
    pub fn run(
        &mut self,
        body: &mut dyn SystemBody,
        world: &mut Shared,
        hook: Option<&HookInput>,
        failures: &mut Vec<Failure>,
    ) -> Option<bool> {
        // Not `on_its_thread`, whose closure would keep the arguments in memory ("`trigger_on`").
        match self.pinned {
            None => self.run_here(body, world, hook, failures),
            Some(_) => self.run_pinned(body, world, hook, failures),
        }
    }

    #[cold]
    fn run_pinned(
        &mut self,
        body: &mut dyn SystemBody,
        world: &mut Shared,
        hook: Option<&HookInput>,
        failures: &mut Vec<Failure>,
    ) -> Option<bool> {
        self.on_pinned_thread(world, |state, world| state.run_here(body, world, hook, failures))
    }

    #[inline(always)]
    fn run_here(
        &mut self,
        body: &mut dyn SystemBody,
        world: &mut Shared,
        hook: Option<&HookInput>,
        failures: &mut Vec<Failure>,
    ) -> Option<bool> {
        if !self.prepare(world, failures) {
            return None;
        }
        // SAFETY: it was just prepared, it is on its thread, and it has the world to itself.
        let verdict = unsafe { self.call(body, world, hook) };
        world.data.ledger.reset();
        self.finish(world);
        self.info.record(verdict, failures)
    }

    /// Calls a hook for each of these rows, which its plan matches, whatever some calls do.
    pub fn call_hook(
        &mut self,
        body: &mut dyn SystemBody,
        world: &mut Shared,
        (rows, cause): (&[Span], Cause),
        failures: &mut Vec<Failure>,
    ) -> Panics {
        self.on_its_thread(world, |state, world| {
            let mut panics = Panics::default();
            if panics.catch(|| state.prepare(world, failures)) == Some(true) {
                let plan = NonNull::from(state.row_plan(&world.data).expect("a hook has rows"));
                for row in
                    rows.iter().flat_map(|span| (span.start..span.end).map(|row| span.row(row)))
                {
                    let input = HookInput { cause, row: Some((plan, row)), trigger: None };
                    // SAFETY: it is prepared and on its thread, and has the world to itself.
                    let verdict = panics.catch(|| unsafe { state.call(body, world, Some(&input)) });
                    verdict.map(|verdict| state.info.record(verdict, failures));
                }
                panics.catch(|| state.finish(world));
            }
            world.data.ledger.reset();
            panics
        })
    }

    /// The function's one parameter is the world.
    pub fn run_exclusive(body: &mut dyn SystemBody, world: &mut World) -> Verdict {
        let mut source = Source {
            shared: None,
            exclusive: Some(world),
            slots: [].iter(),
            piece: None,
            rows: None,
            hook: None,
        };
        // SAFETY: this source gives nothing but the world.
        unsafe { body.verdict(&mut source) }
    }
}
