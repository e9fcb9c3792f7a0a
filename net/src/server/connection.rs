//! The server's side of one connection.

use super::cache::{Cache, Reading};
use super::flight::Flight;
use super::view::View;
use super::writer::{Heading, Writer};
use crate::wire::{Arrivals, Frame, Inbox, Kind, Outbox, Packet, Reader};
use crate::{ClientId, Joined, NetError, Protocol, limits};
use ecs::World;
use std::collections::VecDeque;

pub(super) struct Connection {
    id: ClientId,
    pub has_joined: bool,
    pub budget: usize,
    pub arrivals: Arrivals,
    pub view: View,
    inbox: Inbox,
    outbox: Outbox,
    flight: Flight,
    /// See [`Writer::new`].
    told: Vec<u64>,
    /// Each message that is yet to be sent, with how many of the view's queue must have been served first.
    /// That is known from the end of its tick on.
    waiting: VecDeque<(Vec<u8>, Option<u64>)>,
    waiting_bytes: usize,
    /// How much of the stream the client has said that it has.
    progress: u64,
    messages: Messages,
    /// Whether the client is to drop its replicas, with the next frame of state.
    is_afresh: bool,
    last_frame: u64,
    /// For how many ticks the client has sent nothing, and the server nothing reliable.
    silent: u64,
    quiet: u64,
}

/// Counts of the client's messages.
#[derive(Default)]
struct Messages {
    /// Those that have become events.
    delivered: u64,
    at_last_update: u64,
    /// Those that a frame of progress has told the client of.
    told: u64,
}

impl Connection {
    pub fn new(id: ClientId) -> Self {
        let (has_joined, arrivals, view, inbox, outbox, flight, told) = Default::default();
        let (waiting, waiting_bytes, progress, messages, last_frame, silent, quiet) =
            Default::default();
        Self {
            id,
            has_joined,
            budget: 32 << 10,
            arrivals,
            view,
            inbox,
            outbox,
            flight,
            told,
            waiting,
            waiting_bytes,
            progress,
            messages,
            is_afresh: true,
            last_frame,
            silent,
            quiet,
        }
    }

    pub fn receive(
        &mut self,
        protocol: &Protocol,
        now: u64,
        world: &mut World,
    ) -> Result<(), NetError> {
        let (arrivals, before) = (std::mem::take(&mut self.arrivals), self.messages.delivered);
        if !arrivals.is_empty() && self.has_joined {
            self.silent = 0;
        }
        let mut inbox = std::mem::take(&mut self.inbox);
        for (kind, mut payload) in arrivals.iter() {
            match kind {
                Kind::Stream => inbox.receive(payload, limits::CLIENT_MESSAGE, |kind, frame| {
                    self.take_frame(kind, frame, protocol, world)?;
                    let is_within =
                        self.messages.delivered - before <= limits::CLIENT_MESSAGES as u64;
                    is_within.then_some(()).ok_or(NetError::TooFast {
                        what: "messages",
                        most: limits::CLIENT_MESSAGES,
                    })
                })?,
                Kind::Receipts => {
                    while !payload.is_empty() {
                        self.flight.confirm(
                            (payload.number()?, payload.number()?),
                            now,
                            &mut self.view,
                        );
                    }
                }
                Kind::Goodbye => return Err(Packet::cause(payload)),
                Kind::Values => return Err(NetError::BadPacket("it is a server's")),
            }
        }
        self.inbox = inbox;
        arrivals.fault.map_or(Ok(()), Err)
    }

    fn take_frame(
        &mut self,
        kind: Frame,
        mut frame: Reader<'_>,
        protocol: &Protocol,
        world: &mut World,
    ) -> Result<(), NetError> {
        match (kind, self.has_joined) {
            (Frame::Greeting, false) => {
                protocol.check(frame)?;
                (self.has_joined, self.silent) = (true, 0);
                self.outbox.number(Frame::Greeting, self.id.0);
                world.send(Joined(self.id));
            }
            (Frame::Message, true) => {
                protocol.to_server.deliver(frame, self.id, world)?;
                self.messages.delivered += 1;
            }
            (Frame::Progress, true) => {
                self.progress = frame.number()?;
                if self.progress > self.outbox.sent {
                    return Err(NetError::BadPacket("it confirms more than was sent"));
                }
                frame.end()?;
            }
            _ => return Err(NetError::BadPacket("it is out of turn")),
        }
        Ok(())
    }

    pub fn queue_message(&mut self, frame: Vec<u8>) -> Result<(), NetError> {
        /// What a message takes beside its frame.
        const KEEPING: usize = 64;
        self.waiting_bytes += frame.len();
        self.waiting.push_back((frame, None));
        if self.waiting_bytes - self.waiting[0].0.len() + KEEPING * self.waiting.len()
            > limits::WAITING_BYTES
        {
            return Err(NetError::TooSlow {
                what: "bytes of messages",
                most: limits::WAITING_BYTES,
            });
        }
        Ok(())
    }

    /// The world's ids may mean other entities now.
    pub fn start_afresh(&mut self, cache: &mut Cache) {
        self.view.clear(cache);
        (self.flight, self.is_afresh) = (Flight::default(), true);
        self.waiting.iter_mut().for_each(|message| message.1 = None);
    }

    pub fn update_view(&mut self, reading: &mut Reading<'_>) {
        if !self.has_joined {
            (self.view.shown, self.view.shows_all) = Default::default();
            return;
        }
        let confirms =
            std::mem::replace(&mut self.messages.at_last_update, self.messages.delivered)
                != self.messages.delivered;
        self.flight.resend_overdue(reading.cache.now, &mut self.view);
        self.view.update(self.id, confirms, reading);
        let new = self.waiting.iter_mut().rev().take_while(|message| message.1.is_none());
        new.for_each(|message| message.1 = Some(self.view.all_arrived_after));
    }

    pub fn send(
        &mut self,
        cache: &mut Cache,
        silence: u64,
        emit: &mut dyn FnMut(Packet),
    ) -> Result<(), NetError> {
        /// A client keeps its messages until it hears that they have arrived.
        const MOST_UNTOLD: u64 = 256;
        self.silent += 1;
        if self.silent > silence {
            return Err(NetError::Silent(silence));
        }
        if !self.has_joined {
            return Ok(());
        }
        // What the stream is behind with comes first: the rest of an entity, or of a message.
        let (before, budget) = (self.outbox.sent, self.budget.min(self.window()));
        let left = self.outbox.cut(budget, &mut *emit);
        if self.outbox.len() == 0 {
            self.send_state(cache, left, emit)?;
        }
        if self.outbox.len() == 0 {
            let window = self.window();
            self.release_messages(self.view.served, window);
            if self.quiet >= limits::KEEP_ALIVE
                || self.messages.delivered - self.messages.told > MOST_UNTOLD
            {
                self.outbox.number(Frame::Progress, self.messages.delivered);
                self.messages.told = self.messages.delivered;
            }
            self.outbox.cut(window, emit);
        }
        self.quiet = if self.outbox.sent == before { self.quiet + 1 } else { 0 };
        Ok(())
    }

    /// How many more bytes of the stream may be on their way. Without a limit, the transport would have to keep
    /// ever more of it for a client that is slow.
    fn window(&self) -> usize {
        let under_way = usize::try_from(self.outbox.sent - self.progress).unwrap_or(usize::MAX);
        self.budget.saturating_mul(4).max(1 << 20).saturating_sub(under_way)
    }

    fn send_state(
        &mut self,
        cache: &mut Cache,
        left: usize,
        emit: &mut dyn FnMut(Packet),
    ) -> Result<(), NetError> {
        let heading = Heading {
            tick: cache.now,
            messages: self.messages.delivered,
            last_frame: self.last_frame,
        };
        self.told.resize(cache.shapes.len(), u64::MAX);
        let mut unreliable = 0;
        let mut counting = |packet: Packet| {
            unreliable += packet.bytes().len();
            emit(packet);
        };
        let mut writer = Writer::new(
            heading,
            (self.budget, left),
            &mut self.told,
            &mut self.flight,
            &mut counting,
        );
        self.view.write(self.id, cache, &mut writer);
        if writer.finish(std::mem::take(&mut self.is_afresh), &mut self.outbox)? {
            self.last_frame = cache.now;
            self.outbox.cut(left - unreliable, emit);
        }
        Ok(())
    }

    /// Puts the messages in the stream that wait for no more than so many of the view's queue, until it has so
    /// many `bytes`.
    fn release_messages(&mut self, served: u64, bytes: usize) {
        let is_due = |message: &mut (_, Option<u64>)| message.1.unwrap_or(u64::MAX) <= served;
        while self.outbox.len() < bytes
            && let Some((frame, _)) = self.waiting.pop_front_if(is_due)
        {
            self.waiting_bytes -= frame.len();
            self.outbox.frame(Frame::Message, &[&frame]);
        }
    }

    /// Before a goodbye.
    pub fn flush(&mut self, emit: impl FnMut(Packet)) {
        if self.has_joined {
            self.release_messages(u64::MAX, usize::MAX);
            self.outbox.cut(usize::MAX, emit);
        }
    }
}
