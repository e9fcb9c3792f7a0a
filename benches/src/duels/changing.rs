//! Change filters, finalizers, events, and indexes under writes.

use super::{Duel, step};
use crate::timing::untimed;
use bevy_ecs::prelude as b;
use ecs::prelude::*;
use keyed::*;
use peers::data::{changing, id, mix};
use peers::{HashMap, Step, bevy};
use std::collections::BTreeSet;

const ROWS: usize = 10_000;

#[derive(Component, Clone, PartialEq)]
struct Level(u32);

#[derive(Resource, b::Resource, Default)]
struct Sum(u64);

#[derive(b::Message)]
struct Ping(u64);

/// Ticks, and takes what the systems have summed.
fn ticking(mut world: World, mut before: impl FnMut(&mut World) + 'static) -> Step {
    world.insert_resource(Sum(0));
    step(world, move |world| {
        before(world);
        world.tick().unwrap();
        std::mem::take(&mut world.resource_mut::<Sum>().unwrap().0)
    })
}

fn bevy_ticking<M>(
    mut world: b::World,
    systems: impl b::IntoScheduleConfigs<bevy_ecs::system::ScheduleSystem, M>,
    mut before: impl FnMut(&mut b::World) + 'static,
) -> Step {
    let mut schedule = b::Schedule::default();
    schedule.set_executor(bevy_ecs::schedule::SingleThreadedExecutor::new());
    schedule.add_systems(systems);
    world.insert_resource(Sum(0));
    step(world, move |world| {
        before(world);
        schedule.run(world);
        world.clear_trackers();
        std::mem::take(&mut world.resource_mut::<Sum>().0)
    })
}

/// `writes` runs the writes on both sides: inside the step's time, or outside.
fn read_changed(n: usize, one_in: u64, writes: fn(&mut dyn FnMut())) -> [Step; 2] {
    let (mut world, mut tick) = (one_thread(), 0);
    let all = world.spawn_batch((0..n as u32).map(Level)).to_vec();
    world.add_systems(|levels: Query<&Level, Changed<Level>>, mut sum: ResMut<Sum>| {
        sum.0 = levels.iter().map(|own| u64::from(own.0)).sum()
    });
    let mut ours = ticking(world, move |world| {
        tick += 1;
        writes(&mut || {
            changing(n, one_in, tick).for_each(|i| world.get_mut::<Level>(all[i]).unwrap().0 += 1)
        });
    });

    let mut world = b::World::new();
    let all: Vec<_> = world.spawn_batch((0..n as u32).map(bevy::Health)).collect();
    let read = |levels: b::Query<&bevy::Health, b::Changed<bevy::Health>>,
                mut sum: b::ResMut<Sum>| {
        sum.0 = levels.iter().map(|own| u64::from(own.0)).sum();
    };
    let mut theirs = bevy_ticking(world, read, move |world| {
        tick += 1;
        writes(&mut || {
            changing(n, one_in, tick)
                .for_each(|i| world.get_mut::<bevy::Health>(all[i]).unwrap().0 += 1)
        });
    });
    // To both, everything is new at first.
    assert_eq!(ours.check(), theirs.check());
    [ours, theirs]
}

pub fn features() -> Vec<Duel> {
    vec![
        Duel::new("read `Changed`, 0.1% of 1M written", "bevy", || {
            read_changed(1_000_000, 1000, |write| untimed(write))
        }),
        Duel::new("read `Changed`, and time those writes too", "bevy", || {
            read_changed(1_000_000, 1000, |write| write())
        }),
    ]
}

fn finalizers() -> [Step; 2] {
    let mut world = one_thread();
    world.add_finalizer(|health: &Health, mut sum: ResMut<Sum>| sum.0 += u64::from(health.0));
    let ours = ticking(world, |world| {
        let all = world.spawn_batch((0..ROWS as u32).map(Health)).to_vec();
        all.into_iter().for_each(|e| world.despawn(e).unwrap());
    });
    let mut world = b::World::new();
    world.add_observer(
        |event: b::On<b::Remove<bevy::Health>>,
         all: b::Query<&bevy::Health>,
         mut sum: b::ResMut<Sum>| {
            sum.0 += u64::from(all.get(event.entity).unwrap().0);
        },
    );
    let theirs = bevy_ticking(
        world,
        || (),
        |world| {
            let all: Vec<_> = world.spawn_batch((0..ROWS as u32).map(bevy::Health)).collect();
            all.into_iter().for_each(|e| _ = world.despawn(e));
        },
    );
    [ours, theirs]
}

fn events() -> [Step; 2] {
    let mut world = one_thread();
    world.add_systems((
        |mut pings: EventWriter<Ping>| (0..ROWS as u64).for_each(|i| pings.send(Ping(i))),
        |mut pings: EventReader<Ping>, mut sum: ResMut<Sum>| {
            sum.0 = pings.read().map(|ping| ping.0).sum()
        },
    ));
    let mut theirs = b::World::new();
    theirs.init_resource::<b::Messages<Ping>>();
    let systems = b::IntoScheduleConfigs::chain((
        |mut pings: b::MessageWriter<Ping>| (0..ROWS as u64).for_each(|i| _ = pings.write(Ping(i))),
        |mut pings: b::MessageReader<Ping>, mut sum: b::ResMut<Sum>| {
            sum.0 = pings.read().map(|ping| ping.0).sum()
        },
    ));
    [
        ticking(world, |_| ()),
        bevy_ticking(theirs, systems, |world| world.resource_mut::<b::Messages<Ping>>().update()),
    ]
}

#[index(key = Id, sorted)]
struct Ascending;

#[index(key = (Team, Id))]
struct ByTeamAndId;

fn three_indexes() -> [Step; 2] {
    const N: usize = 100_000;
    let (mut world, mut tick) = (one_thread(), 0);
    let all = world.spawn_batch((0..N).map(|i| (Id(id(i)), Team(i as u8)))).to_vec();
    let ours = step(world, move |world| {
        tick += 1;
        for i in changing(N, 100, tick) {
            let mut id = world.get_mut::<Id>(all[i]).unwrap();
            id.0 = mix(id.0);
        }
        (world.lookup::<ById, Entity>().len()
            + world.lookup::<Ascending, Entity>().len()
            + world.lookup::<ByTeamAndId, Entity>().len()) as u64
    });
    let mut world = hecs::World::new();
    let all: Vec<_> = world.spawn_batch((0..N).map(|i| (Id(id(i)), Team(i as u8)))).collect();
    let mut by_id: HashMap<_, _> = (0..N).map(|i| (id(i), all[i])).collect();
    let mut ascending: BTreeSet<_> = (0..N).map(|i| (id(i), all[i])).collect();
    let mut by_both: HashMap<_, _> = (0..N).map(|i| ((i as u8, id(i)), all[i])).collect();
    let theirs = step(world, move |world| {
        tick += 1;
        let mut view = world.view_mut::<(&mut Id, &Team)>();
        for entity in changing(N, 100, tick).map(|i| all[i]) {
            let (id, team) = view.get_mut(entity).unwrap();
            _ = (
                by_id.remove(&id.0),
                ascending.remove(&(id.0, entity)),
                by_both.remove(&(team.0, id.0)),
            );
            id.0 = mix(id.0);
            _ = (
                by_id.insert(id.0, entity),
                ascending.insert((id.0, entity)),
                by_both.insert((team.0, id.0), entity),
            );
        }
        (by_id.len() + ascending.len() + by_both.len()) as u64
    });
    [ours, theirs]
}

fn rekey(n: usize) -> [Step; 2] {
    let mut world = one_thread();
    let all = with_ids(&mut world, n).to_vec();
    let wanted = peers::data::picks(n);
    let ours = step(world, move |world| {
        let mut by_id = world.rekey::<ById, (&Id, &Health)>();
        let rekey_and_find = |&i: &usize| {
            let new = Id(mix(by_id.row(all[i]).unwrap().0.0));
            by_id.set(all[i], new).unwrap();
            u64::from(by_id.get(new).unwrap().1.0)
        };
        wanted[..peers::data::INTERLEAVED].iter().map(rekey_and_find).sum()
    });
    [ours, peers::hecs_index::with_map(peers::Work::Interleaved(n)).unwrap()]
}

pub fn wide() -> Vec<Duel> {
    vec![
        Duel::new("10,000 despawns with a finalizer", "bevy observer", finalizers),
        Duel::new("10,000 events sent and read", "bevy messages", events),
        Duel::new("write 10% of 100,000, read `Changed`", "bevy", || {
            read_changed(100_000, 10, |write| write())
        }),
        Duel::new("write all of 100,000, read `Changed`", "bevy", || {
            read_changed(100_000, 1, |write| write())
        }),
        Duel::new("three indexes on one component, 1% written", "hecs+map", three_indexes),
        Duel::new("`Rekey::set` and `get`, 30,000 members", "hecs+map", || rekey(30_000)),
    ]
}
