//! Relations and initializers.

use super::{Duel, step};
use crate::timing::untimed;
use peers::{Step, data::mix};
use std::hint::black_box;

const HOLDERS: usize = 100_000;
const TARGETS: usize = 10_000;

/// Each holder's target in one round, in no order.
fn choices(round: u64) -> impl Iterator<Item = usize> {
    (0..HOLDERS as u64).map(move |holder| mix(holder + (round << 32)) as usize % TARGETS)
}

/// A world of holders and targets. After each call, a target's holders can be listed at once.
trait Linked: 'static {
    fn new() -> Self;
    fn set(&mut self);
    fn retarget(&mut self, round: u64);
    /// Visits the holders of each target, and gives a checksum of how many each has.
    fn list(&mut self) -> u64;
    fn despawn_targets(&mut self);
    /// How many entities have the relation.
    fn holders(&mut self) -> u64;
}

fn weigh(counts: impl Iterator<Item = usize>) -> u64 {
    counts.zip(1..).map(|(count, weight)| count as u64 * weight).sum()
}

/// Times `work` on a new world.
fn once<W: Linked>(prepare: fn(&mut W), work: fn(&mut W), look: fn(&mut W) -> u64) -> Step {
    Box::new(move || {
        let (mut world, mut seen) = (None, 0);
        untimed(|| prepare(world.insert(W::new())));
        world.iter_mut().for_each(work);
        untimed(|| seen = world.take().map_or(0, |mut world| look(&mut world)));
        seen
    })
}

fn set<W: Linked>() -> Step {
    once(|_| {}, W::set, W::list)
}

fn linked<W: Linked>() -> W {
    let mut world = W::new();
    world.set();
    world
}

fn retarget<W: Linked>() -> Step {
    let work = |(world, round): &mut (W, u64)| {
        *round += 1;
        world.retarget(*round);
    };
    peers::writing((linked(), 0), work, |(world, _)| world.list())
}

fn list<W: Linked>() -> Step {
    step(linked(), W::list)
}

fn clean_up<W: Linked>() -> Step {
    once(W::set, W::despawn_targets, |world| HOLDERS as u64 - world.holders())
}

mod ours {
    use super::*;
    use ecs::prelude::*;
    use keyed::{Data, one_thread};

    #[derive(Component)]
    #[relation]
    struct Targets(Entity);

    #[derive(Component)]
    #[relation(on_despawn = despawn)]
    struct Rides(Entity);

    pub struct Links(World, Vec<Entity>, Vec<Entity>);

    impl Links {
        /// What the peers do at each change, we leave to a sync point and to the next lookup.
        fn catch_up(&mut self) {
            self.0.run(|targets: Lookup<Targets>| _ = black_box(targets.len())).unwrap();
        }
    }

    impl Linked for Links {
        fn new() -> Self {
            let mut world = one_thread();
            let [holders, targets] = [HOLDERS, TARGETS]
                .map(|count| world.spawn_batch((0..count).map(|_| Data(0.0))).to_vec());
            Self(world, holders, targets)
        }

        fn set(&mut self) {
            for (&holder, target) in self.1.iter().zip(choices(0)) {
                self.0.insert(holder, Targets(self.2[target])).unwrap();
            }
            self.catch_up();
        }

        fn retarget(&mut self, round: u64) {
            let mut rows = self.0.query::<&mut Targets>();
            for (&holder, target) in self.1.iter().zip(choices(round)) {
                rows.get_mut(holder).unwrap().0 = self.2[target];
            }
            drop(rows);
            self.catch_up();
        }

        fn list(&mut self) -> u64 {
            let lookup = self.0.lookup::<Targets, Entity>();
            weigh(self.2.iter().map(|&target| lookup.find(target).map(black_box).count()))
        }

        fn despawn_targets(&mut self) {
            self.2.iter().for_each(|&target| self.0.despawn(target).unwrap());
            self.catch_up();
        }

        fn holders(&mut self) -> u64 {
            self.0.query::<&Targets>().len() as u64
        }
    }

    pub fn chain(length: usize) -> Step {
        step(one_thread(), move |world| {
            let first = world.spawn(());
            (0..length).fold(first, |last, _| world.spawn(Rides(last)));
            world.despawn(first).unwrap();
            (length - world.len()) as u64
        })
    }

    #[derive(Resource)]
    struct Sum(f32);

    pub fn spawn_under_hook(batch: bool) -> Step {
        let new = || {
            let mut world = one_thread();
            world.insert_resource(Sum(0.0));
            world.add_initializer(|data: &Data, mut sum: ResMut<Sum>| sum.0 += data.0);
            world
        };
        let fill = move |world: &mut World| match batch {
            true => _ = world.spawn_batch((0..HOLDERS).map(|_| Data(1.0))),
            false => (0..HOLDERS).for_each(|_| _ = world.spawn(Data(1.0))),
        };
        peers::filling(new, fill, |world| world.resource::<Sum>().unwrap().0 as u64)
    }
}

mod bevy {
    use super::*;
    use bevy_ecs::prelude::*;

    #[derive(Component)]
    struct Data(f32);

    #[derive(Component)]
    #[relationship(relationship_target = TargetedBy)]
    struct Targets(Entity);

    #[derive(Component)]
    #[relationship_target(relationship = Targets)]
    struct TargetedBy(Vec<Entity>);

    pub struct Links(World, Vec<Entity>, Vec<Entity>, QueryState<&'static TargetedBy>);

    impl Linked for Links {
        fn new() -> Self {
            let mut world = World::new();
            let [holders, targets] = [HOLDERS, TARGETS]
                .map(|count| world.spawn_batch((0..count).map(|_| Data(0.0))).collect());
            let lists = world.query();
            Self(world, holders, targets, lists)
        }

        fn set(&mut self) {
            self.retarget(0);
        }

        fn retarget(&mut self, round: u64) {
            for (&holder, target) in self.1.iter().zip(choices(round)) {
                self.0.entity_mut(holder).insert(Targets(self.2[target]));
            }
        }

        fn list(&mut self) -> u64 {
            let lists = self.3.query(&self.0);
            let count = |list: &TargetedBy| list.iter().map(black_box).count();
            weigh(self.2.iter().map(|&target| lists.get(target).map_or(0, count)))
        }

        fn despawn_targets(&mut self) {
            self.2.iter().for_each(|&target| _ = self.0.despawn(target));
        }

        fn holders(&mut self) -> u64 {
            self.0.query::<&Targets>().iter(&self.0).count() as u64
        }
    }

    #[derive(Resource)]
    struct Sum(f32);

    pub fn spawn_under_hook(batch: bool) -> Step {
        let new = || {
            let mut world = World::new();
            world.insert_resource(Sum(0.0));
            world.add_observer(|added: On<Add<Data>>, data: Query<&Data>, mut sum: ResMut<Sum>| {
                sum.0 += data.get(added.entity).unwrap().0;
            });
            world
        };
        let fill = move |world: &mut World| match batch {
            true => _ = world.spawn_batch((0..HOLDERS).map(|_| Data(1.0))),
            false => (0..HOLDERS).for_each(|_| _ = world.spawn(Data(1.0))),
        };
        peers::filling(new, fill, |world| world.resource::<Sum>().0 as u64)
    }
}

mod flecs {
    use super::*;
    use flecs_ecs::prelude::{flecs, *};

    #[derive(Component)]
    struct Data(#[allow(dead_code)] f32);

    /// With `IN_SETS`, a pair does not make a table for each target.
    pub struct Links<const IN_SETS: bool>(World, Vec<Entity>, Vec<Entity>, Entity);

    impl<const IN_SETS: bool> Linked for Links<IN_SETS> {
        fn new() -> Self {
            let world = World::new();
            let relation = world.entity().add_trait::<flecs::Exclusive>();
            if IN_SETS {
                relation.add_trait::<flecs::DontFragment>();
            }
            let [holders, targets] = [HOLDERS, TARGETS]
                .map(|count| (0..count).map(|_| world.entity().set(Data(0.0)).id()).collect());
            let relation = relation.id();
            Self(world, holders, targets, relation)
        }

        fn set(&mut self) {
            self.retarget(0);
        }

        fn retarget(&mut self, round: u64) {
            for (&holder, target) in self.1.iter().zip(choices(round)) {
                self.0.entity_from_id(holder).add((self.3, self.2[target]));
            }
        }

        fn list(&mut self) -> u64 {
            weigh(self.2.iter().map(|&target| {
                let mut count = 0;
                self.0.entity_from_id(target).each_child_of(self.3, |holder| {
                    count += usize::from(*black_box(holder.id()) != 0)
                });
                count
            }))
        }

        fn despawn_targets(&mut self) {
            self.2.iter().for_each(|&target| self.0.entity_from_id(target).destruct());
        }

        fn holders(&mut self) -> u64 {
            let holds =
                |holder: &&Entity| self.0.entity_from_id(**holder).target(self.3, 0).is_some();
            self.1.iter().filter(holds).count() as u64
        }
    }
}

pub fn features() -> Vec<Duel> {
    macro_rules! against_all {
        ($name:literal, $work:ident) => {
            Duel::new($name, "bevy relationship | flecs pair | flecs pair in sets", || {
                [
                    $work::<ours::Links>(),
                    $work::<bevy::Links>(),
                    $work::<flecs::Links<false>>(),
                    $work::<flecs::Links<true>>(),
                ]
            })
        };
    }
    let under_hook = |name, batch| {
        Duel::new(name, "bevy observer", move || {
            [ours::spawn_under_hook(batch), bevy::spawn_under_hook(batch)]
        })
    };
    vec![
        against_all!("relations: set 100,000, on 10,000 targets", set),
        against_all!("relations: retarget them", retarget),
        against_all!("relations: list each target's holders", list),
        against_all!("relations: despawn the targets", clean_up),
        under_hook("initializer: 100,000 spawns", false),
        under_hook("initializer: a batch of 100,000", true),
    ]
}

pub fn growth() -> Duel {
    Duel::new("a chain of 1M relations, built and despawned", "one of 100,000", || {
        [ours::chain(1_000_000), ours::chain(100_000)]
    })
    .unlike()
}
