//! Packets: a kind, a payload and a checksum.

use super::Reader;
use crate::{NetError, limits};

/// Some bytes for the transport to deliver, whole or not at all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Packet(Vec<u8>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// The next stretch of a side's reliable stream.
    Stream = 1,
    /// The end of the connection, and its cause.
    Goodbye = 2,
    /// From the server: values that have changed.
    Values = 3,
    /// From a client: which packets of values it has taken in.
    Receipts = 4,
}

impl Kind {
    fn of(bytes: &[u8]) -> Option<Self> {
        let kinds = [Self::Stream, Self::Goodbye, Self::Values, Self::Receipts];
        kinds.into_iter().find(|&kind| bytes.first() == Some(&(kind as u8)))
    }

    fn is_reliable(self) -> bool {
        matches!(self, Self::Stream | Self::Goodbye)
    }

    /// The start of such a packet, with room for so many more bytes.
    pub fn open(self, room: usize) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(room + Packet::WRAPPING);
        bytes.push(self as u8);
        bytes
    }
}

impl Packet {
    /// The bytes of its kind and its checksum.
    pub(crate) const WRAPPING: usize = 5;

    /// What to give to the other side's `push`.
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// The same, without a copy.
    pub fn into_bytes(self) -> Vec<u8> {
        self.0
    }

    /// Whether it must arrive, once, and in its order among the reliable ones. Any other may be lost,
    /// repeated or overtaken, and has at most 1,200 bytes.
    pub fn is_reliable(&self) -> bool {
        Kind::of(&self.0).is_some_and(Kind::is_reliable)
    }

    /// `bytes` began as [`Kind::open`].
    pub(crate) fn seal(mut bytes: Vec<u8>) -> Self {
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        Self(bytes)
    }

    pub(crate) fn goodbye(cause: &NetError) -> Self {
        let (code, text) = match cause {
            NetError::Disconnected => (0, String::new()),
            NetError::Mismatch(difference) => (1, difference.clone()),
            other => (2, other.to_string()),
        };
        let mut bytes = Kind::Goodbye.open(0);
        bytes.push(code);
        super::put_text(&mut bytes, &text[..text.floor_char_boundary(limits::RELIABLE_PACKET / 2)]);
        Self::seal(bytes)
    }

    /// The cause that the payload of a goodbye gives.
    pub(crate) fn cause(mut payload: Reader<'_>) -> NetError {
        match (payload.byte(), payload.text()) {
            (Err(error), _) | (_, Err(error)) => error,
            (Ok(0), _) => NetError::Disconnected,
            (Ok(1), Ok(difference)) => NetError::Mismatch(difference.into()),
            (Ok(_), Ok(cause)) => NetError::Peer(cause.into()),
        }
    }
}

/// The packets that a peer has sent since the last `receive`, as far as they are sound and within limits.
#[derive(Default)]
pub(crate) struct Arrivals {
    /// Each packet's kind, and where its payload ends.
    packets: Vec<(Kind, usize)>,
    payloads: Vec<u8>,
    /// What was wrong with the next one. Nothing after that is kept.
    pub fault: Option<NetError>,
}

impl Arrivals {
    pub fn push(&mut self, bytes: &[u8], (most_packets, most_bytes): (usize, usize)) {
        if self.fault.is_some() {
            return;
        }
        match open(bytes) {
            Err(fault) => self.fault = Some(fault),
            _ if self.packets.len() == most_packets => self.flood("packets", most_packets),
            _ if self.payloads.len() + bytes.len() > most_bytes => self.flood("bytes", most_bytes),
            Ok((kind, payload)) => {
                self.payloads.extend_from_slice(payload);
                self.packets.push((kind, self.payloads.len()));
            }
        }
    }

    fn flood(&mut self, what: &'static str, most: usize) {
        *self = Self { fault: Some(NetError::TooFast { what, most }), ..Self::default() };
    }

    pub fn is_empty(&self) -> bool {
        self.packets.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Kind, Reader<'_>)> {
        let mut start = 0;
        (self.packets.iter()).map(move |&(kind, end)| {
            (kind, Reader(&self.payloads[std::mem::replace(&mut start, end)..end]))
        })
    }
}

fn open(bytes: &[u8]) -> Result<(Kind, &[u8]), NetError> {
    let kind = Kind::of(bytes);
    let is_reliable = kind.is_none_or(Kind::is_reliable);
    let most = if is_reliable { limits::RELIABLE_PACKET } else { limits::UNRELIABLE_PACKET };
    if bytes.len() > most {
        return Err(NetError::TooLarge { what: "a packet", most });
    }
    match (kind, bytes.split_last_chunk()) {
        (Some(kind), Some((sealed @ [_, payload @ ..], &sum)))
            if crc32fast::hash(sealed).to_le_bytes() == sum =>
        {
            Ok((kind, payload))
        }
        _ => Err(NetError::BadPacket("it was cut or changed on its way, or is of another program")),
    }
}
