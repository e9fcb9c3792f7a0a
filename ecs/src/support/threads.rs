//! Running borrowed work on other threads. Every call returns only when the work is done.

#![allow(unsafe_code, reason = "borrows cross threads")]

use smallvec::SmallVec;
use std::thread;
use std::time::Duration;

/// False on the web, where starting a thread panics, and so does reading the clock. Work is timed
/// only to decide whether to share it, so never where [`Threads::count`] is one.
pub(crate) const HAS_THREADS: bool = !cfg!(all(target_family = "wasm", target_os = "unknown"));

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
        if cfg!(feature = "parallel") && HAS_THREADS {
            self.0.unwrap_or_else(|| *MACHINE)
        } else {
            1
        }
    }

    /// Calls `own` here while up to `helpers` other threads call `help`. They take their work from
    /// a common source, so that `own` alone would do all of it.
    #[cfg(feature = "parallel")]
    pub fn share(self, helpers: usize, help: &(dyn Fn() + Sync), own: &mut dyn FnMut()) {
        use std::sync::{Mutex, PoisonError};
        // By the count that was asked for: rayon caps its own, at 255 on 32-bit targets.
        static POOLS: Mutex<Vec<(usize, &rayon::ThreadPool)>> = Mutex::new(Vec::new());

        let count = self.count();
        let helpers = helpers.min(count - 1);
        if helpers == 0 {
            return own();
        }
        let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
        let known = pools.iter().find_map(|&(asked, pool)| (asked == count).then_some(pool));
        let pool = known.unwrap_or_else(|| {
            let builder = rayon::ThreadPoolBuilder::new().num_threads(count);
            let pool = builder.thread_name(|number| format!("ecs-{number}")).build();
            let pool = &*Box::leak(Box::new(pool.expect("cannot start the world's threads")));
            pools.push((count, pool));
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
