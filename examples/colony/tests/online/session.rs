//! A host and its players in one process.

use crate::{PATIENCE, digest_of_view, skirmish};
use colony::Result;
use colony::online::{Host, March, Player, client_id, digest};
use colony::rules::map::{Kind, Pos, Roster, Team};
use colony::rules::movement::Order;
use ecs::prelude::*;
use ecs_net::renet::{ClientTransport, ServerTransport};
use glam::{Vec2, vec2};
use std::time::{Duration, Instant};

struct Session {
    host: Host,
    port: u16,
    players: Vec<Player>,
}

impl Session {
    /// It is paused, and Amber's player comes before Azure's.
    fn of_two() -> Result<Self> {
        let transport = ServerTransport::on_loopback(0, 8)?;
        let port = transport.address().port();
        let mut session =
            Self { host: Host::new(skirmish()?, transport), port, players: Vec::new() };
        session.host.is_paused = true;
        for (at, team) in Team::BOTH.into_iter().enumerate() {
            session.join(None)?;
            session.until(|session| session.players[at].standing().is_some())?;
            assert_eq!(session.players[at].standing().unwrap().team, team);
        }
        Ok(session)
    }

    fn join(&mut self, wish: Option<Team>) -> Result {
        self.players.push(Player::new(ClientTransport::on_loopback(self.port, client_id(wish))?));
        Ok(())
    }

    fn until(&mut self, is_done: impl Fn(&Self) -> bool) -> Result {
        let start = Instant::now();
        while !is_done(self) {
            assert!(start.elapsed() < PATIENCE);
            self.host.step()?;
            self.players.iter_mut().try_for_each(|player| player.frame(0.01))?;
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(())
    }

    fn all(&self, team: Team, kind: Kind) -> Vec<Entity> {
        self.host.world.lookup::<Roster, Entity>().find((team, kind)).collect()
    }
}

#[test]
fn an_order_moves_only_the_senders_units_to_a_place_on_the_map_and_is_a_secret() -> Result {
    let mut session = Session::of_two()?;
    let (own, enemies) =
        (session.all(Team::Amber, Kind::Archer), session.all(Team::Azure, Kind::Archer));
    session.host.world.despawn(own[3])?;
    let outpost = session.all(Team::Amber, Kind::Outpost)[0];
    for (units, to) in [
        (vec![own[0]], vec2(f32::NAN, 0.0)),
        (enemies.clone(), Vec2::ONE),
        (vec![own[1]], vec2(f32::MAX, -5.0)),
        (vec![outpost, enemies[0], own[3], own[2], own[2]], vec2(60.0, 70.0)),
    ] {
        session.players[0].send(March { units, to });
    }
    session.until(|session| session.players[0].world.has::<Order>(own[2]))?;
    let orders = |world: &World| {
        let mut all =
            Vec::from_iter(world.query::<(Entity, &Order)>().iter().map(|(unit, to)| (unit, to.0)));
        all.sort_by_key(|order| order.0 != own[1]);
        all
    };
    assert_eq!(
        orders(&session.host.world),
        [(own[1], vec2(256.0, 0.0)), (own[2], vec2(60.0, 70.0))]
    );

    let start = session.host.world.get::<Pos>(own[2])?.0;
    session.host.is_paused = false;
    session.until(|session| {
        session.players[1].world.get::<Pos>(own[2]).is_ok_and(|pos| pos.0 != start)
    })?;
    assert_eq!(orders(&session.players[1].world), []);
    Ok(())
}

#[test]
fn a_player_has_its_view_and_its_own_crystals() -> Result {
    let mut session = Session::of_two()?;
    for (at, (team, crystals)) in Team::BOTH.into_iter().zip([200, 100]).enumerate() {
        let wanted = digest_of_view(&session.host.world, team)?;
        session.until(|session| {
            let world = &session.players[at].world;
            digest(world, world.entities()) == wanted
        })?;
        assert_eq!(session.players[at].standing().unwrap().crystals, crystals);
    }
    Ok(())
}

#[test]
fn a_third_player_is_sent_away_unless_it_takes_a_colony_over() -> Result {
    let mut session = Session::of_two()?;
    for (wish, leaver, why) in
        [(None, 2, "both colonies have a player"), (Some(Team::Azure), 1, "taken the colony over")]
    {
        session.join(wish)?;
        let end = session.until(|_| false).unwrap_err().to_string();
        assert!(end.contains(why), "{end}");
        assert!(session.players.remove(leaver).frame(0.0).is_err());
    }
    session
        .until(|session| session.players[1].standing().is_some_and(|now| now.team == Team::Azure))
}
