//! A command on each of 10,000 rows, and then one that undoes it.

use super::Duel;
use bevy_ecs::prelude as b;
use ecs::prelude::*;
use keyed::*;
use peers::{Step, bevy, digest, there_and_back};
use std::cell::Cell;

const ROWS: usize = 10_000;

// What queued closures leave behind.
thread_local!(static CALLS: Cell<u64> = const { Cell::new(0) });

/// The entity that a row is to be linked to.
#[derive(Component)]
struct Target(Entity);

#[derive(b::Component)]
struct BevyTarget(b::Entity);

/// A command for a row and its target.
trait Ours: Fn(&mut Commands, Entity, Entity) + Copy + Send + Sync + 'static {}
impl<F: Fn(&mut Commands, Entity, Entity) + Copy + Send + Sync + 'static> Ours for F {}

trait Theirs: Fn(&mut b::Commands, b::Entity, b::Entity) + Copy + Send + Sync + 'static {}
impl<F: Fn(&mut b::Commands, b::Entity, b::Entity) + Copy + Send + Sync + 'static> Theirs for F {}

fn ours(per_target: usize, there: impl Ours, back: impl Ours) -> Step {
    fn on_each_row(command: impl Ours) -> impl Fn(&mut World) + Clone {
        let system = move |rows: Query<(Entity, &Target)>, mut commands: Commands| {
            rows.iter().for_each(|(entity, target)| command(&mut commands, entity, target.0))
        };
        move |world| world.run(system).unwrap()
    }
    let mut world = one_thread();
    let targets = world.spawn_batch((0..ROWS / per_target).map(|_| ())).to_vec();
    world.spawn_batch((0..ROWS).map(|i| (Data(1.0), Target(targets[i / per_target]))));
    there_and_back(world, on_each_row(there), on_each_row(back), |world| {
        let added =
            world.query::<&Health>().iter().count() + world.query::<&Parent>().iter().count();
        digest(world.query::<&Data>().iter().map(|data| data.0)) + added as u64 + CALLS.get()
    })
}

fn theirs(per_target: usize, there: impl Theirs, back: impl Theirs) -> Step {
    fn on_each_row<C: Theirs>(
        world: &mut b::World,
        command: C,
    ) -> impl Fn(&mut b::World) + Clone + use<C> {
        type Rows<'w, 's> = b::Query<'w, 's, (b::Entity, &'static BevyTarget)>;
        let system = world.register_system(move |rows: Rows, mut commands: b::Commands| {
            rows.iter().for_each(|(entity, target)| command(&mut commands, entity, target.0))
        });
        move |world| {
            world.run_system(system).unwrap();
            world.clear_trackers();
        }
    }
    let mut world = b::World::new();
    let targets: Vec<_> = world.spawn_batch((0..ROWS / per_target).map(|_| ())).collect();
    world.spawn_batch((0..ROWS).map(|i| (bevy::Data(1.0), BevyTarget(targets[i / per_target]))));
    let (there, back) = (on_each_row(&mut world, there), on_each_row(&mut world, back));
    there_and_back(world, there, back, |world| {
        let added = world.query::<&bevy::Health>().iter(world).count()
            + world.query::<&b::ChildOf>().iter(world).count();
        digest(world.query::<&bevy::Data>().iter(world).map(|data| data.0))
            + added as u64
            + CALLS.get()
    })
}

/// `per_target` rows share each target.
macro_rules! duel {
    ($name:literal, $per_target:expr, |$commands:ident, $entity:ident, $target:pat_param| $($side:ident: $there:expr, $back:expr;)*) => {
        Duel::new(concat!("commands: ", $name), "bevy", || {
            [$($side(
                $per_target,
                |$commands: &mut duel!(@$side), $entity, $target| _ = ($entity, $there),
                |$commands: &mut duel!(@$side), $entity, _| _ = ($entity, $back),
            )),*]
        })
    };
    (@ours) => { Commands };
    (@theirs) => { b::Commands };
}

pub fn wide() -> Vec<Duel> {
    vec![
        duel!("insert, remove", ROWS, |commands, entity, _|
            ours: commands.insert(entity, Health(0)), commands.remove::<Health>(entity);
            theirs: commands.entity(entity).insert(bevy::Health(0)), commands.entity(entity).remove::<bevy::Health>();
        ),
        duel!("spawn, despawn, overwrite", ROWS, |commands, entity, target|
            ours: (commands.spawn((Data(0.0), Target(target))), commands.despawn(entity)), commands.insert(entity, Data(1.0));
            theirs: (commands.spawn((bevy::Data(0.0), BevyTarget(target))).id(), commands.entity(entity).despawn()), commands.entity(entity).insert(bevy::Data(1.0));
        ),
        duel!("set parent, detach, 8 children each", 8, |commands, entity, target|
            ours: commands.set_parent(entity, target), commands.detach(entity);
            theirs: commands.entity(entity).insert(b::ChildOf(target)), commands.entity(entity).remove::<b::ChildOf>();
        ),
        duel!("set parent, detach, all under one parent (bevy's worst case)", ROWS, |commands, entity, target|
            ours: commands.set_parent(entity, target), commands.detach(entity);
            theirs: commands.entity(entity).insert(b::ChildOf(target)), commands.entity(entity).remove::<b::ChildOf>();
        ),
        duel!("closures", ROWS, |commands, entity, _|
            ours: commands.queue(|_| CALLS.set(CALLS.get() + 1)), commands.queue(|_| CALLS.set(CALLS.get() - 1));
            theirs: commands.queue(|_: &mut b::World| CALLS.set(CALLS.get() + 1)), commands.queue(|_: &mut b::World| CALLS.set(CALLS.get() - 1));
        ),
    ]
}
