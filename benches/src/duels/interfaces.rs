//! Sparse components and relations through each interface, and what a move costs its watchers.

use super::{Duel, step};
use ecs::dynamic::{ComponentSpec, Schema, Value};
use ecs::prelude::*;
use keyed::*;
use peers::data::{id, picks};
use peers::{HashMap, Step, there_and_back, writing};

#[derive(Component, Default)]
struct Plain(u32);

#[derive(Component, Default)]
#[component(sparse)]
struct Sparse(u32);

trait Amount: Component + Default + Send {
    const IS_SPARSE: bool;

    fn get(&self) -> u32;
}

macro_rules! amounts {
    ($($type:ty: $is_sparse:literal),*) => {$(
        impl Amount for $type {
            const IS_SPARSE: bool = $is_sparse;

            fn get(&self) -> u32 {
                self.0 + 1
            }
        }
    )*};
}
amounts!(Plain: false, Sparse: true);

#[derive(Component)]
#[relation]
struct Follows(Entity);

#[derive(Component, Clone, PartialEq)]
struct Level(u32);

#[derive(Resource)]
struct Sum(u64);

/// Children of one root, which is the first entity.
fn family(n: usize) -> (World, Vec<Entity>) {
    let mut world = one_thread();
    world.insert_resource(Sum(0));
    let all = world.spawn_batch((0..n).map(|i| (Id(id(i)), Health(1), Level(0)))).to_vec();
    all[1..].iter().for_each(|&child| world.set_parent(child, all[0]).unwrap());
    (world, all)
}

/// About a third of them, with no pattern.
fn third(all: &[Entity]) -> Vec<Entity> {
    all.iter().copied().filter(|own| (id(own.index() as usize) >> 32).is_multiple_of(3)).collect()
}

fn total_health(world: &mut World) -> u64 {
    world.query::<&Health>().iter().map(|health| u64::from(health.0)).sum()
}

fn take_sum(world: &mut World) -> u64 {
    std::mem::take(&mut world.resource_mut::<Sum>().unwrap().0)
}

fn iterate<T: Amount>(n: usize, way: &'static str) -> Step {
    let (mut world, all) = family(n);
    third(&all).into_iter().for_each(|own| world.insert(own, T::default()).unwrap());
    let heal = |health: &mut Health, by: &T| health.0 = health.0.wrapping_add(by.get());
    let work = move |world: &mut World| match way {
        "a query" => world.query::<(&mut Health, &T)>().for_each(|(own, by)| heal(own, by)),
        "a row system" => world.run(heal).unwrap(),
        "a scope" => {
            let scope = world.scope(all[0]).unwrap();
            scope.query::<(&mut Health, &T)>().for_each(|(own, by)| heal(own, by));
        }
        _ => {
            let mut plan = world.plan();
            let (health, by) = (plan.ask::<&mut Health>(), plan.ask::<&T>());
            plan.claim().iter_mut().for_each(|mut row| {
                let by = row.get(by).get();
                row.get_mut(health).0 += by;
            });
        }
    };
    writing(world, work, total_health)
}

fn toggle<T: Amount>(n: usize, way: &'static str) -> Step {
    let (mut world, all) = family(n);
    let spec = ComponentSpec::new("amount", Schema::U32);
    let amount = world.register_dynamic(if T::IS_SPARSE { spec.sparse() } else { spec }).unwrap();
    let change = move |(world, some): &mut (World, &'static [Entity]), adds: bool| {
        let some = some.iter().copied();
        match (way, adds) {
            ("the world", true) => some.for_each(|own| world.insert(own, T::default()).unwrap()),
            ("the world", false) => some.for_each(|own| _ = world.remove::<T>(own).unwrap()),
            ("commands", _) => {
                let queue = move |mut commands: Commands| match adds {
                    true => some.clone().for_each(|own| commands.insert(own, T::default())),
                    false => some.clone().for_each(|own| commands.remove::<T>(own)),
                };
                world.run(queue).unwrap();
            }
            (_, true) => {
                some.for_each(|own| world.insert_dynamic(own, amount, Value::U64(1)).unwrap())
            }
            (_, false) => some.for_each(|own| _ = world.remove_dynamic(own, amount).unwrap()),
        }
    };
    let count = move |(world, some): &mut (World, &'static [Entity])| {
        let dynamic = some.iter().filter(|&&own| world.has_dynamic(own, amount)).count();
        (dynamic + world.query::<&T>().len()) as u64
    };
    let state = (world, &*third(&all).leak());
    there_and_back(
        state,
        move |state| change(state, true),
        move |state| change(state, false),
        count,
    )
}

/// The health of the holders of each of a tenth as many targets.
fn list(n: usize, way: &'static str) -> [Step; 2] {
    let target_of = move |i: usize| (id(i) >> 32) as usize % (n / 10);
    let (mut world, all) = family(n);
    (0..n).for_each(|i| world.insert(all[i], Follows(all[target_of(i)])).unwrap());
    let (root, targets) = (all[0], &*all[..n / 10].to_vec().leak());
    let sum = move |lookup: &Lookup<Follows, &Health>| -> u64 {
        targets.iter().flat_map(|&own| lookup.find(own)).map(|own| u64::from(own.0)).sum()
    };
    let ours = step(world, move |world| match way {
        "the world" => sum(&world.lookup()),
        "a scope" => sum(&world.scope(root).unwrap().lookup()),
        _ => {
            let count = |own: Entity, lookup: Lookup<Follows, &Health>, mut sum: ResMut<Sum>| {
                sum.0 += lookup.find(own).map(|own| u64::from(own.0)).sum::<u64>();
            };
            world.run(count).unwrap();
            take_sum(world)
        }
    });

    let mut world = hecs::World::new();
    let all: Vec<_> = world.spawn_batch((0..n).map(|_| (Health(1),))).collect();
    let mut map = HashMap::<_, Vec<_>>::new();
    (0..n).for_each(|i| map.entry(all[target_of(i)]).or_default().push(all[i]));
    // A row system asks about every entity.
    let asked = if way == "a row system" { n } else { n / 10 };
    let theirs = step(world, move |world| {
        let view = world.view_mut::<&Health>();
        let holders = all[..asked].iter().filter_map(|own| map.get(own)).flatten();
        holders.map(|&own| u64::from(view.get(own).unwrap().0)).sum()
    });
    [ours, theirs]
}

/// Adds an ordinary component to a tenth of the rows, or takes it away, and then runs the watcher.
fn moves(n: usize, watch: fn(&mut World)) -> Step {
    let (world, all) = family(n);
    let mut some: Vec<_> = picks(n).into_iter().take(n / 10).map(|i| all[i]).collect();
    some.sort_unstable_by_key(|own| id(own.index() as usize));
    some.dedup();
    there_and_back(
        (world, some),
        move |(world, some)| {
            some.iter().for_each(|&own| world.insert(own, Plain(0)).unwrap());
            watch(world);
        },
        move |(world, some)| {
            some.iter().for_each(|&own| _ = world.remove::<Plain>(own).unwrap());
            watch(world);
        },
        |(world, _)| world.query::<&Plain>().len() as u64,
    )
}

fn of_size(n: usize) -> Vec<Duel> {
    const ORDINARY: &str = "an ordinary component";
    let iterating = ["a query", "a row system", "a scope", "a dynamic query"].map(|way| {
        let name = format!("sparse: iterate a third of {n} through {way}");
        Duel::new(name, ORDINARY, move || [iterate::<Sparse>(n, way), iterate::<Plain>(n, way)])
    });
    let toggling = ["the world", "commands", "dynamic calls"].map(|way| {
        let name = format!("sparse: add to and remove from a third of {n} through {way}");
        Duel::new(name, ORDINARY, move || [toggle::<Sparse>(n, way), toggle::<Plain>(n, way)])
    });
    let listing = ["the world", "a row system", "a scope"].map(|way| {
        Duel::new(format!("relations: list {n} through {way}"), "hecs+map", move || list(n, way))
    });
    let watchers: [(_, fn(&mut World)); 2] = [
        ("an index", |world| _ = world.lookup::<ById, Entity>()),
        ("`Changed`", |world| world.run(|_: Query<&Level, Changed<Level>>| ()).unwrap()),
    ];
    let moving = watchers.map(|(watcher, watch)| {
        let name = format!("move a tenth of {n} rows under {watcher}");
        Duel::new(name, "under none", move || [moves(n, watch), moves(n, |_| ())])
    });
    iterating.into_iter().chain(toggling).chain(listing).chain(moving).collect()
}

pub fn wide() -> Vec<Duel> {
    [2_000, 400_000].into_iter().flat_map(of_size).collect()
}
