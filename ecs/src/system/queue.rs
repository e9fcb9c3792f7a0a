//! Commands of any type, packed one after another into one buffer.

#![allow(unsafe_code, reason = "type-erased commands")]

use crate::entity::Entities;
use crate::support::{Panics, reserve_large};
use crate::world::World;
use std::mem::MaybeUninit;

pub(crate) trait Command: Sized + Send + 'static {
    fn apply(self, world: &mut World);

    /// Instead of `apply`.
    fn discard(self, _entities: &mut Entities) {}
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

/// First in, first out. Its owner discards what is left before it is dropped.
#[derive(Default)]
pub(crate) struct Queue {
    bytes: Vec<MaybeUninit<u8>>,
    /// Where the next command to apply starts.
    next: usize,
    len: usize,
    /// The commands before this offset were issued before the current run.
    inherited: usize,
}

impl Queue {
    pub fn len(&self) -> usize {
        self.len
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

    /// Takes the record at `offset` off the count, and moves `offset` past it.
    #[inline]
    fn take_at(&mut self, offset: &mut usize) -> Option<(&'static Handlers, *const u8)> {
        let record =
            self.bytes.get(*offset..).filter(|rest| !rest.is_empty())?.as_ptr().cast::<u8>();
        // SAFETY: offsets are always those of records.
        let handlers = unsafe { record.cast::<&Handlers>().read_unaligned() };
        *offset += handlers.size;
        self.len -= 1;
        Some((handlers, record.wrapping_add(size_of::<&Handlers>())))
    }

    /// Applies the oldest command, if there is one.
    #[inline]
    pub fn apply_next(world: &mut World) -> bool {
        let queue = world.shared.queue.get_mut();
        let mut next = queue.next;
        let Some((handlers, command)) = queue.take_at(&mut next) else {
            queue.bytes.clear();
            (queue.next, queue.inherited) = (0, 0);
            return false;
        };
        queue.next = next;
        // SAFETY: the record is past `next`, so it is read only here.
        unsafe { (handlers.apply)(command, world) };
        true
    }

    pub fn start_run(&mut self) {
        self.inherited = self.bytes.len();
    }

    /// Discards the commands that were issued since `start_run`.
    pub fn discard_run(&mut self, entities: &mut Entities, panics: &mut Panics) {
        let start = self.inherited.max(self.next);
        let mut offset = start;
        while let Some((handlers, command)) = self.take_at(&mut offset) {
            // SAFETY: the record is cut off below, so it is read only here.
            panics.catch(|| unsafe { (handlers.discard)(command, entities) });
        }
        self.bytes.truncate(start);
    }

    pub fn discard_all(&mut self, entities: &mut Entities, panics: &mut Panics) {
        self.inherited = 0;
        self.discard_run(entities, panics);
    }
}
