//! What a world keeps of one system, and the three steps of calling it: prepare, call, finish.
//!
//! Only the call may overlap with other systems. Claims, index upkeep and change filters all happen
//! in the other two, one system at a time, which is why none of them needs a lock.

#![allow(unsafe_code, reason = "files a system's claims, and then calls it on their strength")]

use super::slot::{Need, Rows, Slot};
use super::step::{Body, Info, Verdict};
use super::{Cause, Failure, Needs, Source};
use crate::borrow::{Site, Wants};
use crate::component::{ComponentIdx, WORLD_THREAD};
use crate::entity::Entity;
use crate::query::{Plan, PlanRef, Span, WorldData};
use crate::rules::{Mode, Role};
use crate::storage::Subscription;
use crate::support::{AssertShared, NamedThread, Panics, unique_serial};
use crate::world::{Shared, World};
use std::panic::Location;
use std::sync::Arc;
use std::time::Duration;

/// It belongs to the world that made it, which keeps it and is the only one to pass it a `Shared`.
pub(super) struct State {
    pub info: &'static Info,
    location: &'static Location<'static>,
    /// Why it cannot run. It then has no needs.
    pub refusal: Option<String>,
    pub slots: Vec<Slot>,
    pub rows: Option<Rows>,
    /// A pinned component that it reaches, and the thread of all such.
    pub pinned: Option<(Arc<str>, Arc<str>)>,
    /// Tells it from every other state, in any world.
    pub serial: u64,
    pub subscription: Subscription,
    /// Whether it is of a transient schedule or hook, and so is never rewound.
    pub is_transient: bool,
    /// Whether a restore has gone back to before `run` first met it.
    pub is_suspended: bool,
    /// How long its last call took, if calls are timed.
    pub last_time: Option<Duration>,
    /// Whether `prepare` has anything to do but claim.
    has_prologue: bool,
    /// Whether `finish` has anything to do.
    has_epilogue: bool,
}

impl State {
    pub fn new(
        world: &mut Shared,
        info: &'static Info,
        role: Role,
        subscription: Subscription,
        location: &'static Location<'static>,
    ) -> Self {
        let name = disqualified::ShortName((info.name)()).to_string();
        let name = if name.contains('{') { (info.name)() } else { &name };
        let refusal = role.check(name, info.access).err();
        let always_rows = role.is_hook();
        let mut needs = Needs {
            world,
            slots: Vec::new(),
            rows: None,
            ordering: None,
            parameter: 0,
            always_rows,
            subscription,
        };
        if refusal.is_none() {
            (info.declare)(&mut needs);
        }
        let Needs { world, slots, rows, .. } = needs;
        let is_plain = |slot: &Slot| {
            matches!(
                slot.need,
                Need::Query { selection: None, .. } | Need::Local(_) | Need::Commands
            )
        };
        let has_prologue =
            !slots.iter().all(is_plain) || rows.iter().any(|rows| rows.ordering.is_some());
        let has_epilogue = slots.iter().any(|slot| {
            matches!(
                slot.need,
                Need::Query { selection: Some(_), .. }
                    | Need::Reader { .. }
                    | Need::EventWriter { .. }
            )
        });
        let mut state = Self {
            info,
            location,
            refusal,
            slots,
            rows,
            pinned: None,
            last_time: None,
            serial: unique_serial(),
            subscription,
            is_transient: false,
            is_suspended: false,
            has_prologue,
            has_epilogue,
        };
        let of_plans = state.plans(&world.data).flat_map(|plan| plan.pinned.clone());
        let infos =
            state.resources().map(|(resource, _)| world.data.storage.components.info(resource));
        let pinned: Vec<_> = of_plans
            .chain(infos.filter_map(|info| Some((info.name.clone(), info.thread.clone()?))))
            .collect();
        assert!(pinned.iter().all(|other| other.1 == pinned[0].1), "`{name}` needs two threads");
        state.pinned = pinned.into_iter().next();
        state
    }

    pub fn name(&self) -> &'static str {
        (self.info.name)()
    }

    /// Whether any of its parameters depends on earlier runs.
    pub fn has_memory(&self) -> bool {
        self.has_prologue || self.slots.iter().any(|slot| matches!(slot.need, Need::Local(_)))
    }

    /// Every plan that it claims at some point.
    pub fn plans<'a>(&'a self, data: &'a WorldData) -> impl Iterator<Item = &'a Plan> {
        let own = self.rows.iter().map(|rows| rows.ordering.as_ref().map(|own| own.keys));
        let parameters = self.slots.iter().map(|slot| match slot.need {
            Need::Query { plan, .. } | Need::Lookup { plan, .. } => Some(plan),
            _ => None,
        });
        // SAFETY: the plans are this world's, and `data` stays borrowed.
        own.chain(parameters).flatten().map(|plan| unsafe { plan.get(data) })
    }

    #[inline]
    pub fn row_plan<'a>(&self, data: &'a WorldData) -> Option<&'a Plan> {
        // SAFETY: the plan is this world's, and `data` stays borrowed.
        self.rows.as_ref().map(|rows| unsafe { rows.plan.get(data) })
    }

    pub fn resources(&self) -> impl Iterator<Item = (ComponentIdx, Mode)> {
        self.slots.iter().filter_map(|slot| match slot.need {
            Need::Resource { component, mode, .. } => Some((component, mode)),
            _ => None,
        })
    }

    pub fn indexes(&self) -> impl Iterator<Item = usize> {
        let looked_up = self.slots.iter().filter_map(|slot| match slot.need {
            Need::Lookup { index, .. } => Some(index),
            _ => None,
        });
        looked_up
            .chain(self.rows.iter().flat_map(|rows| &rows.ordering).map(|ordering| ordering.index))
    }

    pub fn needs_home(&self) -> bool {
        self.pinned.as_ref().is_some_and(|pinned| &*pinned.1 == WORLD_THREAD)
    }

    /// Panics if it is refused, or needs the world's home thread and this is another.
    #[track_caller]
    pub fn check(&self, world: &Shared) {
        if let Some(refusal) = &self.refusal {
            std::panic::panic_any(refusal.clone());
        }
        if let Some((name, thread)) = self.pinned.as_ref().filter(|_| self.needs_home()) {
            world.data.storage.home.check_borrow(name, thread);
        }
    }

    #[inline]
    pub fn named_thread(&self, world: &Shared) -> Option<NamedThread> {
        let (_, thread) = self.pinned.as_ref().filter(|_| !self.needs_home())?;
        Some(world.named_threads.get(thread))
    }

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
    #[inline(always)]
    pub fn claim(&self, data: &WorldData) {
        let file = |parameter, wants| {
            std::mem::forget(data.ledger.file(&data.storage, wants, self.site(parameter)))
        };
        // SAFETY: the plan is this world's, and `data` stays borrowed.
        let file_plan =
            |parameter, plan: PlanRef| file(parameter, unsafe { plan.get(data) }.wants());
        for slot in &self.slots {
            match slot.need {
                Need::Query { plan, .. } | Need::Lookup { plan, .. } => {
                    file_plan(slot.parameter, plan)
                }
                Need::Resource { component, mode, .. } => {
                    file(slot.parameter, Wants::one(component, mode, Entity::RESOURCES));
                }
                _ => {}
            }
        }
    }

    /// Claims, and brings up to date all that its parameters will show. `false` if it cannot run.
    /// The ledger is empty beforehand.
    #[inline(always)]
    pub fn prepare(&mut self, world: &mut Shared, failures: &mut Vec<Failure>) -> bool {
        if self.has_prologue {
            return self.prologue(world, failures);
        }
        self.claim(&world.data);
        true
    }

    #[inline(never)]
    fn prologue(&mut self, world: &mut Shared, failures: &mut Vec<Failure>) -> bool {
        if !self.has_its_resources(&world.data, failures) {
            return false;
        }
        let site = self.site(0);
        if let Some(Rows { plan, ordering: Some(ordering) }) = &mut self.rows {
            ordering.list(world, *plan, site);
        }
        self.claim(&world.data);
        for slot in &mut self.slots {
            slot.need.catch_up(world, self.info.name, failures);
        }
        if let Some(Rows { ordering: Some(ordering), .. }) = &mut self.rows
            && let Some(selected) = Rows::selected(&self.slots)
        {
            ordering.spans = Span::intersect(&ordering.spans, selected, &world.data.storage);
        }
        if world.indexes.has_duplicates() {
            world.report_duplicates(|index| self.indexes().any(|own| own == index), failures);
        }
        true
    }

    #[inline]
    fn has_its_resources(&self, data: &WorldData, failures: &mut Vec<Failure>) -> bool {
        let before = failures.len();
        for slot in &self.slots {
            if let Need::Resource { component, optional: false, .. } = slot.need
                && data.storage.resource(component).is_none()
            {
                let resource = data.storage.components.info(component).name.to_string();
                failures.push(Failure::MissingResource { system: self.name(), resource });
            }
        }
        failures.len() == before
    }

    /// A finalizer is given its one row, and the cause.
    ///
    /// # Safety
    /// `body` is of this state's function. `prepare` has returned true, its claims stand, and no
    /// row has moved since. This is a thread on which it may run, and whatever else uses `world`
    /// meanwhile is a system that `Stages` allows beside it.
    #[inline(always)]
    pub unsafe fn call(
        &mut self,
        body: &mut dyn Body,
        world: &Shared,
        leaving: Option<(&Span, Cause)>,
    ) -> Verdict {
        #[cfg(feature = "tracing")]
        let _span = self.info.span();
        let rows = self.rows.as_ref().map(|rows| {
            let listed = match (leaving, &rows.ordering) {
                (Some((span, _)), _) => Some(std::slice::from_ref(span)),
                _ if !self.has_prologue => None,
                (_, Some(ordering)) => Some(&ordering.spans[..]),
                (_, None) => Rows::selected(&self.slots),
            };
            (rows.plan, listed)
        });
        let cause = leaving.map(|(_, cause)| cause);
        // SAFETY: the caller's promise.
        unsafe {
            body.call(&mut Source {
                shared: Some(world),
                exclusive: None,
                slots: self.slots.iter(),
                piece: None,
                rows,
                cause,
            })
        }
    }

    #[inline(always)]
    pub fn finish(&mut self, world: &mut Shared) {
        if self.has_epilogue {
            self.slots.iter_mut().for_each(|slot| slot.need.finish(world));
        }
    }

    /// Ends its subscriptions and drops all that it keeps. It is never called again.
    pub fn release(&mut self, world: &mut Shared, panics: &mut Panics) {
        self.rows = None;
        for slot in std::mem::take(&mut self.slots) {
            panics.catch(|| slot.need.release(world));
        }
    }

    /// Frees what its parameters keep only for speed.
    pub fn shrink_to_fit(&mut self) {
        let is_unpinned = self.pinned.is_none();
        for slot in &mut self.slots {
            if let Need::Query { selection: Some(selection), .. } = &mut slot.need {
                selection.shrink_to_fit(is_unpinned);
            }
        }
        if let Some(Rows { ordering: Some(ordering), .. }) = &mut self.rows {
            ordering.spans = Vec::new();
        }
    }

    /// All three steps, alone. It gives a condition's answer, and for a system, whether it
    /// succeeded.
    #[inline(always)]
    pub fn run(
        &mut self,
        body: &mut dyn Body,
        world: &mut Shared,
        failures: &mut Vec<Failure>,
    ) -> bool {
        self.on_its_thread(
            world,
            #[inline(always)]
            |state, world| {
                if !state.prepare(world, failures) {
                    return false;
                }
                // SAFETY: it was just prepared, it is on its thread, and it has the world to
                // itself.
                let verdict = unsafe { state.call(body, world, None) };
                world.data.ledger.reset();
                state.finish(world);
                state.info.record(verdict, failures)
            },
        )
    }

    /// Calls a hook for each of these rows, which its plan matches, whatever some calls do.
    pub fn call_hook(
        &mut self,
        body: &mut dyn Body,
        world: &mut Shared,
        (rows, cause): (&[Span], Cause),
        failures: &mut Vec<Failure>,
    ) -> Panics {
        self.on_its_thread(world, |state, world| {
            let mut panics = Panics::default();
            if panics.catch(|| state.prepare(world, failures)) == Some(true) {
                for row in
                    rows.iter().flat_map(|span| (span.start..span.end).map(|start| span.row(start)))
                {
                    // SAFETY: it is prepared and on its thread, and has the world to itself.
                    let verdict =
                        panics.catch(|| unsafe { state.call(body, world, Some((&row, cause))) });
                    verdict.map(|verdict| state.info.record(verdict, failures));
                }
                panics.catch(|| state.finish(world));
            }
            world.data.ledger.reset();
            panics
        })
    }

    /// The function's one parameter is the world.
    pub fn run_exclusive(body: &mut dyn Body, world: &mut World) -> Verdict {
        let mut source = Source {
            shared: None,
            exclusive: Some(world),
            slots: [].iter(),
            piece: None,
            rows: None,
            cause: None,
        };
        // SAFETY: this source gives nothing but the world.
        unsafe { body.call(&mut source) }
    }
}
