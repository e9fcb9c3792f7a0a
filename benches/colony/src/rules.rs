//! The colony's rules on bevy_ecs, as fast as it allows. What we declare is kept by hand here: kiddo's
//! trees are rebuilt when their members have changed, tiles are an array, effects are fields, counts are
//! kept up to date, and a dead target is noticed where it is used.

use crate::state::{Aim, Census, Effects, Of, Prefab, Prefabs, Shared, Tiles, Work};
use crate::trees::Trees;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::SingleThreadedExecutor;
use colony::rules::combat::{Reload, SIGHT, Weapon};
use colony::rules::economy::*;
use colony::rules::map::{Footprint, Kind, Pos, Team, Tile, dice_at};
use colony::rules::movement::{ELBOW_ROOM, Goal, Push, Speed, advance};
use colony::rules::status::{Chilled, DURATION, Effect};
use colony::rules::units::Health;
use ecs::Tick;
use glam::{IVec2, Vec2};

pub fn schedule() -> Schedule {
    let mut schedule = Schedule::default();
    schedule.set_executor(SingleThreadedExecutor::new());
    let systems = (index, errands, regrow, expand, fight, bury, walk, count_step);
    schedule.add_systems(systems.chain_ignore_deferred());
    schedule
}

type Placed<'a> = (Entity, &'a Of<Pos>, &'a Of<Team>);

fn index(
    mut trees: ResMut<Trees>,
    armies: Query<Placed, With<Of<Health>>>,
    depots: Query<Placed, With<Of<Depot>>>,
    deposits: Query<(Entity, &Of<Pos>), With<Of<Deposit>>>,
) {
    let current = std::mem::replace(&mut trees.landmarks_are_current, true);
    for team in Team::BOTH {
        trees.armies[team as usize]
            .rebuild(armies.iter().filter(|row| row.2.0 == team).map(|row| (row.0, row.1)));
        if !current {
            trees.depots[team as usize]
                .rebuild(depots.iter().filter(|row| row.2.0 == team).map(|row| (row.0, row.1)));
        }
    }
    if !current {
        trees.deposits.rebuild(deposits.iter());
    }
}

type Worker<'a> = (&'a Of<Pos>, &'a Of<Team>, &'a mut Of<Cargo>, &'a mut Work, &'a mut Of<Goal>);

fn errands(
    mut workers: Query<Worker>,
    mut places: Query<(&Of<Pos>, Option<&mut Of<Deposit>>)>,
    trees: Res<Trees>,
    clock: Res<Shared<Tick>>,
    mut stock: ResMut<Shared<Stock>>,
) {
    workers.iter_mut().for_each(|(&Of(Pos(at)), team, mut cargo, mut work, mut goal)| {
        let mut found = work.0.and_then(|place| places.get_mut(place).ok());
        if found.is_none() {
            work.0 = match cargo.0.0 {
                0 => trees.deposits.nth_nearest(at, choice(clock.0, at)),
                _ => trees.depots[team.0 as usize].nearest(at, f32::INFINITY).map(|depot| depot.0),
            };
            found = work.0.and_then(|place| places.get_mut(place).ok());
        }
        let Some((&Of(Pos(place)), deposit)) = found else { return };
        goal.bypass_change_detection().0.0 = Some(place);
        if at.distance(place) <= cargo.reach() {
            work.0 = None;
            match deposit {
                Some(mut deposit) => {
                    (cargo.0.0, deposit.0.0) = (LOAD, deposit.0.0.saturating_sub(LOAD))
                }
                None => stock.0.add(team.0, std::mem::take(&mut cargo.0.0)),
            }
        }
    });
}

fn regrow(
    deposits: Query<(Entity, &Of<Pos>, &Of<Deposit>)>,
    clock: Res<Shared<Tick>>,
    mut trees: ResMut<Trees>,
    mut commands: Commands,
) {
    for (spent, pos, _) in deposits.iter().filter(|row| row.2.0.0 == 0) {
        commands.entity(spent).despawn();
        commands.spawn((Of(Pos(close_by(clock.0, pos.0.0))), Of(Deposit::FULL)));
        trees.landmarks_are_current = false;
    }
}

/// Builds, and then recruits.
fn expand(
    (trees, tiles, census): (Res<Trees>, Res<Tiles>, Res<Census>),
    clock: Res<Shared<Tick>>,
    mut stock: ResMut<Shared<Stock>>,
    prefabs: Res<Prefabs>,
    mut commands: Commands,
) {
    let clock = clock.0;
    for team in Team::BOTH {
        let (depots, census) = (&trees.depots[team as usize], census.0[team as usize]);
        if clock.0.is_multiple_of(BUILD_STEPS) {
            let site = building_site(clock, team);
            let is_free =
                !(&Footprint(Tile::at(site).0)).into_iter().any(|tile| tiles.is_built(tile));
            if is_free
                && depots.nearest(site, BUILD_RANGE).is_some()
                && stock.0.pay(team, OUTPOST_COST)
            {
                spawn(&mut commands, &prefabs, Kind::Outpost, team, site);
            }
        }
        let has_room = census.iter().sum::<usize>() <= POPULATION;
        if clock.0.is_multiple_of(RECRUIT_STEPS)
            && has_room
            && stock.0.pay(team, depots.places.len() as u32 * RECRUIT_COST)
        {
            for outpost in depots.places.iter().copied().map(Vec2::from) {
                let kind = needed(&mut dice_at(clock, outpost), census[Kind::Worker as usize]);
                spawn(&mut commands, &prefabs, kind, team, close_by(clock, outpost));
            }
        }
    }
}

fn spawn(commands: &mut Commands, prefabs: &Prefabs, kind: Kind, team: Team, at: Vec2) {
    let Prefab { health, speed, weapon, turrets } = &prefabs.0[kind as usize];
    let body = (Of(Pos(at)), Of(team), Of(kind), Of(*health), Effects::default());
    let armed = |weapon: Weapon| (Of(weapon), Of(Reload(0)), Aim(None));
    let legs = speed.map(|speed| (Of(speed), Of(Goal(None)), Of(Push::default())));
    match (legs, weapon) {
        (Some(legs), Some(weapon)) => _ = commands.spawn((body, legs, armed(*weapon))),
        (Some(legs), None) => _ = commands.spawn((body, legs, Of(Cargo(0)), Work(None))),
        (None, _) => {
            let footprint = Footprint(Tile::at(at).0);
            let outpost = commands.spawn((body, Of(Depot), Of(footprint))).id();
            for (offset, weapon) in turrets {
                commands.spawn((
                    Of(Pos(at + offset.0)),
                    Of(team),
                    Of(Kind::Turret),
                    armed(*weapon),
                    ChildOf(outpost),
                ));
            }
            commands.queue(move |world: &mut World| change_outpost(world, footprint, true));
        }
    }
    commands.queue(move |world: &mut World| *world.resource_mut::<Census>().of(team, kind) += 1);
}

fn change_outpost(world: &mut World, footprint: Footprint, built: bool) {
    world.resource_mut::<Tiles>().set(&footprint, built);
    world.resource_mut::<Trees>().landmarks_are_current = false;
}

type Fighter<'a> = (
    &'a Of<Pos>,
    &'a Of<Team>,
    &'a Of<Weapon>,
    &'a mut Aim,
    &'a mut Of<Reload>,
    Option<&'a mut Of<Goal>>,
);

/// Aims, marches, attacks and wounds in one pass.
fn fight(
    mut fighters: Query<Fighter>,
    mut victims: Query<(&mut Of<Health>, &mut Effects)>,
    places: Query<&Of<Pos>>,
    trees: Res<Trees>,
    clock: Res<Shared<Tick>>,
    mut commands: Commands,
) {
    let (now, mut afflicted) = (clock.0.0, Vec::new());
    fighters.iter_mut().for_each(|(&Of(Pos(from)), team, weapon, mut aim, mut reload, goal)| {
        let enemy = team.enemy() as usize;
        let in_range = |at: Vec2| at.distance(from) <= weapon.range;
        let kept = aim.0.and_then(|victim| Some((victim, places.get(victim).ok()?.0.0)));
        let target = kept
            .filter(|kept| in_range(kept.1))
            .or_else(|| trees.armies[enemy].nearest(from, SIGHT));
        aim.bypass_change_detection().0 = target.map(|target| target.0);
        if let Some(mut goal) = goal {
            let goal = &mut goal.bypass_change_detection().0.0;
            *goal = match target {
                Some((_, at)) => (!in_range(at)).then_some(at),
                None => goal.or_else(|| Some(trees.depots[enemy].nearest(from, f32::INFINITY)?.1)),
            };
        }
        let Some((victim, at)) = target.filter(|target| in_range(target.1) && now >= reload.0.0)
        else {
            return;
        };
        reload.0.0 = now + weapon.reload;
        let mut wound =
            |victim| victims.get_mut(victim).expect("it has health").0.0.lose(weapon.damage);
        match weapon.blast {
            Some(blast) => trees.armies[enemy].near(at, blast.radius, |victim, _| {
                wound(victim);
                afflicted.push((victim, blast.effect));
            }),
            None => wound(victim),
        }
    });
    commands.queue(move |world: &mut World| {
        for (victim, effect) in afflicted {
            let Some(mut effects) = world.get_mut::<Effects>(victim) else { continue };
            match effect {
                Effect::Fire => effects.burns_until = Some(now + DURATION),
                Effect::Frost => effects.chilled_until = Some(now + DURATION),
            }
        }
    });
}

type Identity<'a> = (&'a Of<Team>, &'a Of<Kind>, Option<&'a Of<Footprint>>);
type Mortal<'a> = (Entity, &'a mut Of<Health>, &'a Effects);

fn bury(
    mut units: Query<Mortal>,
    about: Query<Identity>,
    clock: Res<Shared<Tick>>,
    mut census: ResMut<Census>,
    mut commands: Commands,
) {
    units.iter_mut().for_each(|(unit, mut health, effects)| {
        if effects.burns_until >= Some(clock.0.0) {
            health.0.lose(1);
        }
        if health.0.0 <= 0 {
            let (team, kind, footprint) = about.get(unit).expect("it has a team and a kind");
            *census.of(team.0, kind.0) -= 1;
            commands.entity(unit).despawn();
            if let Some(&Of(footprint)) = footprint {
                commands.queue(move |world: &mut World| change_outpost(world, footprint, false));
            }
        }
    });
}

type Walker<'a> = (&'a mut Of<Pos>, &'a Of<Team>, &'a Of<Speed>, &'a mut Of<Goal>, &'a Effects);

/// The trees hold the places from before the step, so a unit is pushed and moved in one visit.
fn walk(
    mut walkers: Query<Walker>,
    trees: Res<Trees>,
    tiles: Res<Tiles>,
    clock: Res<Shared<Tick>>,
) {
    walkers.iter_mut().for_each(|(mut pos, team, speed, mut goal, effects)| {
        let (from, team, mut push) = (pos.0.0, team.0 as usize, Push(IVec2::ZERO));
        trees.armies[team].near(from, ELBOW_ROOM, |_, friend| {
            // An outpost does not push. It stands in the middle of a tile that is built on.
            if !(tiles.is_built(Tile::at(friend))
                && trees.depots[team].places.contains(&friend.to_array()))
            {
                push.0 += Push::between(from, friend);
            }
        });
        let speed =
            speed.0.0 * if effects.chilled_until >= Some(clock.0.0) { Chilled::PACE } else { 1.0 };
        let goal = &mut goal.bypass_change_detection().0;
        pos.bypass_change_detection().0.0 =
            advance(from, speed, goal, push.take(), |tile| tiles.is_built(tile));
    });
}

fn count_step(mut clock: ResMut<Shared<Tick>>) {
    clock.0.0 += 1;
}
