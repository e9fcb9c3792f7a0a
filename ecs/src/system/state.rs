//! What a world keeps of one system.

#![allow(unsafe_code, reason = "lends the plans that the world keeps")]

use super::erased::SystemInfo;
use crate::borrow::Wants;
use crate::component::{ComponentIdx, WORLD_THREAD};
use crate::entity::Entity;
use crate::param::{Needs, ParamSlot, ParamState, Shared, SystemRows};
use crate::query::{Plan, WorldData};
use crate::rules::{Mode, Role};
use crate::storage::Subscription;
use crate::support::{NamedThread, Panics, unique_serial};
use std::panic::Location;
use std::sync::Arc;
use std::time::Duration;

/// It belongs to the world that made it, which keeps it and is the only one to pass it a `Shared`.
pub(crate) struct SystemState {
    pub info: &'static SystemInfo,
    pub location: &'static Location<'static>,
    /// Why it cannot run. It then has no needs.
    pub refusal: Option<String>,
    pub slots: Vec<ParamSlot>,
    pub rows: Option<SystemRows>,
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
            is_row_system: info.has_row && !role.is_hook(),
            observed: None,
            subscription,
        };
        if refusal.is_none() {
            (info.declare)(&mut needs);
        }
        let Needs { world, slots, rows, observed, .. } = needs;
        let is_plain = |slot: &ParamSlot| {
            slot.single.is_none()
                && matches!(
                    slot.need,
                    ParamState::Query { selection: None, .. }
                        | ParamState::Local(_)
                        | ParamState::Commands
                )
        };
        let has_prologue =
            !slots.iter().all(is_plain) || rows.iter().any(|rows| rows.ordering.is_some());
        let has_epilogue = slots.iter().any(|slot| {
            matches!(
                slot.need,
                ParamState::Query { selection: Some(_), .. }
                    | ParamState::Resource { mode: Mode::Write, .. }
                    | ParamState::Reader { .. }
                    | ParamState::EventWriter { .. }
            )
        });
        let mut state = Self {
            has_commands: slots.iter().any(|slot| matches!(slot.need, ParamState::Commands)),
            info,
            location,
            refusal,
            slots,
            rows,
            observed,
            pinned: None,
            last_time: None,
            serial: unique_serial(),
            subscription,
            is_transient: false,
            is_suspended: false,
            has_prologue,
            has_epilogue,
            may_conflict: true,
            claimed_at: 0,
        };
        state.may_conflict =
            world.data.ledger.may_conflict(state.wants(&world.data).map(|wanted| wanted.1));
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

    /// What each parameter claims, with its number. It brings their plans up to date.
    pub fn wants(&self, data: &WorldData) -> impl Iterator<Item = (u8, Wants)> {
        self.slots.iter().filter_map(|slot| {
            let wants = match slot.need {
                ParamState::Query { plan, .. } | ParamState::Lookup { plan, .. } => {
                    // SAFETY: the plan is this world's, and `data` stays borrowed.
                    unsafe { plan.get(data) }.wants()
                }
                ParamState::Resource { component, mode, .. } => {
                    Wants::one(component, mode, Entity::RESOURCES)
                }
                _ => return None,
            };
            Some((slot.parameter, wants))
        })
    }

    pub fn name(&self) -> &'static str {
        (self.info.name)()
    }

    /// Whether any of its parameters depends on earlier runs.
    pub fn has_memory(&self) -> bool {
        self.has_prologue || self.slots.iter().any(|slot| matches!(slot.need, ParamState::Local(_)))
    }

    /// Every plan that it claims at some point.
    pub fn plans<'a>(&'a self, data: &'a WorldData) -> impl Iterator<Item = &'a Plan> {
        let keys =
            self.rows.iter().map(|rows| rows.ordering.as_ref().map(|ordering| ordering.keys));
        let parameters = self.slots.iter().map(|slot| match slot.need {
            ParamState::Query { plan, .. } | ParamState::Lookup { plan, .. } => Some(plan),
            _ => None,
        });
        // SAFETY: the plans are this world's, and `data` stays borrowed.
        keys.chain(parameters).flatten().map(|plan| unsafe { plan.get(data) })
    }

    #[inline]
    pub fn row_plan<'a>(&self, data: &'a WorldData) -> Option<&'a Plan> {
        // SAFETY: the plan is this world's, and `data` stays borrowed.
        self.rows.as_ref().map(|rows| unsafe { rows.plan.get(data) })
    }

    pub fn resources(&self) -> impl Iterator<Item = (ComponentIdx, Mode)> {
        self.slots.iter().filter_map(|slot| match slot.need {
            ParamState::Resource { component, mode, .. } => Some((component, mode)),
            _ => None,
        })
    }

    /// The resource `Tick`, if it has `due`.
    #[inline]
    pub fn clock(&self) -> Option<ComponentIdx> {
        self.rows.as_ref()?.ordering.as_ref()?.clock
    }

    pub fn indexes(&self) -> impl Iterator<Item = usize> {
        let looked_up = self.slots.iter().filter_map(|slot| match slot.need {
            ParamState::Lookup { index, .. } => Some(index),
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
            if let ParamState::Query { selection: Some(selection), .. } = &mut slot.need {
                selection.shrink_to_fit(is_unpinned);
            }
        }
        if let Some(SystemRows { ordering: Some(ordering), .. }) = &mut self.rows {
            ordering.spans = Vec::new();
        }
    }
}
