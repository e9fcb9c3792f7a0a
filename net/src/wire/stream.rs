//! The reliable stream: frames of any length, cut into packets.

use super::{Kind, Packet, Reader, put};
use crate::{NetError, limits};

/// The kinds of frame.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Frame {
    /// From a client, its protocol. From the server, the client's id.
    Greeting,
    Message,
    /// From a client, how much of the stream it has. From the server, how many messages it has.
    Progress,
    /// From the server: one tick's entities that came or went, and values that must arrive.
    State,
}

#[derive(Default)]
pub(crate) struct Outbox {
    bytes: Vec<u8>,
    /// How many of those are in packets.
    cut: usize,
    /// How many have been, in all.
    pub sent: u64,
    packets: u8,
}

impl Outbox {
    /// What a packet adds to its stretch of the stream.
    pub const WRAPPING: usize = Packet::WRAPPING + 1;

    pub fn frame(&mut self, kind: Frame, pieces: &[&[u8]]) {
        put(
            &mut self.bytes,
            pieces.iter().map(|piece| piece.len() as u64).sum::<u64>() << 2 | kind as u64,
        );
        pieces.iter().for_each(|piece| self.bytes.extend_from_slice(piece));
    }

    pub fn number(&mut self, kind: Frame, number: u64) {
        let mut bytes = Vec::new();
        put(&mut bytes, number);
        self.frame(kind, &[&bytes]);
    }

    /// How many bytes are in no packet yet.
    pub fn len(&self) -> usize {
        self.bytes.len() - self.cut
    }

    /// Makes packets of at most `allowance` bytes in all, and gives what is left of that.
    pub fn cut(&mut self, mut allowance: usize, mut emit: impl FnMut(Packet)) -> usize {
        while self.len() > 0 && allowance > Self::WRAPPING {
            let len = self.len().min(allowance.min(limits::RELIABLE_PACKET) - Self::WRAPPING);
            let mut packet = Kind::Stream.open(len + 1);
            packet.push(self.packets);
            packet.extend_from_slice(&self.bytes[self.cut..][..len]);
            emit(Packet::seal(packet));
            (self.cut, self.sent, self.packets) =
                (self.cut + len, self.sent + len as u64, self.packets.wrapping_add(1));
            allowance -= len + Self::WRAPPING;
        }
        if self.len() == 0 {
            (self.bytes, self.cut) = Default::default();
        }
        allowance
    }
}

#[derive(Default)]
pub(crate) struct Inbox {
    /// From the start of a frame on.
    bytes: Vec<u8>,
    pub received: u64,
    packets: u8,
}

impl Inbox {
    /// Takes a packet's payload in, and calls `each` for the frames that it completes. None may have more
    /// than `most` bytes.
    pub fn receive(
        &mut self,
        mut payload: Reader<'_>,
        most: usize,
        mut each: impl FnMut(Frame, Reader<'_>) -> Result<(), NetError>,
    ) -> Result<(), NetError> {
        if payload.byte()? != self.packets {
            return Err(NetError::BadPacket("a reliable packet was lost, repeated or overtaken"));
        }
        (self.received, self.packets) =
            (self.received + payload.0.len() as u64, self.packets.wrapping_add(1));
        self.bytes.extend_from_slice(payload.0);
        let mut rest = &self.bytes[..];
        // A frame's length is known once a byte without the top bit has come.
        while rest.len() > 10 || rest.iter().any(|&byte| byte < 0x80) {
            let mut frame = Reader(rest);
            let head = frame.number()?;
            if head >> 2 > most as u64 {
                return Err(NetError::TooLarge { what: "a message or an entity", most });
            }
            let Some((body, after)) = frame.0.split_at_checked((head >> 2) as usize) else { break };
            each(
                [Frame::Greeting, Frame::Message, Frame::Progress, Frame::State][head as usize % 4],
                Reader(body),
            )?;
            rest = after;
        }
        if rest.len() < self.bytes.len() {
            self.bytes = rest.to_vec();
        }
        Ok(())
    }
}
