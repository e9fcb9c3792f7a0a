//! Running borrowed work on other threads. Every call returns only when the work is done.

#![allow(unsafe_code, reason = "borrows cross threads")]

use smallvec::SmallVec;
use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Barrier, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// Lets a value cross threads on its maker's word.
pub(crate) struct AssertShared<T>(T);

// SAFETY: `new` is unsafe, and its caller vouches for both.
unsafe impl<T> Send for AssertShared<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for AssertShared<T> {}

impl<T> AssertShared<T> {
    /// # Safety
    /// What other threads do through the value is free of data races, and touches nothing that is
    /// bound to a different thread.
    pub unsafe fn new(value: T) -> Self {
        Self(value)
    }

    pub fn get(&self) -> &T {
        &self.0
    }

    pub fn into_inner(self) -> T {
        self.0
    }
}

/// How many threads a world may use: a number, or by default the machine's. Worlds with the same
/// number share one pool, which starts on first use.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Threads(pub Option<usize>);

impl Threads {
    pub const ONE: Self = Self(Some(1));
    /// Waking a thread costs about this much, so less work stays where it is.
    pub const WORTH_SHARING: Duration = Duration::from_micros(100);

    pub fn count(self) -> usize {
        static MACHINE: std::sync::LazyLock<usize> =
            std::sync::LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
        if cfg!(feature = "parallel") { self.0.unwrap_or_else(|| *MACHINE) } else { 1 }
    }

    /// Calls `own` here while up to `helpers` other threads call `help`. They take their work from
    /// a common source, so that `own` alone would do all of it.
    #[cfg(feature = "parallel")]
    pub fn share(self, helpers: usize, help: &(dyn Fn() + Sync), own: &mut dyn FnMut()) {
        use std::sync::{Mutex, PoisonError};
        static POOLS: Mutex<Vec<&rayon::ThreadPool>> = Mutex::new(Vec::new());

        let count = self.count();
        let helpers = helpers.min(count - 1);
        if helpers == 0 {
            return own();
        }
        let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
        let known = pools.iter().copied().find(|pool| pool.current_num_threads() == count);
        let pool = known.unwrap_or_else(|| {
            let builder = rayon::ThreadPoolBuilder::new().num_threads(count);
            let pool = builder.thread_name(|number| format!("ecs-{number}")).build();
            let pool = &*Box::leak(Box::new(pool.expect("cannot start the world's threads")));
            pools.push(pool);
            pool
        });
        drop(pools);
        pool.in_place_scope(|scope| {
            (0..helpers).for_each(|_| scope.spawn(|_| help()));
            own();
        });
    }

    #[cfg(not(feature = "parallel"))]
    pub fn share(self, _helpers: usize, _help: &(dyn Fn() + Sync), own: &mut dyn FnMut()) {
        own();
    }

    /// Does each of `jobs` once: here if it comes with `true`, or else on whichever thread is free.
    pub fn for_each<T: Send>(self, jobs: impl Iterator<Item = (bool, T)>, work: impl Fn(T) + Sync) {
        let mut own = SmallVec::<[T; 4]>::new();
        let mut open = SmallVec::<[T; 16]>::new();
        jobs.for_each(|(here, job)| if here { own.push(job) } else { open.push(job) });
        let helpers = open.len().saturating_sub(usize::from(own.is_empty()));
        let open = std::sync::Mutex::new(open.into_iter());
        let drain = || std::iter::from_fn(|| open.lock().ok()?.next()).for_each(&work);
        self.share(helpers, &drain, &mut || {
            own.drain(..).for_each(&work);
            drain();
        });
    }
}

type Work = Box<dyn FnOnce() + Send>;

/// With a barrier that the thread comes to once the work has returned.
type Job = (Work, Arc<Barrier>);

/// The threads that a world owns for its pinned components. Each starts on first use.
#[derive(Default)]
pub(crate) struct NamedThreads(RefCell<Vec<(NamedThread, JoinHandle<()>)>>);

/// The way to one named thread.
#[derive(Clone)]
pub(crate) struct NamedThread(mpsc::Sender<Job>);

impl NamedThreads {
    pub fn get(&self, name: &str) -> NamedThread {
        let mut threads = self.0.borrow_mut();
        if let Some((known, _)) = threads.iter().find(|(_, own)| own.thread().name() == Some(name))
        {
            return known.clone();
        }
        let (sender, jobs) = mpsc::channel::<Job>();
        let builder = thread::Builder::new().name(name.into());
        let handle = builder.spawn(|| {
            for (work, finished) in jobs {
                work();
                finished.wait();
            }
        });
        let handle = handle.unwrap_or_else(|error| panic!("cannot start thread `{name}`: {error}"));
        threads.push((NamedThread(sender.clone()), handle));
        NamedThread(sender)
    }
}

impl NamedThread {
    /// Runs `work` there and waits for it. A panic resumes here.
    pub fn run<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        let (mut outcome, finished) = (None, Arc::new(Barrier::new(2)));
        let job: Box<dyn FnOnce() + Send + '_> =
            Box::new(|| outcome = Some(catch_unwind(AssertUnwindSafe(work))));
        // SAFETY: only the lifetime changes. This call waits until the job has returned, unless the
        // channel gives it back. The thread takes every job that was sent, and none unwinds.
        let job = unsafe { std::mem::transmute::<Box<dyn FnOnce() + Send + '_>, Work>(job) };
        if self.0.send((job, finished.clone())).is_ok() {
            finished.wait();
        }
        outcome
            .expect("a named thread lives as long as its world")
            .unwrap_or_else(|payload| resume_unwind(payload))
    }
}

impl Drop for NamedThreads {
    fn drop(&mut self) {
        for (sender, handle) in self.0.take() {
            drop(sender);
            drop(handle.join());
        }
    }
}
