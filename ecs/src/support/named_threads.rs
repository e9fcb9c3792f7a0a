//! Running borrowed work on a thread that has a name, and waiting for it.

#![allow(unsafe_code, reason = "borrows cross threads")]

use super::threads::{HAS_THREADS, stack_size};
use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Barrier, mpsc};
use std::thread::{self, JoinHandle};

type Work = Box<dyn FnOnce() + Send>;

/// With a barrier that the thread comes to once the work has returned.
type Job = (Work, Arc<Barrier>);

/// The threads that a world owns for its pinned components. Each starts on first use.
#[derive(Default)]
pub(crate) struct NamedThreads(RefCell<Vec<(NamedThread, JoinHandle<()>)>>);

/// The way to one named thread. Without a channel, it is the platform's only thread.
#[derive(Clone)]
pub(crate) struct NamedThread(Option<mpsc::Sender<Job>>);

impl NamedThreads {
    pub fn get(&self, name: &str) -> NamedThread {
        if !HAS_THREADS {
            return NamedThread(None);
        }
        let mut threads = self.0.borrow_mut();
        if let Some((known, _)) =
            threads.iter().find(|(_, handle)| handle.thread().name() == Some(name))
        {
            return known.clone();
        }
        let (sender, jobs) = mpsc::channel::<Job>();
        let builder = thread::Builder::new().name(name.into()).stack_size(stack_size());
        let handle = builder.spawn(|| {
            for (work, finished) in jobs {
                work();
                finished.wait();
            }
        });
        let handle = handle.unwrap_or_else(|error| panic!("cannot start thread `{name}`: {error}"));
        threads.push((NamedThread(Some(sender.clone())), handle));
        NamedThread(Some(sender))
    }
}

impl NamedThread {
    /// Runs `work` there and waits for it. A panic resumes here.
    pub fn run<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        let Some(sender) = &self.0 else { return work() };
        let (mut outcome, finished) = (None, Arc::new(Barrier::new(2)));
        let job: Box<dyn FnOnce() + Send + '_> =
            Box::new(|| outcome = Some(catch_unwind(AssertUnwindSafe(work))));
        // SAFETY: only the lifetime changes. This call waits until the job has returned, unless the
        // channel gives it back. The thread takes every job that was sent, and none unwinds.
        let job = unsafe { std::mem::transmute::<Box<dyn FnOnce() + Send + '_>, Work>(job) };
        if sender.send((job, finished.clone())).is_ok() {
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
