//! The rules, in small worlds.

use colony::rules::combat::Target;
use colony::rules::economy::{Deposit, LOAD, RECRUIT_COST, Stock};
use colony::rules::map::{Kind, Roster, Team, Tile, Tiles};
use colony::rules::movement::Order;
use colony::rules::prefabs::Prefabs;
use colony::rules::status::Burning;
use colony::rules::units::Health;
use colony::rules::{empty_world, map::Pos, new_game};
use colony::{Result, SaveSlot, replay};
use ecs::prelude::*;
use glam::vec2;

fn world_of(units: &[(Kind, Team, f32)]) -> Result<World> {
    let mut world = empty_world()?;
    let prefabs = world.resource::<Prefabs>().unwrap().clone();
    for &(kind, team, x) in units {
        prefabs.order(kind, team, vec2(x, 50.5))(&mut world);
    }
    Ok(world)
}

fn play(world: &mut World, steps: usize) -> Result {
    Ok((0..steps).try_for_each(|_| world.tick())?)
}

#[test]
fn each_colony_starts_with_ten_thousand_units() -> Result {
    let world = new_game(1)?;
    let units = |team| world.lookup::<Roster, Entity>().find((team, ..Kind::Outpost)).count();
    assert_eq!(Team::BOTH.map(units), [10_000; 2]);
    Ok(())
}

#[test]
fn a_bomb_burns_every_enemy_near_its_target_and_the_dead_are_no_targets() -> Result {
    let workers = [56.0, 57.0, 80.0].map(|x| (Kind::Worker, Team::Azure, x));
    let mut world = world_of(&[&workers[..], &[(Kind::Bomber, Team::Amber, 50.0)]].concat())?;
    play(&mut world, 1)?;
    assert_eq!(world.query_filtered::<&Health, With<Burning>>().len(), 2);
    while world.len() == 4 {
        play(&mut world, 1)?;
    }
    assert_eq!((world.len(), world.query::<&Target>().single()?.0), (2, None));
    Ok(())
}

#[test]
fn a_crowd_arrives_where_it_is_sent_or_at_the_wall_that_stands_there() -> Result {
    let crowd = (0..20).map(|at| (Kind::Archer, Team::Amber, 60.0 + at as f32 * 0.5));
    let outposts = [(Kind::Outpost, Team::Amber, 50.5), (Kind::Outpost, Team::Azure, 200.5)];
    let units = Vec::from_iter(crowd.chain(outposts));
    // Past the outpost, into it, and all to one corner.
    for (place, reach) in
        [(vec2(30.0, 50.5), 0.5), (vec2(46.0, 50.5), 3.2), (vec2(-99.0, -99.0), 0.6)]
    {
        let mut world = world_of(&units)?;
        let archers = world.lookup::<Roster, (Entity, &Pos)>();
        let crowd = Vec::from_iter(
            archers.find((Team::Amber, Kind::Archer)).map(|(unit, pos)| (unit, pos.0)),
        );
        drop(archers);
        let mut orders = Vec::from_iter(Order::for_all(&crowd, place));
        orders.iter().try_for_each(|&(unit, order)| world.insert(unit, order))?;
        for _ in 0..1000 {
            play(&mut world, 1)?;
            for (unit, order) in orders.extract_if(.., |(unit, _)| !world.has::<Order>(*unit)) {
                assert!(world.get::<Pos>(unit)?.0.distance(order.0) < reach);
            }
            if orders.is_empty() {
                break;
            }
        }
        assert_eq!(orders.len(), 0, "on the way to {place}");
    }
    Ok(())
}

#[test]
fn a_fire_burns_for_its_duration() -> Result {
    let mut world = world_of(&[(Kind::Outpost, Team::Amber, 50.5)])?;
    let outpost = world.query_filtered::<Entity, With<Health>>().iter().next().unwrap();
    world.insert(outpost, Burning { until: ecs::Tick(3) })?;
    play(&mut world, 3)?;
    assert!(world.has::<Burning>(outpost));
    play(&mut world, 1)?;
    assert!(world.contains(outpost) && !world.has::<Burning>(outpost));
    Ok(())
}

/// The file has seven entities at step 7, and a fire that ends at step 45.
#[test]
fn a_game_that_was_saved_with_a_clock_goes_on_from_its_step() -> Result {
    struct Old;
    impl SaveSlot for Old {
        fn write(&self, _: &[u8]) -> Result {
            Err("it is read only".into())
        }

        fn read(&self) -> Result<Vec<u8>> {
            Ok(include_bytes!("clock.save").into())
        }
    }
    let mut world = empty_world()?;
    colony::load(&mut world, &Old)?;
    world.snapshot()?;
    assert_eq!((world.len(), world.query::<&Burning>().single()?.until.0), (7, 45));
    play(&mut world, 39)?;
    assert_eq!(world.resource::<ecs::Tick>().unwrap().0, 46);
    assert_eq!(world.query::<&Burning>().len(), 0);
    Ok(())
}

#[test]
fn crystals_are_carried_to_an_outpost_and_pay_for_recruits() -> Result {
    let mut world =
        world_of(&[(Kind::Outpost, Team::Amber, 50.5), (Kind::Worker, Team::Amber, 55.0)])?;
    world.spawn_batch((0..6).map(|at| (Pos(vec2(57.0, 48.0 + at as f32)), Deposit::FULL)));
    let tiles = (48..53)
        .map(|x| world.lookup::<Tiles, Entity>().get(Tile::at(vec2(x as f32, 51.0))).is_some());
    assert!(tiles.eq([false, true, true, true, false]));
    // Two loads are missing.
    world.insert_resource(Stock([RECRUIT_COST - 2 * LOAD, 0]));
    play(&mut world, 60)?;
    assert_eq!(world.lookup::<Roster, Entity>().find((Team::Amber, ..Kind::Outpost)).count(), 2);
    assert_eq!(world.resource::<Stock>().unwrap().0, [0, 0]);
    Ok(())
}

#[test]
fn a_replay_is_the_same_unless_a_rule_keeps_state_outside_the_world() -> Result {
    let kinds = [Kind::Spearman, Kind::Archer, Kind::Bomber, Kind::Frostmage, Kind::Worker];
    let unit = |at: usize| (kinds[at % 5], Team::BOTH[at % 2], 45.0 + at as f32 * 0.2);
    let mut units: Vec<_> = (0..60).map(unit).collect();
    units.extend([(Kind::Outpost, Team::Amber, 40.5), (Kind::Outpost, Team::Azure, 62.5)]);
    let mut world = world_of(&units)?;
    world.insert_resource(Stock([200; 2]));
    assert!(replay::play_with_rollbacks(&mut world, 150, 1)? > 40);

    let mut calls = 0;
    world.add_systems(move |mut stock: ResMut<Stock>| {
        calls += 1;
        stock.0[0] = calls;
    });
    let error = replay::play_with_rollbacks(&mut world, 5, 1).unwrap_err();
    assert!(error.to_string().contains("step 1 differs"), "{error}");
    Ok(())
}
