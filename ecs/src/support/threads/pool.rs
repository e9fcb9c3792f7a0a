//! Workers that worlds share. They help a run if they are free, and it never waits for one that is
//! not.

use crate::support::Panics;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

pub(super) struct Pool {
    /// The count that was asked for: rayon caps its own, at 255 on 32-bit targets.
    count: usize,
    workers: rayon::ThreadPool,
    /// How many requests no worker has come to yet.
    unanswered: AtomicUsize,
}

struct Request {
    /// A worker holds the lock while it helps. `None` once the caller has finished.
    help: RwLock<Option<&'static (dyn Fn() + Sync)>>,
    panics: Mutex<Panics>,
}

impl Pool {
    /// So that requests do not pile up while all the workers are busy.
    const MOST_UNANSWERED_PER_WORKER: usize = 64;

    /// It starts on first use.
    pub fn of(count: usize) -> &'static Self {
        static POOLS: Mutex<Vec<&Pool>> = Mutex::new(Vec::new());
        let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = pools.iter().find(|pool| pool.count == count) {
            return known;
        }
        let workers = rayon::ThreadPoolBuilder::new()
            .num_threads(count)
            .stack_size(super::stack_size())
            .thread_name(|number| format!("ecs-{number}"))
            .build()
            .expect("cannot start the world's threads");
        let pool = Box::leak(Box::new(Self { count, workers, unanswered: 0.into() }));
        pools.push(pool);
        pool
    }

    /// See [`Threads::share`](super::Threads::share).
    pub fn share(&'static self, helpers: usize, help: &(dyn Fn() + Sync), lead: &mut dyn FnMut()) {
        const UNPOISONED: &str = "panics are caught under the lock";
        if self.unanswered.load(Relaxed) > Self::MOST_UNANSWERED_PER_WORKER * self.count {
            return lead();
        }
        // SAFETY: only the lifetime changes. The reference is used only under the lock, and is taken
        // out of it below, before this call returns or unwinds.
        let help = unsafe { std::mem::transmute::<&(dyn Fn() + Sync), &(dyn Fn() + Sync)>(help) };
        let request = Arc::new(Request { help: Some(help).into(), panics: Mutex::default() });
        let mut panics = Panics::default();
        panics.catch(|| {
            self.unanswered.fetch_add(helpers, Relaxed);
            for request in std::iter::repeat_n(request.clone(), helpers) {
                self.workers.spawn(move || {
                    self.unanswered.fetch_sub(1, Relaxed);
                    if let Ok(Some(help)) = request.help.try_read().as_deref() {
                        let mut panics = Panics::default();
                        panics.catch(help);
                        request.panics.lock().expect(UNPOISONED).append(panics);
                    }
                });
            }
            lead();
        });
        *request.help.write().expect(UNPOISONED) = None;
        panics.append(std::mem::take(&mut request.panics.lock().expect(UNPOISONED)));
        panics.resume();
    }
}
