//! Packs one tick's state for one client, within its budget.

use super::cache::Value;
use super::flight::Flight;
use super::shapes::Shapes;
use super::view::MemberIdx;
use crate::wire::{Frame, Indexes, Kind, Operation, Outbox, Packet, put, put_record, put_text};
use crate::{NetError, limits};
use ecs::Entity;

/// The channel that a record has taken.
pub(super) enum Way {
    Reliable,
    Unreliable,
}

/// What each packet and frame of state starts with.
#[derive(Clone, Copy)]
pub(super) struct Heading {
    pub tick: u64,
    /// How many of the client's messages the state reflects.
    pub messages: u64,
    /// The tick of the last frame of state, which the client must have before a packet of this tick.
    pub last_frame: u64,
}

pub(super) struct Writer<'a> {
    heading: Heading,
    budget: usize,
    left: usize,
    /// By number, the tick in which the client was told of each shape, or else `u64::MAX`.
    told: &'a mut Vec<u64>,
    flight: &'a mut Flight,
    emit: &'a mut dyn FnMut(Packet),
    /// The two parts of the frame.
    departures: (Vec<u8>, Indexes),
    records: (Vec<u8>, Indexes),
    /// The packet in hand, who is in it, and how many came before it.
    packet: (Vec<u8>, Indexes),
    members: Vec<MemberIdx>,
    packets: u64,
}

/// More than the bytes of a heading with its wrapping, and than those before a record's values.
const HEADING: usize = 48;
const NAMING: usize = 12;

impl<'a> Writer<'a> {
    /// Of the `budget`, so much is `left` in this tick.
    pub fn new(
        heading: Heading,
        (budget, left): (usize, usize),
        told: &'a mut Vec<u64>,
        flight: &'a mut Flight,
        emit: &'a mut dyn FnMut(Packet),
    ) -> Self {
        // What a frame needs is set aside, as is what the stream adds to it.
        let usable = |bytes: usize| {
            bytes.saturating_sub(HEADING + bytes / 1024).min(limits::SERVER_MESSAGE / 4)
        };
        let (departures, records, packet, members, packets) = Default::default();
        let (budget, left) = (usable(budget), usable(left));
        Self {
            heading,
            budget,
            left,
            told,
            flight,
            emit,
            departures,
            records,
            packet,
            members,
            packets,
        }
    }

    /// Whether there was room to say that an entity has left the view, or is dead.
    pub fn departure(&mut self, entity: Entity, is_dead: bool) -> bool {
        if self.left < NAMING {
            return false;
        }
        let (bytes, indexes) = &mut self.departures;
        let before = bytes.len();
        put(bytes, indexes.encode(entity.index()) << 1 | u64::from(is_dead));
        put(bytes, entity.generation().into());
        self.left -= bytes.len() - before;
        true
    }

    /// Adds some values to the packet in hand, if there are any and that takes them as it is. Nearly all
    /// take this way, which looks at each once.
    #[inline(always)]
    pub fn append<'v>(
        &mut self,
        (entity, member): (Entity, MemberIdx),
        values: impl Iterator<Item = &'v Value>,
    ) -> bool {
        let (bytes, indexes) = &mut self.packet;
        let (before, mut next) = (bytes.len(), *indexes);
        let most = (before + self.left).min(limits::UNRELIABLE_PACKET - Packet::WRAPPING);
        put(bytes, next.encode(entity.index()));
        let mut fits = before > 0;
        let values = values.map_while(|value| {
            fits &= value.bytes.len() <= most
                && value.shape.is_none_or(|shape| self.told[shape as usize] < self.heading.tick);
            fits.then_some(&value.bytes[..])
        });
        if put_record(bytes, values) && fits && bytes.len() <= most {
            (*indexes, self.left) = (next, self.left - (bytes.len() - before));
            self.members.push(member);
            return true;
        }
        bytes.truncate(before);
        false
    }

    /// Writes some of an entity's values, which are all of them if it `is_whole`. `None` if there is no room.
    #[inline(never)]
    pub fn record<'v>(
        &mut self,
        (entity, member): (Entity, MemberIdx),
        is_whole: bool,
        values: impl Iterator<Item = &'v Value> + Clone,
        shapes: &Shapes,
    ) -> Option<Way> {
        let (mut size, mut are_known) = (NAMING, true);
        for value in values.clone() {
            size += value.bytes.len();
            are_known &=
                value.shape.is_none_or(|shape| self.told[shape as usize] < self.heading.tick);
        }
        if is_whole || !are_known || size + HEADING > self.budget.min(limits::UNRELIABLE_PACKET) {
            return self.reliable_record(
                entity,
                is_whole,
                &values.collect::<smallvec::SmallVec<[_; 8]>>(),
                shapes,
            );
        }
        let needs_packet = self.members.is_empty()
            || self.packet.0.len() + size + Packet::WRAPPING > limits::UNRELIABLE_PACKET;
        if size + if needs_packet { HEADING } else { 0 } > self.left {
            return None;
        }
        if needs_packet {
            self.next_packet();
        }
        let (bytes, indexes) = &mut self.packet;
        let before = bytes.len();
        put(bytes, indexes.encode(entity.index()));
        put_record(bytes, values.map(|value| &value.bytes[..]));
        self.left -= bytes.len() - before;
        self.members.push(member);
        Some(Way::Unreliable)
    }

    #[inline(never)]
    fn reliable_record(
        &mut self,
        entity: Entity,
        is_whole: bool,
        values: &[&Value],
        shapes: &Shapes,
    ) -> Option<Way> {
        let untold = values
            .iter()
            .filter_map(|value| value.shape)
            .filter(|&shape| self.told[shape as usize] == u64::MAX);
        let untold = Vec::from_iter(untold);
        let texts = untold.iter().map(|&shape| shapes.get(shape).text.len() + NAMING);
        let size =
            NAMING + texts.chain(values.iter().map(|value| value.bytes.len())).sum::<usize>();
        // One that no tick has room for goes over several, once it is the first of one.
        if size > self.left && (size <= self.budget || self.left < self.budget) {
            return None;
        }
        let (bytes, indexes) = &mut self.records;
        let before = bytes.len();
        for number in untold {
            put(bytes, u64::from(number) << 2 | Operation::Define as u64);
            put(bytes, shapes.get(number).of as u64);
            put_text(bytes, shapes.get(number).text);
            self.told[number as usize] = self.heading.tick;
        }
        let operation = if is_whole { Operation::Replace } else { Operation::Update };
        put(bytes, indexes.encode(entity.index()) << 2 | operation as u64);
        if is_whole {
            put(bytes, entity.generation().into());
        }
        put_record(bytes, values.iter().map(|value| &value.bytes[..]));
        self.left = self.left.saturating_sub(bytes.len() - before);
        Some(Way::Reliable)
    }

    fn next_packet(&mut self) {
        let room = self.members.len().max(8);
        self.end_packet();
        let (Heading { tick, messages, last_frame }, mut bytes) =
            (self.heading, Kind::Values.open(limits::UNRELIABLE_PACKET));
        [tick, tick - last_frame, self.packets, messages]
            .into_iter()
            .for_each(|number| put(&mut bytes, number));
        self.left -= bytes.len() + Packet::WRAPPING - 1;
        (self.packet, self.members) = ((bytes, Indexes::default()), Vec::with_capacity(room));
    }

    fn end_packet(&mut self) {
        if !self.members.is_empty() {
            (self.emit)(Packet::seal(std::mem::take(&mut self.packet.0)));
            self.flight.add((self.heading.tick, self.packets), std::mem::take(&mut self.members));
            self.packets += 1;
        }
    }

    /// Writes the frame, if there is anything for one or the client is to `start_afresh`, and tells whether it
    /// did.
    pub fn finish(mut self, start_afresh: bool, outbox: &mut Outbox) -> Result<bool, NetError> {
        self.end_packet();
        let (departures, records) = (self.departures.0, self.records.0);
        if departures.is_empty() && records.is_empty() && !start_afresh {
            return Ok(false);
        }
        if records.len() + departures.len() + HEADING > limits::SERVER_MESSAGE {
            return Err(NetError::TooLarge { what: "an entity", most: limits::SERVER_MESSAGE });
        }
        let (Heading { tick, messages, .. }, mut heading) = (self.heading, Vec::new());
        let numbers = [tick << 1 | u64::from(start_afresh), messages, departures.len() as u64];
        numbers.into_iter().for_each(|number| put(&mut heading, number));
        outbox.frame(Frame::State, &[&heading, &departures, &records]);
        Ok(true)
    }
}
