//! The part of a world that holders borrow, and the plans that it keeps for them.

#![allow(unsafe_code, reason = "holders borrow plans that the world extends between them")]

use super::Plan;
use super::request::Request;
use crate::borrow::{Hold, Ledger, Site, Wants};
use crate::storage::Storage;
use crate::support::{Memo, Threads, unique_serial};
use std::any::TypeId;
use std::cell::{RefCell, UnsafeCell};
use std::ptr::NonNull;
use std::rc::Rc;

/// The storage, and the ledger that guards its values.
pub(crate) struct WorldData {
    pub storage: Storage,
    pub ledger: Ledger,
    pub threads: Threads,
    /// Tells this world from every other.
    pub serial: u64,
    plans: RefCell<foldhash::HashMap<Request, Rc<UnsafeCell<Plan>>>>,
    plans_by_type: Memo<PlanRef>,
}

/// A plan that a world keeps.
#[derive(Clone, Copy)]
pub(crate) struct PlanRef(NonNull<UnsafeCell<Plan>>);

impl PlanRef {
    /// Pads a [`Memo`].
    pub const DANGLING: Self = Self(NonNull::dangling());

    /// # Safety
    /// The plan is `data`'s, and no row moves during `'a`. If it may be out of date, no other thread
    /// is using `data`.
    #[inline]
    pub unsafe fn get<'a>(self, data: &WorldData) -> &'a Plan {
        // SAFETY: the world keeps its plans. One goes out of date only through `&mut Storage`, so
        // no reference to it from before is left.
        unsafe {
            let plan = self.0.as_ref().get();
            if !(*plan).is_current(&data.storage) {
                (*plan).update(&data.storage, &data.ledger);
            }
            &*plan
        }
    }
}

impl WorldData {
    pub fn new() -> Self {
        Self {
            storage: Storage::new(),
            ledger: Ledger::new(),
            threads: Threads::default(),
            serial: unique_serial(),
            plans: RefCell::default(),
            plans_by_type: Memo::new(PlanRef::DANGLING),
        }
    }

    /// Files a plan's claims for a holder that the calling thread will use.
    #[inline]
    #[track_caller]
    pub fn claim(&self, plan: &Plan, wants: Wants) -> Hold<'_> {
        if !plan.pinned.is_empty() {
            self.check_threads(plan);
        }
        self.ledger.file(&self.storage, wants, Site::caller())
    }

    #[cold]
    #[track_caller]
    fn check_threads(&self, plan: &Plan) {
        for (name, thread) in &plan.pinned {
            self.storage.home.check_borrow(name, thread);
        }
    }

    /// The plan of the holder type `id`. `request` is called the first time.
    #[inline]
    pub fn plan_of(&self, id: TypeId, request: impl FnOnce() -> Request) -> &Plan {
        let plan = self.plans_by_type.get_or(id, || self.intern_plan(request()));
        // SAFETY: it is this world's, and `WorldData` is not `Sync`.
        unsafe { plan.get(self) }
    }

    #[track_caller]
    pub fn plan_for(&self, request: Request) -> &Plan {
        // SAFETY: it is this world's, and `WorldData` is not `Sync`.
        unsafe { self.intern_plan(request).get(self) }
    }

    pub fn shrink_to_fit(&mut self) {
        self.storage.shrink_to_fit();
        // SAFETY: `&mut self` shows that no plan is borrowed.
        self.plans.get_mut().values().for_each(|plan| unsafe { &mut *plan.get() }.shrink_to_fit());
    }

    /// Equal requests share a plan.
    #[track_caller]
    pub fn intern_plan(&self, request: Request) -> PlanRef {
        let known = self.plans.borrow().get(&request).cloned();
        let plan = known.unwrap_or_else(|| {
            let plan = Plan::new(request.clone(), &self.storage, &self.ledger);
            let plan = Rc::new(UnsafeCell::new(plan));
            self.plans.borrow_mut().insert(request, plan.clone());
            plan
        });
        PlanRef(NonNull::from(&*plan))
    }
}
