//! Entities that are out of the world, in memory.

use crate::common::{Counted, Drops, failures, list, panic_message};
use ecs::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, PartialEq, Debug, Serialize, Deserialize)]
#[component(clone, save)]
struct Ore(u32);

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(clone, save)]
#[relation]
struct Feeds(Entity);

#[derive(Component)]
#[relation(on_despawn = despawn)]
struct StandsOn(Entity);

#[derive(Component, Default)]
#[component(transient)]
struct Sprite;

#[derive(Resource, Default)]
#[resource(transient)]
struct Log(Vec<(&'static str, Entity)>);

#[index(key = Ore, unique)]
struct ByOre;

fn log(world: &World) -> Vec<(&'static str, Entity)> {
    std::mem::take(&mut world.resource_mut::<Log>().unwrap().0)
}

#[test]
fn an_unloaded_entity_keeps_its_id_and_its_place() {
    let mut world = World::new();
    let map = world.spawn(());
    let [west, middle, east] = [1, 2, 3].map(|ore| world.spawn_child(map, Ore(ore)).unwrap());
    let chest = world.spawn_child(middle, (Ore(4), Disabled)).unwrap();
    let chunk = world.unload([chest, middle, middle]).unwrap();
    assert_eq!((chunk.len(), world.len()), (2, 3));
    assert!(world.is_unloaded(chest) && !world.contains(chest) && !world.is_unloaded(west));
    assert!(world.children(map).eq([west, east]) && world.descendants(map).eq([west, east]));
    assert_eq!(world.get::<Ore>(chest).err(), Some(EntityError::Unloaded(chest)));
    assert_eq!(world.query::<&Ore>().get(middle), Err(EntityError::Unloaded(middle)));
    assert_eq!(world.set_parent(west, middle), Err(EntityError::Unloaded(middle)));
    assert_eq!(
        world.unload([middle]).err(),
        Some(SaveError::Entity(EntityError::Unloaded(middle)))
    );
    let refused = world.run(move |mut commands: Commands| commands.insert(chest, Ore(9)));
    assert_eq!(failures(refused), [Failure::Command { error: EntityError::Unloaded(chest) }]);
    assert_eq!(world.scope(map).unwrap().query::<&Ore>().len(), 2);
    assert_eq!(
        world.move_to(map, &mut World::new()),
        Err(SaveError::Entity(EntityError::Unloaded(middle)))
    );
    assert_eq!(world.scene([map]).unwrap().len(), 3);
    assert!(![middle, chest].map(Entity::index).contains(&world.spawn(()).index()));

    world.reload(chunk).unwrap();
    assert!(world.descendants(map).eq([west, middle, chest, east]));
    assert!(world.has::<Disabled>(chest) && *world.get::<Ore>(chest).unwrap() == Ore(4));
}

#[test]
fn relations_stay_and_chunks_return_in_any_order() {
    for order in [[0, 1], [1, 0]] {
        let mut world = World::new();
        let chest = world.spawn(Ore(0));
        let (furnace, belt) = (world.spawn(Feeds(chest)), world.spawn(Feeds(chest)));
        let mut chunks = [furnace, chest].map(|root| world.unload([root]).ok());
        world.tick().unwrap();
        assert_eq!(list(world.lookup::<Feeds, Entity>().find(chest)), [belt]);
        for at in order {
            world.reload(chunks[at].take().unwrap()).unwrap();
            world.tick().unwrap();
        }
        assert_eq!(list(world.lookup::<Feeds, Entity>().find(chest)), [furnace, belt]);
    }
}

#[test]
fn a_child_can_return_before_its_parent() {
    let mut world = World::new();
    let (region, room) = (world.spawn(Global), world.spawn(()));
    let town = world.spawn_child(region, ()).unwrap();
    let house = world.spawn_child(town, Ore(0)).unwrap();
    let (of_house, of_town) = (world.unload([house]).unwrap(), world.unload([town]).unwrap());
    world.reload(of_house).unwrap();
    assert_eq!(world.parent(house), Some(town));
    assert!(world.descendants(region).eq([house]));
    world.reload(of_town).unwrap();
    assert!(world.scope(room).unwrap().contains(house));
}

#[test]
fn what_is_despawned_meanwhile_is_left_out_and_cleaned_up() {
    #[finalizer(with = Ore)]
    fn loot(entity: Entity, mut log: ResMut<Log>) {
        log.0.push(("loot", entity));
    }
    let (mut world, drops) = (World::new(), Drops::default());
    world.init_resource::<Log>();
    world.add_finalizer(loot);
    let [ground, bin, cart] = [0, 1, 2].map(|ore| world.spawn(Ore(ore)));
    let load = world.spawn_child(cart, (Ore(3), Counted(drops.token()))).unwrap();
    let (lone, tower) = (world.spawn(Ore(4)), world.spawn((Ore(5), StandsOn(ground))));
    let (furnace, belt) =
        (world.spawn((Feeds(bin), Counted(drops.token()))), world.spawn(Feeds(load)));
    let chunk = world.unload([load, lone, tower, furnace]).unwrap();

    [ground, bin, cart, lone].into_iter().for_each(|one| world.despawn(one).unwrap());
    assert_eq!(log(&world), [("loot", ground), ("loot", bin), ("loot", cart)]);
    assert!(!world.is_unloaded(load) && !world.has::<Feeds>(belt));
    let stranger = world.spawn(Ore(6));
    assert_eq!(stranger.index(), lone.index());

    world.reload(chunk).unwrap();
    assert_eq!(log(&world), [("loot", tower)]);
    assert!(world.entities().eq([stranger, furnace, belt]) && !world.has::<Feeds>(furnace));
    assert_eq!(drops.count(), 1);
}

#[test]
fn to_indexes_and_filters_it_leaves_and_arrives() {
    fn watch(new: Query<Entity, Added<Ore>>, mut gone: Removed<Ore>, mut log: ResMut<Log>) {
        log.0.extend(
            new.iter().map(|one| ("added", one)).chain(gone.read().map(|one| ("removed", one))),
        );
    }
    let mut world = World::new();
    world.init_resource::<Log>();
    world.add_systems(watch);
    let vein = world.spawn(Ore(1));
    let look = |world: &mut World| {
        world.tick().unwrap();
        (log(world), world.lookup::<ByOre, Entity>().get(Ore(1)))
    };
    let here = look(&mut world);
    let chunk = world.unload([vein]).unwrap();
    assert_eq!(look(&mut world), (vec![("removed", vein)], None));
    world.reload(chunk).unwrap();
    assert_eq!((look(&mut world), &here), (here.clone(), &(vec![("added", vein)], Some(vein))));
}

#[test]
fn only_transient_values_and_children_meet_their_hooks() {
    #[derive(Component, Default)]
    #[component(transient)]
    struct Path;
    #[derive(Component)]
    #[component(requires = Path)]
    struct Walker;
    #[initializer(with = Ore, not = Sprite)]
    fn dress(entity: Entity, mut log: ResMut<Log>, mut commands: Commands) {
        log.0.push(("dress", entity));
        commands.insert(entity, Sprite);
    }
    #[finalizer(with = Sprite)]
    fn undress(entity: Entity, mut log: ResMut<Log>) {
        log.0.push(("undress", entity));
    }
    #[initializer(with = Ore)]
    fn born(entity: Entity, mut log: ResMut<Log>) {
        log.0.push(("born", entity));
    }
    let mut world = World::new();
    world.init_resource::<Log>();
    world.add_initializer(dress);
    world.add_initializer(born);
    world.add_finalizer(undress);
    let miner = world.spawn((Ore(0), Walker));
    let glow = world.spawn_child(miner, Sprite).unwrap();
    assert_eq!(world.unload([glow]).err(), Some(SaveError::Transient(glow)));
    log(&world);

    let chunk = world.unload([miner]).unwrap();
    assert_eq!(log(&world), [("undress", glow), ("undress", miner)]);
    world.reload(chunk).unwrap();
    assert_eq!(log(&world), [("dress", miner)]);
    assert!(world.has::<Sprite>(miner) && world.has::<Path>(miner) && world.len() == 1);
}

#[test]
fn a_finalizer_that_panics_loses_no_entity() {
    #[finalizer(with = Sprite)]
    fn fail(cause: Cause) {
        assert_eq!(cause, Cause::WorldDropped, "no more sprites");
    }
    let mut world = World::new();
    world.add_finalizer(fail);
    let vein = world.spawn((Ore(1), Sprite));
    assert!(panic_message(|| drop(world.unload([vein]))).contains("no more sprites"));
    assert_eq!(*world.get::<Ore>(vein).unwrap(), Ore(1));
}

#[test]
fn a_chunk_of_another_game_is_refused_and_given_back() {
    let [(mut world, chunk), (mut twin, its_chunk)] = [1, 2].map(|ore| {
        let mut world = World::new();
        let vein = world.spawn(Ore(ore));
        let chunk = world.unload([vein]).unwrap();
        (world, chunk)
    });
    let refused = world.reload(its_chunk).unwrap_err();
    assert!(refused.cause == SaveError::WrongChunk && world.is_empty());
    twin.reload(refused.chunk).unwrap();
    world.reload(chunk).unwrap();
    assert_eq!([world, twin].map(|world| world.query::<&Ore>().single().unwrap().0), [1, 2]);
}

#[test]
fn a_save_waits_for_the_chunk_and_a_restore_does_not_cross_an_unload() {
    let mut world = World::new();
    let vein = world.spawn(Ore(1));
    let before = world.snapshot().unwrap();
    let chunk = world.unload([vein]).unwrap();
    assert_eq!(world.save_as(Format::Binary, Vec::new()), Err(SaveError::UnsavedChunk(vein)));
    assert_eq!(world.restore(&before), Err(SaveError::AcrossUnload));

    let during = world.snapshot().unwrap();
    assert_eq!(World::new().restore(&during), Err(SaveError::AcrossUnload));
    world.despawn(vein).unwrap();
    world.save_as(Format::Binary, Vec::new()).unwrap();
    world.restore(&during).unwrap();
    world.reload(chunk).unwrap();
    assert_eq!(
        [&before, &during].map(|old| world.restore(old)),
        [const { Err(SaveError::AcrossUnload) }; 2]
    );
    assert_eq!(*world.get::<Ore>(vein).unwrap(), Ore(1));

    let after = world.snapshot().unwrap();
    World::new().restore(&after).unwrap();
    let chunk = world.unload([vein]).unwrap();
    world.clear();
    world.reload(chunk).unwrap();
    assert!(world.is_empty() && !world.is_unloaded(vein));
}
