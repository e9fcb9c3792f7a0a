//! One function without its type.

#![allow(unsafe_code, reason = "declares the call that rests on a state's claims")]

use crate::failure::Failure;
use crate::param::{Needs, Source};
use crate::rules::{Access, Role};
use std::any::TypeId;
use std::sync::{Arc, Mutex, MutexGuard, TryLockError};

/// What is known of a function from its type.
pub(crate) struct SystemInfo {
    pub id: TypeId,
    pub name: fn() -> &'static str,
    pub role: Role,
    /// A hook's option of that name.
    pub replaced: bool,
    /// Whether it has a row's parameter, or is an observer with a filter.
    pub has_row: bool,
    /// Whether it takes the whole world.
    pub exclusive: bool,
    pub access: &'static Access,
    pub declare: fn(&mut Needs<'_>),
}

/// A condition's answer (a system's is `true`), or an error's text.
pub(crate) type Verdict = Result<bool, String>;

impl SystemInfo {
    /// Without module paths.
    pub fn short_name(&self) -> String {
        let path = (self.name)();
        match path.strip_suffix("::{{closure}}") {
            Some(function) => format!("closure in {}", disqualified::ShortName(function)),
            None => disqualified::ShortName(path).to_string(),
        }
    }

    /// A closure is known by its whole path.
    pub fn name_in_refusals(&self) -> String {
        let short = disqualified::ShortName((self.name)()).to_string();
        if short.contains('{') { (self.name)().into() } else { short }
    }

    /// Covers one call.
    #[cfg(feature = "tracing")]
    pub fn span(&self) -> tracing::span::EnteredSpan {
        tracing::info_span!("system", name = (self.name)()).entered()
    }

    /// Gives a condition's answer.
    #[inline]
    pub fn record(&self, verdict: Verdict, failures: &mut Vec<Failure>) -> Option<bool> {
        verdict.map_err(|error| self.fail(error, failures)).ok()
    }

    #[cold]
    fn fail(&self, error: String, failures: &mut Vec<Failure>) {
        failures.push(Failure::System { name: (self.name)(), error });
    }
}

pub(crate) trait SystemBody: Send {
    /// Gives a condition's answer, and `true` for anything else.
    ///
    /// # Safety
    /// The source is of a state that this function's `SystemInfo` declared, with its claims standing.
    unsafe fn call(&mut self, source: &mut Source<'_>, first_error: &mut Option<String>) -> bool;
}

impl dyn SystemBody + '_ {
    /// # Safety
    /// As for [`SystemBody::call`].
    #[inline(always)]
    pub unsafe fn verdict(&mut self, source: &mut Source<'_>) -> Verdict {
        let mut error = None;
        // SAFETY: the caller's promise.
        let answer = unsafe { self.call(source, &mut error) };
        error.map_or(Ok(answer), Err)
    }
}

/// A function, as its state keeps it.
pub(crate) enum KeptBody {
    /// It was passed to a run that has ended, or was removed.
    None,
    Plain(Box<dyn SystemBody>),
    /// One that takes the whole world can swap that away, and so must not be only the world's. Its
    /// lock is held while it runs.
    Exclusive(Arc<Mutex<Box<dyn SystemBody>>>),
}

impl KeptBody {
    pub fn is_running(&self) -> bool {
        matches!(self, Self::Exclusive(body) if try_lock(body).is_none())
    }
}

/// `None` while it is running. A panic leaves it usable.
pub(crate) fn try_lock<T>(lock: &Mutex<T>) -> Option<MutexGuard<'_, T>> {
    match lock.try_lock() {
        Ok(value) => Some(value),
        Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
        Err(TryLockError::WouldBlock) => None,
    }
}

/// One function.
pub struct ErasedSystem {
    pub(crate) info: &'static SystemInfo,
    body: Box<dyn SystemBody>,
    /// Tells function pointers of one type apart. Zero for anything else.
    pub(crate) address: usize,
}

impl ErasedSystem {
    /// # Safety
    /// `info` and `body` are of one function, which is the first thing in `body`.
    pub(super) unsafe fn new(info: &'static SystemInfo, body: Box<dyn SystemBody>) -> Self {
        // No trait bound picks out function pointers, but no other type's name starts like theirs.
        let is_pointer = size_of_val(&*body) == size_of::<fn()>()
            && ["fn(", "for<"].iter().any(|start| (info.name)().starts_with(start));
        let function = std::ptr::from_ref(&*body).cast::<*const ()>();
        // SAFETY: it is a function pointer.
        let address = if is_pointer { unsafe { function.read() }.addr() } else { 0 };
        Self { info, body, address }
    }

    pub(crate) fn into_body(self) -> KeptBody {
        match self.info.exclusive {
            true => KeptBody::Exclusive(Arc::new(self.body.into())),
            false => KeptBody::Plain(self.body),
        }
    }
}

impl std::fmt::Debug for ErasedSystem {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.info.short_name())
    }
}
