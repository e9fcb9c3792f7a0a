//! Two peers in one process, which share nothing but UDP packets on the loopback address.

use crate::cli::Result;
use crate::game::{self, Input, PLAYERS};
use crate::session::{Config, Machine};
use ggrs::{Message, NonBlockingSocket, P2PSession, PlayerType, SessionBuilder, SessionState};
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

/// How long the game may stand still before it is given up.
const PATIENCE: Duration = Duration::from_secs(10);

/// ggrs's own socket listens on every interface. This one cannot be reached from the network.
struct Loopback(UdpSocket);

impl Loopback {
    fn bind() -> Result<Self> {
        let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))
            .map_err(|error| format!("cannot bind to 127.0.0.1: {error}. Try without --udp"))?;
        socket.set_nonblocking(true)?;
        Ok(Loopback(socket))
    }
}

// A packet that cannot be sent or read counts as lost, which ggrs makes up for.
impl NonBlockingSocket<SocketAddr> for Loopback {
    fn send_to(&mut self, message: &Message, address: &SocketAddr) {
        if let Ok(packet) = postcard::to_allocvec(message) {
            _ = self.0.send_to(&packet, address);
        }
    }

    fn receive_all_messages(&mut self) -> Vec<(SocketAddr, Message)> {
        let (mut messages, mut packet) = (Vec::new(), [0; 4096]);
        while let Ok((length, sender)) = self.0.recv_from(&mut packet) {
            if let Ok(message) = postcard::from_bytes(&packet[..length]) {
                messages.push((sender, message));
            }
        }
        messages
    }
}

struct Peer {
    player: usize,
    session: P2PSession<Config>,
    machine: Machine,
    /// How many frames it has played with both players' real inputs. No rollback reaches those.
    settled: usize,
}

impl Peer {
    fn new(player: usize, socket: Loopback, other: SocketAddr) -> Result<Self> {
        let session = SessionBuilder::new()
            .with_num_players(PLAYERS)?
            .add_player(PlayerType::Local, player)?
            .add_player(PlayerType::Remote(other), 1 - player)?
            .start_p2p_session(socket)?;
        Ok(Peer { player, session, machine: Machine::new(game::new()), settled: 0 })
    }

    fn step(&mut self) -> Result {
        self.session.poll_remote_clients();
        if self.session.current_state() == SessionState::Running {
            let frame = self.session.current_frame() as usize;
            self.session.add_local_input(self.player, Input::of_bot(self.player, frame))?;
            self.machine.serve(self.session.advance_frame()?)?;
            let confirmed = (self.session.confirmed_frame() + 1) as usize;
            self.settled = confirmed.min(self.machine.checksums.len());
        }
        Ok(())
    }
}

/// Plays until `frames` is settled on both peers, and fails if they differ on any frame up to it.
pub fn play(frames: usize) -> Result<[Machine; PLAYERS]> {
    let (first, second) = (Loopback::bind()?, Loopback::bind()?);
    let addresses = (first.0.local_addr()?, second.0.local_addr()?);
    let mut peers = [Peer::new(0, first, addresses.1)?, Peer::new(1, second, addresses.0)?];

    for frame in 0..=frames {
        let deadline = Instant::now() + PATIENCE;
        while peers.iter().any(|peer| peer.settled <= frame) {
            if Instant::now() > deadline {
                return Err(format!("no answer at frame {frame}: is loopback UDP blocked?").into());
            }
            peers.iter_mut().try_for_each(Peer::step)?;
        }
        if peers[0].machine.checksums[frame] != peers[1].machine.checksums[frame] {
            return Err(format!("the peers' worlds differ at frame {frame}").into());
        }
    }
    Ok(peers.map(|peer| peer.machine))
}
