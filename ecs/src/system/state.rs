//! What a world keeps of one system.

#![allow(unsafe_code, reason = "lends the plans that the world keeps")]

use super::erased::{KeptBody, SystemInfo};
use crate::borrow::Wants;
use crate::component::{ComponentIdx, WORLD_THREAD};
use crate::entity::Entity;
use crate::param::{Needs, ParamState, Shared, SystemRows};
use crate::query::{Plan, PlanRef, WorldData};
use crate::rules::Role;
use crate::storage::Subscription;
use crate::support::{NamedThread, Panics, unique_serial};
use std::panic::Location;
use std::sync::Arc;
use std::time::Duration;

/// It belongs to the world that made it, which keeps it and is the only one to pass it a `Shared`.
pub(crate) struct SystemState {
    pub info: &'static SystemInfo,
    /// Only ever a function that `info` describes.
    pub body: KeptBody,
    pub location: &'static Location<'static>,
    /// Why it cannot run. It then has no needs.
    pub refusal: Option<String>,
    pub slots: Vec<ParamState>,
    pub rows: Option<SystemRows>,
    /// What each parameter claims, with its number.
    pub wants: Vec<(u8, Wants)>,
    plans: Vec<PlanRef>,
    /// The positions of the indexes that it uses.
    pub indexes: Vec<usize>,
    /// The type of an observer's event.
    pub observed: Option<std::any::TypeId>,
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
    pub has_prologue: bool,
    /// Whether `finish` has anything to do.
    pub has_epilogue: bool,
    pub has_commands: bool,
    /// Whether two of its own parameters could conflict.
    pub may_conflict: bool,
    /// The storage's version when its claims were last filed.
    pub claimed_at: u64,
}

impl SystemState {
    pub fn new(
        world: &mut Shared,
        info: &'static SystemInfo,
        role: Role,
        subscription: Subscription,
        location: &'static Location<'static>,
    ) -> Self {
        let refusal = role.check(&info.name_in_refusals(), info.access).err();
        let mut needs = Needs {
            world,
            slots: Vec::new(),
            rows: None,
            ordering: None,
            parameter: 0,
            always_rows: role.is_hook(),
            is_row_system: info.has_row && !role.is_hook(),
            observed: None,
            subscription,
        };
        if refusal.is_none() {
            (info.declare)(&mut needs);
        }
        let Needs { world, slots, rows, observed, .. } = needs;
        let mut state = Self {
            info,
            body: KeptBody::None,
            location,
            refusal,
            slots: Vec::with_capacity(slots.len()),
            rows,
            wants: Vec::new(),
            plans: Vec::new(),
            indexes: Vec::new(),
            observed,
            pinned: None,
            serial: unique_serial(),
            subscription,
            is_transient: false,
            is_suspended: false,
            last_time: None,
            has_prologue: false,
            has_epilogue: false,
            has_commands: false,
            may_conflict: true,
            claimed_at: 0,
        };
        if let Some(SystemRows { ordering: Some(ordering), .. }) = &state.rows {
            state.has_prologue = true;
            state.indexes.push(ordering.index);
            state.add_plan(ordering.keys, &world.data);
        }
        for (parameter, slot) in slots {
            state.add_slot(parameter, slot, &world.data);
        }
        state.may_conflict = world.data.ledger.may_conflict(&state.wants);
        state
    }

    fn add_slot(&mut self, parameter: u8, slot: ParamState, data: &WorldData) {
        let (has_prologue, has_epilogue) = match slot {
            ParamState::Query { plan, ref selection, single } => {
                let wants = self.add_plan(plan, data);
                self.wants.push((parameter, wants));
                (selection.is_some() || single.is_some(), selection.is_some())
            }
            ParamState::Lookup { plan, index, .. } => {
                let wants = self.add_plan(plan, data);
                self.wants.push((parameter, wants));
                self.indexes.push(index);
                (true, false)
            }
            ParamState::Resource { component, mode, .. } => {
                self.wants.push((parameter, Wants::one(component, mode, Entity::RESOURCES)));
                let info = data.storage.components.info(component);
                info.thread.iter().for_each(|thread| self.pin(&info.name, thread));
                (true, mode.writes())
            }
            ParamState::Reader { .. } | ParamState::EventWriter { .. } => (true, true),
            ParamState::Local(_) | ParamState::Commands => (false, false),
        };
        self.has_prologue |= has_prologue;
        self.has_epilogue |= has_epilogue;
        self.has_commands |= matches!(slot, ParamState::Commands);
        self.slots.push(slot);
    }

    /// Gives what the plan claims.
    fn add_plan(&mut self, plan: PlanRef, data: &WorldData) -> Wants {
        self.plans.push(plan);
        // SAFETY: the plan is this world's, and `data` stays borrowed.
        let plan = unsafe { plan.get(data) };
        plan.pinned.iter().for_each(|(component, thread)| self.pin(component, thread));
        plan.wants()
    }

    fn pin(&mut self, component: &Arc<str>, thread: &Arc<str>) {
        let first = self.pinned.get_or_insert_with(|| (component.clone(), thread.clone()));
        assert!(first.1 == *thread, "`{}` needs two threads", self.info.name_in_refusals());
    }

    pub fn name(&self) -> &'static str {
        (self.info.name)()
    }

    /// Whether any of its parameters depends on earlier runs.
    pub fn has_memory(&self) -> bool {
        self.has_prologue || self.slots.iter().any(|slot| matches!(slot, ParamState::Local(_)))
    }

    /// Every plan that it claims at some point, brought up to date.
    pub fn plans<'a>(&'a self, data: &'a WorldData) -> impl Iterator<Item = &'a Plan> {
        // SAFETY: the plans are this world's, and `data` stays borrowed.
        self.plans.iter().map(|plan| unsafe { plan.get(data) })
    }

    /// The plan of a hook's rows.
    #[inline]
    pub fn hook_plan<'a>(&self, data: &'a WorldData) -> &'a Plan {
        // SAFETY: the plan is this world's, and `data` stays borrowed.
        unsafe { self.rows.as_ref().expect("a hook has rows").plan.get(data) }
    }

    /// The resource `Tick`, if it has `due`.
    #[inline]
    pub fn clock(&self) -> Option<ComponentIdx> {
        self.rows.as_ref()?.ordering.as_ref()?.clock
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

    /// Ends its subscriptions and drops all that it keeps. It is never called again.
    pub fn release(&mut self, world: &mut Shared, panics: &mut Panics) {
        panics.catch(|| drop(std::mem::replace(&mut self.body, KeptBody::None)));
        (self.rows, self.wants, self.plans, self.indexes) = Default::default();
        for slot in std::mem::take(&mut self.slots) {
            panics.catch(|| slot.release(world));
        }
    }

    /// Frees what its parameters keep only for speed.
    pub fn shrink_to_fit(&mut self) {
        let is_unpinned = self.pinned.is_none();
        for slot in &mut self.slots {
            if let ParamState::Query { selection: Some(selection), .. } = slot {
                selection.shrink_to_fit(is_unpinned);
            }
        }
        if let Some(SystemRows { ordering: Some(ordering), .. }) = &mut self.rows {
            ordering.spans = Vec::new();
        }
    }
}
