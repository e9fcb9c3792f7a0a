//! Timers, observers and children, against bevy.

use super::{Duel, step};
use crate::timing::untimed;
use peers::Step;

const TIMERS: u64 = 1_000_000;
/// In steps, so that 1,000 timers are due in each.
const PERIOD: u64 = 1000;
const TRIGGERS: usize = 100_000;
const NODES: usize = 100_000;

/// The step in which a timer first ends, scattered over the rows.
fn first_end(timer: u64) -> u64 {
    1 + timer * 617 % PERIOD
}

/// In a tree of 8 children each.
fn parent_of(node: usize) -> usize {
    (node - 1) / 8
}

mod ours {
    use super::*;
    use ecs::Tick;
    use ecs::prelude::*;
    use keyed::one_thread;

    #[derive(Component)]
    #[index(sorted)]
    struct Alarm(Tick);

    #[derive(Component)]
    struct Count(u64);

    #[derive(Resource, Default)]
    struct Sum(u64);

    struct Hit(u64);

    fn sum(world: &World) -> u64 {
        world.resource::<Sum>().unwrap().0
    }

    #[system(due = Alarm)]
    fn ring(alarm: &mut Alarm, mut rung: ResMut<Sum>) {
        alarm.0 = alarm.0 + PERIOD;
        rung.0 += 1;
    }

    pub fn timers() -> Step {
        let mut world = one_thread();
        world.init_resource::<Tick>();
        world.init_resource::<Sum>();
        world.spawn_batch((0..TIMERS).map(|timer| Alarm(Tick(first_end(timer)))));
        world.add_systems((Tick::advance, ring));
        step(world, |world| {
            world.tick().unwrap();
            sum(world)
        })
    }

    #[observer]
    fn hurt(hit: On<Hit>, count: &mut Count) {
        count.0 += hit.0;
    }

    pub fn triggers() -> Step {
        let mut world = one_thread();
        world.add_observer(hurt);
        let targets = world.spawn_batch((0..TRIGGERS).map(|_| Count(0))).to_vec();
        step(world, move |world| {
            targets.iter().for_each(|&target| world.trigger_on(target, Hit(3)).unwrap());
            world.get::<Count>(targets[TRIGGERS - 1]).unwrap().0
        })
    }

    fn grow(world: &mut World, nodes: &mut Vec<Entity>) {
        nodes.clear();
        nodes.push(world.spawn(Count(0)));
        for node in 1..NODES {
            nodes.push(world.spawn_child(nodes[parent_of(node)], Count(0)).unwrap());
        }
    }

    pub fn spawn_children() -> Step {
        step((one_thread(), Vec::new()), |(world, nodes)| {
            grow(world, nodes);
            let children = world.children(nodes[1]).len();
            untimed(|| world.despawn(nodes[0]).unwrap());
            children as u64
        })
    }

    pub fn descendants() -> Step {
        let (mut world, mut nodes) = (one_thread(), Vec::new());
        grow(&mut world, &mut nodes);
        let root = nodes[0];
        world.init_resource::<Sum>();
        world.add_systems(move |tree: Hierarchy, mut sum: ResMut<Sum>| {
            sum.0 = tree.descendants(root).map(std::hint::black_box).count() as u64;
        });
        step(world, |world| {
            world.tick().unwrap();
            sum(world)
        })
    }

    #[derive(Component)]
    struct Watched<const N: usize>;

    fn watch<const N: usize>(world: &mut World) {
        world.add_initializer(|_: &Watched<N>| {});
        world.add_finalizer(|_: &Watched<N>| {});
        world.add_initializer(|_: &Watched<N>, _: &Count| {});
        world.add_observer(|_: On<Hit>, _: &Watched<N>| {});
        world.add_observer(|_: On<Watched<N>>| {});
    }

    pub fn unwatched_spawns(has_hooks: bool) -> Step {
        let mut world = one_thread();
        if has_hooks {
            let fives = [watch::<0>, watch::<1>, watch::<2>, watch::<3>, watch::<4>];
            let more = [watch::<5>, watch::<6>, watch::<7>, watch::<8>, watch::<9>];
            fives.iter().chain(&more).for_each(|watch| watch(&mut world));
        }
        step(world, |world| {
            (0..NODES as u64).for_each(|count| _ = world.spawn(Count(count)));
            let spawned = world.len();
            untimed(|| world.clear());
            spawned as u64
        })
    }
}

mod bevy {
    use super::*;
    use bevy_ecs::prelude::*;
    use bevy_time::{Timer, TimerMode};
    use std::time::Duration;

    #[derive(Component)]
    struct Alarm(Timer);

    #[derive(Component)]
    struct Count(u64);

    #[derive(EntityEvent)]
    struct Hit {
        entity: Entity,
        damage: u64,
    }

    pub fn timers() -> Step {
        let mut world = World::new();
        world.spawn_batch((0..TIMERS).map(|number| {
            let mut timer = Timer::new(Duration::from_millis(PERIOD), TimerMode::Repeating);
            timer.set_elapsed(Duration::from_millis(PERIOD - first_end(number)));
            Alarm(timer)
        }));
        let (mut alarms, mut rung) = (world.query::<&mut Alarm>(), 0);
        step(world, move |world| {
            alarms.iter_mut(world).for_each(|mut alarm| {
                let timer = &mut alarm.bypass_change_detection().0;
                rung += u64::from(timer.tick(Duration::from_millis(1)).just_finished());
            });
            rung
        })
    }

    pub fn triggers() -> Step {
        let mut world = World::new();
        world.add_observer(|hit: On<Hit>, mut counts: Query<&mut Count>| {
            if let Ok(mut count) = counts.get_mut(hit.entity) {
                count.0 += hit.damage;
            }
        });
        let targets = Vec::from_iter(world.spawn_batch((0..TRIGGERS).map(|_| Count(0))));
        world.flush();
        step(world, move |world| {
            targets.iter().for_each(|&entity| world.trigger(Hit { entity, damage: 3 }));
            world.get::<Count>(targets[TRIGGERS - 1]).unwrap().0
        })
    }

    fn grow(world: &mut World, nodes: &mut Vec<Entity>) {
        nodes.clear();
        nodes.push(world.spawn(Count(0)).id());
        for node in 1..NODES {
            nodes.push(world.spawn((Count(0), ChildOf(nodes[parent_of(node)]))).id());
        }
    }

    pub fn spawn_children() -> Step {
        step((World::new(), Vec::new()), |(world, nodes)| {
            grow(world, nodes);
            let children = world.get::<Children>(nodes[1]).unwrap().len();
            untimed(|| _ = world.despawn(nodes[0]));
            children as u64
        })
    }

    pub fn descendants(depth_first: bool) -> Step {
        let (mut world, mut nodes) = (World::new(), Vec::new());
        grow(&mut world, &mut nodes);
        let (root, mut children) = (nodes[0], world.query::<&Children>());
        step(world, move |world| {
            let tree = children.query(world);
            (match depth_first {
                true => tree.iter_descendants_depth_first(root).map(std::hint::black_box).count(),
                false => tree.iter_descendants(root).map(std::hint::black_box).count(),
            }) as u64
        })
    }
}

pub fn features() -> Vec<Duel> {
    vec![
        Duel::new("timers: 1M, of which 1,000 are due", "bevy `Timer`", || {
            [ours::timers(), bevy::timers()]
        }),
        Duel::new("observers: 100,000 calls of `trigger_on`", "bevy", || {
            [ours::triggers(), bevy::triggers()]
        }),
        Duel::new("children: 100,000 calls of `spawn_child`", "bevy", || {
            [ours::spawn_children(), bevy::spawn_children()]
        }),
        Duel::new(
            "children: walking 100,000 `descendants`",
            "bevy depth first | bevy breadth first",
            || [ours::descendants(), bevy::descendants(true), bevy::descendants(false)],
        ),
        Duel::new("100,000 spawns that none of 50 hooks and observers matches", "no hooks", || {
            [true, false].map(ours::unwatched_spawns)
        }),
    ]
}
