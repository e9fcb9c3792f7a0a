//! Takes the server's packets in, each in its turn.

use super::Client;
use super::replicas::{Moment, Replicas};
use crate::wire::{Arrivals, Frame, Inbox, Kind, Packet, Reader};
use crate::{ClientId, Joined, NetError, Protocol, limits};
use ecs::World;
use ecs::mirror::{MirrorError, Sink};

pub(super) struct Receiver {
    pub replicas: Replicas,
    /// The tick and the number of each packet of values that was taken in since the last `send`.
    pub receipts: Vec<[u64; 2]>,
    inbox: Inbox,
    id: Option<ClientId>,
    /// The ticks of the connection's first frame of state, and of the last.
    frames: Option<(u64, u64)>,
    /// The payloads of the packets of values that have overtaken a frame.
    early: Vec<Box<[u8]>>,
}

impl Receiver {
    pub fn new(protocol: &Protocol) -> Self {
        let (receipts, inbox, id, frames, early) = Default::default();
        Self { replicas: Replicas::new(protocol), receipts, inbox, id, frames, early }
    }

    /// How much of the server's stream has arrived.
    pub fn received(&self) -> u64 {
        self.inbox.received
    }

    pub fn receive(
        &mut self,
        protocol: &Protocol,
        arrivals: Arrivals,
        world: &mut World,
    ) -> Result<(), NetError> {
        let mut sink = Sink::new(world, &protocol.types, protocol.most_ids);
        if self.frames.is_some() && !sink.is_replica() {
            return Err(MirrorError::Cleared.into());
        }
        let outcome = self.take_packets(protocol, &arrivals, &mut sink);
        sink.skip();
        // Even after a fault, so that the game's guesses do not pile up.
        let outcome = outcome.and(self.replicas.undo_predictions(&mut sink));
        sink.link_waiting();
        outcome.and(arrivals.fault.map_or(Ok(()), Err))
    }

    fn take_packets(
        &mut self,
        protocol: &Protocol,
        arrivals: &Arrivals,
        sink: &mut Sink<'_>,
    ) -> Result<(), NetError> {
        let (mut inbox, before) = (std::mem::take(&mut self.inbox), self.frames);
        for (kind, payload) in arrivals.iter() {
            match kind {
                Kind::Stream => inbox.receive(payload, limits::SERVER_MESSAGE, |kind, frame| {
                    self.take_frame(kind, frame, protocol, sink)
                })?,
                Kind::Goodbye => return Err(Packet::cause(payload)),
                Kind::Receipts => return Err(NetError::BadPacket("it is a client's")),
                Kind::Values => {}
            }
        }
        self.inbox = inbox;
        if self.frames != before {
            std::mem::take(&mut self.early)
                .iter()
                .try_for_each(|early| self.take_values(Reader(early), sink))?;
        }
        let mut values = arrivals.iter().filter(|(kind, _)| *kind == Kind::Values);
        values.try_for_each(|(_, payload)| self.take_values(payload, sink))
    }

    fn take_frame(
        &mut self,
        kind: Frame,
        mut frame: Reader<'_>,
        protocol: &Protocol,
        sink: &mut Sink<'_>,
    ) -> Result<(), NetError> {
        match (kind, self.id) {
            (Frame::Greeting, None) => {
                let id = *self.id.insert(ClientId(frame.number()?));
                sink.world()
                    .resource_mut::<Client>()
                    .into_iter()
                    .for_each(|mut client| client.id = Some(id));
                sink.world().send(Joined(id));
                frame.end()
            }
            (Frame::Message, Some(id)) => protocol.to_clients.deliver(frame, id, sink.world()),
            (Frame::Progress, Some(_)) => {
                self.replicas.note_confirmed(frame.number()?);
                frame.end()
            }
            (Frame::State, Some(_)) => {
                let (heading, messages) = (frame.number()?, frame.number()?);
                let (tick, is_afresh) = (heading >> 1, heading & 1 == 1);
                if self.frames.map_or(!is_afresh, |(_, last)| tick <= last) {
                    return Err(NetError::BadPacket("its tick is out of turn"));
                }
                if is_afresh {
                    self.replicas.reset(sink)?;
                }
                self.frames = Some((self.frames.map_or(tick, |(first, _)| first), tick));
                self.replicas.take_state(frame, Moment { tick, messages }, sink)
            }
            _ => Err(NetError::BadPacket("it is out of turn")),
        }
    }

    fn take_values(
        &mut self,
        mut payload: Reader<'_>,
        sink: &mut Sink<'_>,
    ) -> Result<(), NetError> {
        /// Any more count as lost, which is always safe.
        const MOST_EARLY: usize = 1024;
        const MOST_RECEIPTS: usize = limits::SERVER_PACKETS;
        let (whole, tick, since_frame) = (payload.0, payload.number()?, payload.number()?);
        match self.frames {
            // It is of an earlier connection.
            Some((first, _)) if tick < first => {}
            Some((_, last)) if tick.saturating_sub(since_frame) <= last => {
                let (number, messages) = (payload.number()?, payload.number()?);
                self.replicas.take_values(payload, Moment { tick, messages }, sink)?;
                self.receipts
                    .extend((self.receipts.len() < MOST_RECEIPTS).then_some([tick, number]));
            }
            _ => self.early.extend((self.early.len() < MOST_EARLY).then(|| whole.into())),
        }
        Ok(())
    }
}
