//! What the pieces of a `parallel` system's rows leave behind, put back in row order.

use super::shared::Shared;
use super::source::Source;
use super::state::ParamState;
use crate::command::Queue;
use crate::support::{Panics, sort_seldom};
use std::any::Any;
use std::cell::RefCell;
use std::sync::Mutex;

/// The commands and events of some consecutive rows, on their way to the world's own lists.
#[derive(Default)]
pub(crate) struct PieceOutput {
    pub queue: RefCell<Queue>,
    /// By channel.
    outboxes: Vec<(usize, Box<dyn Any + Send>)>,
}

impl PieceOutput {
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
            world.events.channels[channel].take_in(outbox);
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
    #[cold]
    pub fn fail(&self, position: usize, error: String) {
        let mut first = self.first_error.lock().expect(UNPOISONED);
        if first.as_ref().is_none_or(|first| position < first.0) {
            *first = Some((position, error));
        }
    }

    /// Calls `rows` with a copy of the source that has lists of its own. It keeps those even if
    /// `rows` panics, so that their commands are discarded with the others.
    pub fn with_piece(
        &self,
        source: &Source<'_>,
        position: usize,
        rows: &mut dyn FnMut(&mut Source<'_>),
    ) {
        let (mut piece, mut panics) = (PieceOutput::default(), Panics::default());
        let (channels, slots) = (&source.world().events.channels, source.slots.clone());
        for slot in slots.clone() {
            if let &ParamState::EventWriter { channel } = slot {
                piece.outboxes.push((channel, channels[channel].new_outbox()));
            }
        }
        panics
            .catch(|| rows(&mut Source { exclusive: None, slots, piece: Some(&piece), ..*source }));
        self.pieces.lock().expect(UNPOISONED).push((position, piece));
        panics.resume();
    }

    pub fn deliver_after(&self, world: &Shared, all_rows: &dyn Fn()) {
        let mut panics = Panics::default();
        panics.catch(all_rows);
        let mut pieces = std::mem::take(&mut *self.pieces.lock().expect(UNPOISONED));
        sort_seldom(&mut pieces, |one, other| one.0.cmp(&other.0));
        pieces.into_iter().for_each(|(_, piece)| piece.deliver(world));
        panics.resume();
    }

    pub fn first_error(self) -> Option<String> {
        Some(self.first_error.into_inner().expect(UNPOISONED)?.1)
    }
}
