//! `--join`: the way in, and the player without a window.

use super::{Flags, Result, at_game_pace, window};
use colony::online::{Player, Standing, client_id, digest};
use colony::rules::STEPS_PER_SECOND;
use ecs_net::renet::ClientTransport;
use ecs_net::renet::netcode::ConnectToken;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};

pub fn run(mut flags: Flags, address: SocketAddr) -> Result {
    let transport = match (flags.value::<PathBuf>("--token")?, flags.value("--team")?) {
        (Some(path), None) => ClientTransport::secure(read_token(&path, address)?)?,
        (Some(_), Some(_)) => return Err("a token names its colony: leave out --team".into()),
        (None, team) if address.ip() == Ipv4Addr::LOCALHOST => {
            ClientTransport::on_loopback(address.port(), client_id(team))?
        }
        (None, _) => {
            return Err(format!("a server at {address} takes a token: get amber.token or azure.token from it, and add --token FILE").into());
        }
    };
    let player = Player::new(transport);
    if flags.switch("--headless") { watch(flags, player) } else { window::join(flags, player) }
}

fn read_token(path: &Path, address: SocketAddr) -> Result<ConnectToken> {
    let name = path.display();
    let mut file =
        std::fs::File::open(path).map_err(|error| format!("cannot read {name}: {error}"))?;
    let token = ConnectToken::read(&mut file).map_err(|error| {
        format!("{name} is no token ({error}): copy the server's file as it is")
    })?;
    if token.server_addresses[0] != Some(address) {
        return Err(format!("{name} is for another address than {address}: give --join the one that its server prints").into());
    }
    Ok(token)
}

/// Twice a second, prints what it sees.
fn watch(flags: Flags, mut player: Player) -> Result {
    flags.finish()?;
    let mut frames = 0;
    at_game_pace(|| {
        player.frame(1.0 / STEPS_PER_SECOND)?;
        frames = (frames + 1) % 15;
        if let (0, Some(Standing { team, step, crystals })) = (frames, player.standing()) {
            let (count, digest) =
                (player.world.len(), digest(&player.world, player.world.entities()));
            println!(
                "{team:?} at step {}: {crystals} crystals, {count} entities, digest {digest:016x}",
                step.0
            );
        }
        Ok(true)
    })
}
