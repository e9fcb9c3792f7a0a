//! Calling the systems of one stage side by side.

#![allow(unsafe_code, reason = "the world is shared between threads")]

use crate::param::Shared;
use crate::support::{AssertShared, NamedThread, Threads};
use crate::system::{SystemState, Verdict};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

/// One of the systems of a stage.
pub(crate) struct ParallelCall<'a> {
    pub position: usize,
    pub state: &'a mut SystemState,
    pub thread: Option<NamedThread>,
    /// With the time that it took.
    pub outcome: Option<(std::thread::Result<Verdict>, Duration)>,
}

impl ParallelCall<'_> {
    /// Calls prepared systems side by side, or with `alone` one after another. They are of one
    /// stage.
    pub fn call_all(jobs: &mut [Self], world: &mut Shared, alone: bool) {
        // The ledger has the last word: if the stage were wrong, this would panic.
        jobs.iter().for_each(|job| job.state.claim(&world.data));
        let threads = if alone { Threads::ONE } else { world.data.threads };
        // SAFETY: the systems' claims are all in the ledger, so no two reach one value, or one
        // column's dirty rows, and a `Rekey` has its index to itself. Planning keeps apart those that
        // share a channel, or the queue and the free ids. The journal's flags are atomic, and the rest is only
        // read.
        let shared = unsafe { AssertShared::new(&*world) };
        // A pool thread must not wait for a named one, which may itself be waiting for the pool.
        // SAFETY: each job goes to one thread, and one that is pinned stays here.
        let jobs = jobs
            .iter_mut()
            .map(|job| (job.state.pinned.is_some(), unsafe { AssertShared::new(job) }));
        let call = |job: AssertShared<&mut ParallelCall<'_>>| {
            let job = job.into_inner();
            // SAFETY: as above, and it is passed on only to its named thread.
            let state = unsafe { AssertShared::new(&mut *job.state) };
            // SAFETY: it is prepared and claimed, and on its thread.
            let call = || unsafe { state.into_inner().call(shared.get(), None) };
            let there = || if let Some(thread) = &job.thread { thread.run(call) } else { call() };
            let start = Instant::now();
            job.outcome = Some((catch_unwind(AssertUnwindSafe(there)), start.elapsed()));
        };
        threads.for_each(jobs, call);
        world.data.ledger.reset();
    }
}
