//! Components that point at entities.

use ecs::prelude::*;
use serde::{Deserialize, Serialize};
use std::sync::{Arc, Mutex};

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(save, clone)]
#[relation]
struct Targets(Entity);

#[relation(on_despawn = despawn)]
#[derive(Component)]
struct CarriedBy {
    #[target]
    owner: Entity,
    slot: u8,
}

#[derive(Component, Clone, Debug, PartialEq)]
#[relation(on_despawn = remove)]
struct Allies(Vec<Entity>);

#[derive(Component)]
#[component(sparse)]
#[relation]
struct Follows(u8, #[target] Option<Entity>);

fn carried_by(owner: Entity) -> CarriedBy {
    CarriedBy { owner, slot: 0 }
}

fn spawn<const N: usize>(world: &mut World) -> [Entity; N] {
    std::array::from_fn(|_| world.spawn(()))
}

fn target_of(world: &World, holder: Entity) -> Option<Entity> {
    world.get::<Targets>(holder).ok().map(|targets| targets.0)
}

type Log<T> = Arc<Mutex<Vec<T>>>;

fn log_finalized<T: Component>(world: &mut World) -> Log<(Entity, Cause)> {
    let log = Log::default();
    let own = log.clone();
    world.add_finalizer(move |entity: Entity, _: &T, cause: Cause| {
        own.lock().unwrap().push((entity, cause))
    });
    log
}

#[test]
fn a_relation_is_its_own_index_through_plain_writes() {
    let mut world = World::new();
    let [orc, elf] = spawn(&mut world);
    let [one, two] =
        [orc, orc].map(|target| world.spawn((Targets(target), CarriedBy { owner: elf, slot: 3 })));
    assert!(world.lookup::<Targets, Entity>().find(orc).eq([one, two]));
    world.get_mut::<Targets>(one).unwrap().0 = elf;
    assert!(world.lookup::<Targets, Entity>().find(orc).eq([two]));
    assert!(world.lookup::<Targets, Entity>().find(elf).eq([one]));
    assert!(world.lookup::<CarriedBy, &CarriedBy>().find(elf).map(|own| own.slot).eq([3, 3]));
}

#[test]
fn lists_and_options_are_found_under_each_target_once() {
    let mut world = World::new();
    let [a, b] = spawn(&mut world);
    let both = world.spawn((Allies(vec![a, b, a]), Follows(0, None)));
    let one = world.spawn((Allies(vec![b]), Follows(0, Some(a))));
    assert!(world.lookup::<Allies, Entity>().find(a).eq([both]));
    assert!(world.lookup::<Allies, Entity>().find(b).eq([both, one]));
    assert!(world.lookup::<Follows, Entity>().find(a).eq([one]));
}

#[test]
fn a_despawn_removes_the_component_or_sets_none_or_takes_the_entries() {
    let mut world = World::new();
    let [gone, other] = spawn(&mut world);
    let holder =
        world.spawn((Targets(gone), Allies(vec![gone, other, gone]), Follows(7, Some(gone))));
    let bystander = world.spawn(Targets(other));
    world.despawn(gone).unwrap();
    assert!(!world.has::<Targets>(holder));
    assert_eq!(world.get::<Allies>(holder).unwrap().0, [other]);
    assert!(matches!(*world.get::<Follows>(holder).unwrap(), Follows(7, None)));
    assert_eq!(target_of(&world, bystander), Some(other));
    assert_eq!(
        (world.lookup::<Allies, Entity>().len(), world.lookup::<Follows, Entity>().len()),
        (1, 0)
    );
}

#[test]
fn change_filters_and_readers_see_the_cleaning_up() {
    let mut world = World::new();
    let [gone] = spawn(&mut world);
    let holder = world.spawn((Targets(gone), Allies(vec![gone])));
    let log = Log::default();
    let own = log.clone();
    world.add_systems(
        move |changed: Query<Entity, Changed<Allies>>, mut removed: Removed<Targets>| {
            *own.lock().unwrap() = changed.iter().chain(removed.read()).collect();
        },
    );
    world.tick().unwrap();
    world.despawn(gone).unwrap();
    world.tick().unwrap();
    assert_eq!(*log.lock().unwrap(), [holder, holder]);
}

#[test]
fn each_despawn_of_a_run_sees_the_writes_and_moves_before_it() {
    let mut world = World::new();
    let [a, b, c, d] = spawn(&mut world);
    let holders = [a, b, b, c].map(|target| world.spawn(Targets(target)));
    world.despawn(a).unwrap();
    world.remove::<Targets>(holders[1]).unwrap();
    world.insert(holders[2], Global).unwrap();
    world.despawn(holders[3]).unwrap();
    let heir = world.spawn(());
    world.despawn(c).unwrap();
    world.insert(heir, Targets(d)).unwrap();
    world.get_mut::<Targets>(holders[2]).unwrap().0 = d;
    world.despawn(b).unwrap();
    assert_eq!([heir, holders[2]].map(|own| target_of(&world, own)), [Some(d); 2]);
    world.shrink_to_fit();
    world.despawn(d).unwrap();
    assert!(world.query::<&Targets>().is_empty());
}

#[test]
fn a_run_of_despawns_costs_the_index_no_upkeep() {
    let mut world = World::new();
    let targets: [_; 100] = spawn(&mut world);
    targets.iter().for_each(|&target| _ = world.spawn(Targets(target)));
    targets.iter().for_each(|&target| world.despawn(target).unwrap());
    assert_eq!(world.index_stats::<Targets>().unwrap().rows_examined, 100);
    assert!(world.lookup::<Targets, Entity>().is_empty());
}

#[test]
fn by_commands_a_new_target_after_the_despawn_of_the_old_one_stays() {
    let mut world = World::new();
    let [a, b] = spawn(&mut world);
    let hero = world.spawn(Targets(a));
    let retarget = move |mut commands: Commands| {
        commands.despawn(a);
        commands.insert(hero, Targets(b));
    };
    world.run(retarget).unwrap();
    assert_eq!(target_of(&world, hero), Some(b));
}

#[test]
fn a_dead_target_gets_the_same_treatment_by_the_end_of_the_next_sync_point() {
    let mut world = World::new();
    let [bunker, unit, cargo, live] = spawn(&mut world);
    let written = world.spawn(Allies(vec![live]));
    let give = move |mut commands: Commands, mut allies: Query<&mut Allies>| {
        allies.get_mut(written).unwrap().0.push(bunker);
        commands.despawn(bunker);
        commands.insert(unit, Targets(bunker));
        commands.insert(cargo, carried_by(bunker));
    };
    let check = move |targets: Query<&Targets>| assert!(targets.is_empty());
    world.run((give, SyncPoint, check)).unwrap();
    assert!(!world.contains(cargo));

    world.get_mut::<Allies>(written).unwrap().0.push(cargo);
    world.despawn(unit).unwrap();
    world.insert(written, Global).unwrap();
    world.run(()).unwrap();
    assert_eq!(world.get::<Allies>(written).unwrap().0, [live]);
}

#[test]
fn a_target_that_a_later_command_spawns_is_not_dead() {
    let mut world = World::new();
    let [old] = spawn(&mut world);
    let holder = world.spawn((Allies(vec![old]), Targets(old)));
    let swap = |mut rows: Query<(&mut Allies, &mut Targets)>, mut commands: Commands| {
        for (allies, targets) in &mut rows {
            commands.despawn(targets.0);
            targets.0 = commands.spawn(());
            allies.0.push(targets.0);
        }
    };
    world.run(swap).unwrap();
    let new = target_of(&world, holder).unwrap();
    assert!(world.contains(new));
    assert_eq!(world.get::<Allies>(holder).unwrap().0, [new]);
    world.despawn(new).unwrap();
    assert_eq!(target_of(&world, holder), None);
}

#[test]
fn a_cycle_ends_and_each_finalizer_runs_once() {
    let mut world = World::new();
    let log = log_finalized::<CarriedBy>(&mut world);
    let [a, b, alone] = spawn(&mut world);
    for (holder, owner) in [(a, b), (b, a), (alone, alone)] {
        world.insert(holder, carried_by(owner)).unwrap();
    }
    world.despawn(a).unwrap();
    world.despawn(alone).unwrap();
    assert!(world.is_empty());
    assert_eq!(*log.lock().unwrap(), [a, b, alone].map(|own| (own, Cause::Despawned)));
}

#[test]
fn a_chain_of_a_million_ends_without_recursion() {
    let mut world = World::new();
    let log = log_finalized::<CarriedBy>(&mut world);
    let [first] = spawn(&mut world);
    (0..1_000_000).fold(first, |last, _| world.spawn(carried_by(last)));
    world.despawn(first).unwrap();
    assert!(world.is_empty());
    assert_eq!(log.lock().unwrap().len(), 1_000_000);
}

#[test]
fn descendants_are_cleaned_up_after_on_both_sides() {
    let mut world = World::new();
    let [ship, deck, gem, above] = spawn(&mut world);
    let chest = world.spawn(carried_by(deck));
    let [at_deck, at_gem] = [deck, gem].map(|target| world.spawn(Targets(target)));
    for (child, parent) in [(deck, ship), (gem, chest), (ship, above)] {
        world.set_parent(child, parent).unwrap();
    }
    world.insert(above, carried_by(gem)).unwrap();
    world.despawn(ship).unwrap();
    assert_eq!(world.len(), 2);
    assert_eq!([at_deck, at_gem].map(|own| target_of(&world, own)), [None; 2]);
}

#[test]
fn hooks_run_for_the_removal_and_their_commands_before_the_despawn_returns() {
    #[initializer(with = Global, not = Targets)]
    fn retarget(entity: Entity, others: Query<Entity, Without<Global>>, mut commands: Commands) {
        others.iter().take(1).for_each(|other| commands.insert(entity, Targets(other)));
    }

    let mut world = World::new();
    let [first, second] = spawn(&mut world);
    let hero = world.spawn((Global, Targets(first)));
    let log = log_finalized::<Targets>(&mut world);
    world.add_initializer(retarget);
    world.despawn(first).unwrap();
    assert_eq!(*log.lock().unwrap(), [(hero, Cause::Removed)]);
    assert_eq!(target_of(&world, hero), Some(second));
}

#[test]
fn a_hook_that_gives_the_dead_target_back_for_ever_is_cut() {
    let mut world = World::new();
    let [dead] = spawn(&mut world);
    world.add_finalizer(|entity: Entity, targets: &Targets, mut commands: Commands| {
        commands.insert(entity, targets.clone())
    });
    world.spawn(Targets(dead));
    world.despawn(dead).unwrap();
    let error = world.run(()).unwrap_err();
    assert!(matches!(error.failures(), [Failure::EndlessChain { .. }]), "{error}");
}

#[test]
fn relations_work_after_a_restore_and_in_a_world_that_only_loaded_them() {
    let mut world = World::new();
    let [orc, dead] = spawn(&mut world);
    world.despawn(dead).unwrap();
    let [hero, late] = [orc, dead].map(|target| world.spawn(Targets(target)));
    let (snapshot, file) =
        (world.snapshot().unwrap(), crate::saving::format::Format::ALL[0].save(&world).unwrap());
    let mut other = World::new();
    other.register::<Targets>();
    crate::saving::format::Format::ALL[0].load(&mut other, &file).unwrap();
    for _ in 0..3 {
        for world in [&mut world, &mut other] {
            world.run(()).unwrap();
            assert_eq!([hero, late].map(|own| target_of(world, own)), [Some(orc), None]);
            world.despawn(orc).unwrap();
            assert_eq!(target_of(world, hero), None);
        }
        world.restore(&snapshot).unwrap();
        crate::saving::format::Format::ALL[0].load(&mut other, &file).unwrap();
    }
}

#[test]
fn a_move_to_another_world_is_a_despawn_to_those_that_stay() {
    let (mut world, mut other) = (World::new(), World::new());
    let [ship, harbour] = spawn(&mut world);
    let crew = world.spawn((carried_by(ship), Allies(vec![harbour, ship])));
    world.set_parent(crew, ship).unwrap();
    let (gunner, barnacle) = (world.spawn(Targets(crew)), world.spawn(carried_by(ship)));
    let ship = world.move_to(ship, &mut other).unwrap();
    assert_eq!((target_of(&world, gunner), world.contains(barnacle)), (None, false));

    other.run(()).unwrap();
    let crew = other.lookup::<CarriedBy, Entity>().find(ship).next().unwrap();
    assert_eq!(other.get::<Allies>(crew).unwrap().0, [ship]);
}

#[test]
fn a_relation_may_live_on_a_named_thread() {
    #[derive(Component)]
    #[component(thread = "audio")]
    #[relation(on_despawn = despawn)]
    struct Voice(#[target] Entity, #[allow(dead_code)] std::cell::Cell<u8>);

    let mut world = World::new();
    let [singer] = spawn(&mut world);
    world.spawn(Voice(singer, 0.into()));
    world.despawn(singer).unwrap();
    assert!(world.is_empty());
}

#[cfg(not(target_family = "wasm"))]
#[test]
fn away_from_home_a_despawn_that_would_move_a_local_value_changes_nothing() {
    #[derive(Component)]
    #[component(thread = "world")]
    struct Window;

    let mut world = World::new();
    let [orc] = spawn(&mut world);
    let holder = world.spawn((Window, Targets(orc)));
    std::thread::scope(|scope| scope.spawn(|| world.despawn(orc)).join().unwrap_err());
    assert_eq!(target_of(&world, holder), Some(orc));
    world.despawn(orc).unwrap();
    assert_eq!(target_of(&world, holder), None);
}

/// A hundred entities, and one that lists them all.
fn long_list(world: &mut World) -> (Vec<Entity>, Entity) {
    let allies = world.spawn_batch((0..100).map(|_| ())).to_vec();
    (allies.clone(), world.spawn(Allies(allies)))
}

#[test]
fn a_long_list_is_right_wherever_code_can_see_it_between_despawns() {
    let mut world = World::new();
    let (allies, chief) = long_list(&mut world);
    let lengths = Log::default();
    let (of_hook, of_closure, expected) = (lengths.clone(), lengths.clone(), allies[7..].to_vec());
    world.add_finalizer(move |_: &Follows, lists: Query<&Allies>| {
        of_hook.lock().unwrap().push(lists.single().unwrap().0.len());
    });
    let follower = world.spawn(Follows(0, None));
    let disband = move |mut commands: Commands| {
        allies[..2].iter().for_each(|&ally| commands.despawn(ally));
        commands.despawn(follower);
        allies[2..4].iter().for_each(|&ally| commands.despawn(ally));
        let (lengths, next) = (of_closure.clone(), allies[4]);
        commands.queue(move |world| {
            lengths.lock().unwrap().push(world.get::<Allies>(chief).unwrap().0.len());
            world.despawn(next).unwrap();
            lengths.lock().unwrap().push(world.get::<Allies>(chief).unwrap().0.len());
        });
        allies[5..7].iter().for_each(|&ally| commands.despawn(ally));
    };
    world.run_once(disband).unwrap();
    assert_eq!(*lengths.lock().unwrap(), [98, 96, 95]);
    assert_eq!(world.get::<Allies>(chief).unwrap().0, expected);
}

#[test]
fn a_long_list_is_right_after_the_despawns_of_a_hook() {
    let mut world = World::new();
    let (allies, chief) = long_list(&mut world);
    // Its commands are applied before the direct call returns.
    world.add_finalizer(move |_: &Follows, mut commands: Commands| {
        for &ally in &allies {
            commands.despawn(ally);
            commands.spawn(());
        }
    });
    let follower = world.spawn(Follows(0, None));
    world.despawn(follower).unwrap();
    assert_eq!(world.get::<Allies>(chief).unwrap().0, []);
    assert!(world.lookup::<Allies, Entity>().is_empty());
}
