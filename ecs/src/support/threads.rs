//! Running borrowed work on other threads. Every call returns only when the work is done.

#![allow(unsafe_code, reason = "borrows cross threads")]

#[cfg(feature = "parallel")]
mod pool;

use std::sync::Mutex;
use std::thread;
use std::time::Duration;

/// False on the web, where starting a thread panics, and so does reading the clock. Work is timed
/// only to decide whether to share it, so never where [`Threads::count`] is one.
pub(crate) const HAS_THREADS: bool = !cfg!(all(target_family = "wasm", target_os = "unknown"));

/// The stack of a thread that runs systems: as large as a main thread's, so that what works on one
/// thread works on several.
pub(super) fn stack_size() -> usize {
    /// What a main thread usually has, and what stands in for no limit.
    const RANGE: (usize, usize) = (8 << 20, 1 << 30);
    #[cfg(target_os = "linux")]
    let main = {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: it only writes to `limit`.
        unsafe { libc::getrlimit(libc::RLIMIT_STACK, &mut limit) };
        usize::try_from(limit.rlim_cur).unwrap_or(usize::MAX)
    };
    #[cfg(not(target_os = "linux"))]
    let main = 0_usize;
    let asked = std::env::var("RUST_MIN_STACK").ok().and_then(|bytes| bytes.parse().ok());
    main.clamp(RANGE.0, RANGE.1).max(asked.unwrap_or(0))
}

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

    /// Calls `lead` here while up to `helpers` other threads call `help`. They take their work from
    /// a common source, so that `lead` alone would do all of it.
    #[cfg(feature = "parallel")]
    pub fn share(self, helpers: usize, help: &(dyn Fn() + Sync), lead: &mut dyn FnMut()) {
        match helpers.min(self.count() - 1) {
            0 => lead(),
            helpers => pool::Pool::of(self.count()).share(helpers, help, lead),
        }
    }

    #[cfg(not(feature = "parallel"))]
    pub fn share(self, _helpers: usize, _help: &(dyn Fn() + Sync), lead: &mut dyn FnMut()) {
        lead();
    }

    /// Does each of `jobs` once: here if it comes with `true`, or else on whichever thread is free.
    pub fn for_each<T: Send>(self, jobs: impl Iterator<Item = (bool, T)>, work: impl Fn(T) + Sync) {
        if self.count() == 1 || matches!(jobs.size_hint(), (_, Some(..=1))) {
            // This allocates nothing.
            for (_, job) in jobs {
                work(job);
            }
            return;
        }
        let (mut bound, mut open) = (Vec::new(), Vec::new());
        for (here, job) in jobs {
            if here { &mut bound } else { &mut open }.push(job);
        }
        let helpers = open.len().saturating_sub(usize::from(bound.is_empty()));
        let (open, mut bound) = (Mutex::new(open.into_iter()), bound.into_iter());
        let next = || open.lock().ok()?.next();
        let drain = || {
            while let Some(job) = next() {
                work(job);
            }
        };
        self.share(helpers, &drain, &mut || {
            for job in &mut bound {
                work(job);
            }
            drain();
        });
    }
}
