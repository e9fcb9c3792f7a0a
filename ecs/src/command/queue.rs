//! Commands of any type, packed one after another into one buffer.

#![allow(unsafe_code, reason = "type-erased commands")]

use crate::entity::Entities;
use crate::support::{Panics, reserve_large};
use crate::world::World;
use std::mem::MaybeUninit;

/// One that runs a user's code, other than hooks, first calls [`World::before_user_code`].
pub(crate) trait Command: Sized + Send + 'static {
    fn apply(self, world: &mut World);

    /// Instead of `apply`.
    fn discard(self, _entities: &mut Entities) {}
}

impl<F: FnOnce(&mut World) + Send + 'static> Command for F {
    #[inline]
    fn apply(self, world: &mut World) {
        self(world);
    }
}

/// Stands before each command. Both functions move the command out of the buffer before anything
/// else.
struct Handlers {
    size: usize,
    apply: unsafe fn(*const u8, &mut World),
    discard: unsafe fn(*const u8, &mut Entities),
}

#[repr(C, packed)]
struct Record<C>(&'static Handlers, C);

/// A stack of lists, of which the top one takes and gives commands, first in, first out. Systems'
/// commands are at depth 0, and each change puts its hooks' commands on top. Its owner discards
/// what is left before it is dropped.
#[derive(Default)]
pub(crate) struct Queue {
    bytes: Vec<MaybeUninit<u8>>,
    top: List,
    below: Vec<List>,
    len: usize,
    /// The depth past which the present chain of hooks counts as endless.
    pub deepest: usize,
    /// That of the run outside this one, whose commands go on waiting.
    outer: Option<Box<Self>>,
}

/// Its records end where the list above starts.
#[derive(Clone, Copy, Default)]
struct List {
    start: usize,
    /// Where the next command to apply starts.
    next: usize,
}

impl Queue {
    /// With those of the runs outside.
    pub fn len(&self) -> usize {
        self.len + self.outer.as_ref().map_or(0, |outer| outer.len())
    }

    /// Sets all the commands aside, for an inner run.
    pub fn suspend(&mut self) {
        self.outer = Some(Box::new(std::mem::take(self)));
    }

    /// Takes up what was last set aside, if anything was. It has no commands of its own left.
    pub fn resume(&mut self) -> bool {
        debug_assert_eq!(self.len, 0);
        self.outer.take().map(|outer| *self = *outer).is_some()
    }

    pub fn is_suspending(&self) -> bool {
        self.outer.is_some()
    }

    pub fn depth(&self) -> usize {
        self.below.len()
    }

    /// Puts an empty list on top, and gives its depth.
    pub fn open_list(&mut self) -> usize {
        let start = self.bytes.len();
        self.below.push(std::mem::replace(&mut self.top, List { start, next: start }));
        self.depth()
    }

    /// Takes the top list away if it has no more commands. The one at depth 0 starts anew.
    #[inline]
    pub fn close_if_empty(&mut self) -> bool {
        let is_empty = self.top.next >= self.bytes.len();
        if is_empty {
            self.bytes.truncate(self.top.start);
            self.top = self.below.pop().unwrap_or_default();
        }
        is_empty
    }

    pub fn shrink_to_fit(&mut self) {
        self.bytes.shrink_to_fit();
        self.below.shrink_to_fit();
    }

    #[inline]
    pub fn push<C: Command>(&mut self, command: C) {
        unsafe fn take<C>(command: *const u8) -> C {
            // SAFETY: the pointer is to the `C` that was pushed with these handlers, read once.
            unsafe { command.cast::<C>().read_unaligned() }
        }
        let handlers = const {
            &Handlers {
                size: size_of::<Record<C>>(),
                // SAFETY: see `take`.
                apply: |command, world| unsafe { take::<C>(command) }.apply(world),
                // SAFETY: see `take`.
                discard: |command, entities| unsafe { take::<C>(command) }.discard(entities),
            }
        };
        reserve_large(&mut self.bytes, handlers.size);
        let end = self.bytes.len();
        // SAFETY: the room was reserved, and a packed record needs no alignment.
        unsafe {
            self.bytes.as_mut_ptr().add(end).cast::<Record<C>>().write(Record(handlers, command));
            self.bytes.set_len(end + handlers.size);
        }
        self.len += 1;
    }

    /// Moves all the commands of a queue that has only been pushed to.
    pub fn append(&mut self, other: Self) {
        assert!(other.below.is_empty() && other.top.next == 0);
        reserve_large(&mut self.bytes, other.bytes.len());
        self.bytes.extend_from_slice(&other.bytes);
        self.len += other.len;
    }

    /// Takes the next record of the lists from `depth` up. It must be read before the next push.
    #[inline]
    fn take(&mut self, depth: usize) -> Option<(&'static Handlers, *const u8)> {
        loop {
            let above = self.depth().checked_sub(depth)?;
            if !self.close_if_empty() {
                break;
            }
            above.checked_sub(1)?;
        }
        let record = self.bytes[self.top.next..].as_ptr().cast::<u8>();
        // SAFETY: `next` is always the offset of a record.
        let handlers = unsafe { record.cast::<&Handlers>().read_unaligned() };
        self.top.next += handlers.size;
        self.len -= 1;
        Some((handlers, record.wrapping_add(size_of::<&Handlers>())))
    }

    /// Applies the next command of the lists from `depth` up, if there is one.
    #[inline]
    pub fn apply_next(world: &mut World, depth: usize) -> bool {
        let Some((handlers, command)) = world.shared.queue.get_mut().take(depth) else {
            world.before_user_code();
            return false;
        };
        // SAFETY: the record was just taken.
        unsafe { (handlers.apply)(command, world) };
        true
    }

    /// Discards every command, those of the runs outside too.
    pub fn discard_all(&mut self, entities: &mut Entities, panics: &mut Panics) {
        self.discard_from(0, entities, panics);
        if let Some(outer) = &mut self.outer {
            outer.discard_all(entities, panics);
        }
    }

    /// Discards the commands of the lists from `depth` up, and counts them.
    pub fn discard_from(
        &mut self,
        depth: usize,
        entities: &mut Entities,
        panics: &mut Panics,
    ) -> usize {
        let before = self.len;
        while let Some((handlers, command)) = self.take(depth) {
            // SAFETY: the record was just taken.
            panics.catch(|| unsafe { (handlers.discard)(command, entities) });
        }
        before - self.len
    }
}
