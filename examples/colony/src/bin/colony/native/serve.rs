//! `--serve`: the socket, the tokens and the console.

use super::{Flags, Result, SAVE_FILE, SaveFile, Start, at_game_pace};
use colony::online::{Host, client_id};
use colony::rules::map::Team;
use ecs_net::ClientId;
use ecs_net::renet::netcode::generate_random_bytes;
use ecs_net::renet::{ServerTransport, token};
use std::io;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::sync::mpsc::{Receiver, TryRecvError, channel};
use std::time::Duration;

/// Beside the two players, those that are coming or going.
const CONNECTIONS: usize = 16;

pub fn run(mut flags: Flags, start: Start, steps: usize) -> Result {
    let (secure, console) = (flags.switch("--secure"), flags.switch("--console"));
    let public: Option<SocketAddr> = flags.value("--public")?;
    let address =
        flags.free("address with a port")?.unwrap_or(SocketAddr::from((Ipv4Addr::LOCALHOST, 7777)));
    flags.finish()?;
    if public.unwrap_or(address).ip().is_unspecified() {
        return Err("a token must name where players reach the server: add --public ADDRESS".into());
    }
    let mut world = start.world()?;
    (0..steps).try_for_each(|_| world.tick())?;

    let is_open = !secure && public.is_none() && address.ip() == Ipv4Addr::LOCALHOST;
    let key = (!is_open).then(generate_random_bytes);
    let transport = listen(address, public, key).map_err(|error| {
        format!("cannot listen at {address} ({error}): give --serve another address")
    })?;
    let address = transport.address();
    let mut tokens = key.map(|key| Tokens { key, address, unused: [None; 2] });
    tokens.iter_mut().try_for_each(|tokens| tokens.renew(&[]))?;
    let with_token = if is_open { "" } else { " --token FILE" };
    println!("Serving. To play: cargo colony --join {address}{with_token}");

    let (mut host, commands) = (Host::new(world, transport), console.then(read_lines));
    at_game_pace(|| {
        host.step()?;
        let (lines, met) = host.news();
        tokens.iter_mut().try_for_each(|tokens| tokens.renew(&met))?;
        lines.iter().for_each(|line| println!("{line}"));
        match commands.as_ref().map(Receiver::try_recv) {
            Some(Ok(line)) => obey(&mut host, line.trim()),
            Some(Err(TryRecvError::Disconnected)) => return Ok(false),
            _ => {}
        }
        Ok(true)
    })
}

fn listen(
    address: SocketAddr,
    public: Option<SocketAddr>,
    key: Option<[u8; 32]>,
) -> io::Result<ServerTransport> {
    let Some(key) = key else { return ServerTransport::on_loopback(address.port(), CONNECTIONS) };
    let socket = UdpSocket::bind(address)?;
    let public = public.unwrap_or(socket.local_addr()?);
    ServerTransport::secure(socket, public, key, CONNECTIONS)
}

/// The key never leaves this process, so its tokens end with it.
struct Tokens {
    key: [u8; 32],
    address: SocketAddr,
    /// The client that each colony's file is for.
    unused: [Option<ClientId>; 2],
}

impl Tokens {
    const VALID_FOR: Duration = Duration::from_hours(7 * 24);

    /// A token works once, so a colony gets a new one when its client has been met.
    fn renew(&mut self, met: &[ClientId]) -> Result {
        for team in Team::BOTH {
            if self.unused[team as usize].is_none_or(|client| met.contains(&client)) {
                let (client, name) =
                    (client_id(Some(team)), format!("{team:?}.token").to_lowercase());
                self.write(client, &name)
                    .map_err(|error| format!("cannot write {name}: {error}"))?;
                self.unused[team as usize] = Some(client);
                println!("The next player of {team:?} needs the file {name}. Keep it secret.");
            }
        }
        Ok(())
    }

    fn write(&self, client: ClientId, name: &str) -> io::Result<()> {
        // Only this user can read such a file.
        let mut file = tempfile::NamedTempFile::new_in(".")?;
        token(&self.key, self.address, client, Self::VALID_FOR)?.write(&mut file)?;
        Ok(file.persist(name).map(drop)?)
    }
}

fn read_lines() -> Receiver<String> {
    let (sender, lines) = channel();
    std::thread::spawn(move || {
        io::stdin().lines().map_while(io::Result::ok).try_for_each(|line| sender.send(line))
    });
    lines
}

fn obey(host: &mut Host, command: &str) {
    match command {
        "pause" | "play" => host.is_paused = command == "pause",
        "save" => match colony::save(&host.world, &SaveFile) {
            Ok(()) => println!("Saved to {SAVE_FILE}."),
            Err(error) => eprintln!("error: {error}"),
        },
        _ => eprintln!("error: the commands are pause, play and save"),
    }
}
