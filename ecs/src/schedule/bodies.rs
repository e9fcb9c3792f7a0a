//! The functions that a world runs, by the positions of their states.

use crate::system::SystemBody;
use std::sync::{Arc, Mutex, MutexGuard, TryLockError};

#[derive(Default)]
pub(crate) struct Bodies(pub(super) Vec<KeptBody>);

/// A function that takes the whole world can swap that away, and so must not be only the world's.
/// Its lock is held while it runs.
pub(crate) type ExclusiveBody = Arc<Mutex<Box<dyn SystemBody>>>;

#[derive(Default)]
pub(crate) enum KeptBody {
    #[default]
    None,
    Plain(Box<dyn SystemBody>),
    Exclusive(ExclusiveBody),
}

impl KeptBody {
    pub fn new(body: Box<dyn SystemBody>, is_exclusive: bool) -> Self {
        if is_exclusive { Self::Exclusive(Arc::new(body.into())) } else { Self::Plain(body) }
    }

    #[inline]
    pub fn get(&mut self) -> &mut dyn SystemBody {
        let Self::Plain(body) = self else { unreachable!("each call has its body") };
        &mut **body
    }

    pub fn is_running(&self) -> bool {
        matches!(self, Self::Exclusive(body) if try_lock(body).is_none())
    }
}

impl Bodies {
    #[inline]
    pub fn get(&mut self, state: usize) -> &mut dyn SystemBody {
        self.0[state].get()
    }

    pub fn exclusive(&self, state: usize) -> ExclusiveBody {
        let KeptBody::Exclusive(body) = &self.0[state] else { unreachable!("it takes the world") };
        body.clone()
    }

    pub fn replace(&mut self, state: usize, body: KeptBody) -> KeptBody {
        if self.0.len() <= state {
            self.0.resize_with(state + 1, KeptBody::default);
        }
        std::mem::replace(&mut self.0[state], body)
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
