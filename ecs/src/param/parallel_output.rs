//! What the pieces of a `parallel` system's rows leave behind, put back in row order.

use super::shared::Shared;
use super::state::{ParamSlot, ParamState};
use crate::command::Queue;
use crate::support::Panics;
use smallvec::SmallVec;
use std::any::Any;
use std::cell::RefCell;
use std::sync::Mutex;

/// The commands and events of some consecutive rows, on their way to the world's own lists.
pub(crate) struct PieceOutput {
    pub queue: RefCell<Queue>,
    /// By channel.
    outboxes: SmallVec<[(usize, Box<dyn Any + Send>); 2]>,
}

impl PieceOutput {
    pub fn new(world: &Shared, slots: &[ParamSlot]) -> Self {
        let outbox = |slot: &ParamSlot| match slot.need {
            ParamState::EventWriter { channel } => {
                Some((channel, world.events.channel(channel).new_outbox()))
            }
            _ => None,
        };
        Self { queue: RefCell::default(), outboxes: slots.iter().filter_map(outbox).collect() }
    }

    /// Two writers of one type share the first.
    pub fn outbox<E: 'static>(&self, channel: usize) -> &RefCell<Vec<E>> {
        let outbox = self.outboxes.iter().find(|outbox| outbox.0 == channel);
        outbox
            .and_then(|outbox| outbox.1.downcast_ref())
            .expect("each writer has an outbox of its type")
    }

    /// The system has the world's queue if it issued commands, and the channels that it writes.
    fn deliver(self, world: &Shared) {
        let queue = self.queue.into_inner();
        if queue.len() > 0 {
            world.queue.borrow_mut().append(queue);
        }
        for (channel, outbox) in self.outboxes {
            world.events.channel(channel).take_in(outbox);
        }
    }
}

/// Each comes with the position of its first row.
#[derive(Default)]
pub(crate) struct ParallelOutput {
    first_error: Mutex<Option<(usize, String)>>,
    pieces: Mutex<Vec<(usize, PieceOutput)>>,
}

const UNPOISONED: &str = "no user code runs under the lock";

impl ParallelOutput {
    #[inline]
    pub fn note(&self, position: usize, error: Option<String>) {
        if let Some(error) = error {
            let mut first = self.first_error.lock().expect(UNPOISONED);
            *first = first.take().into_iter().chain([(position, error)]).min();
        }
    }

    /// Keeps the piece even if `rows` panics, so that its commands are discarded with the others.
    pub fn with_piece(
        &self,
        position: usize,
        piece: PieceOutput,
        rows: impl FnOnce(&PieceOutput) -> Option<String>,
    ) {
        let mut panics = Panics::default();
        self.note(position, panics.catch(|| rows(&piece)).flatten());
        self.pieces.lock().expect(UNPOISONED).push((position, piece));
        panics.resume();
    }

    pub fn deliver_after(&self, world: &Shared, all_rows: impl FnOnce()) {
        let mut panics = Panics::default();
        panics.catch(all_rows);
        let mut pieces = std::mem::take(&mut *self.pieces.lock().expect(UNPOISONED));
        pieces.sort_unstable_by_key(|piece| piece.0);
        pieces.into_iter().for_each(|(_, piece)| piece.deliver(world));
        panics.resume();
    }

    pub fn first_error(self) -> Option<String> {
        Some(self.first_error.into_inner().expect(UNPOISONED)?.1)
    }
}
