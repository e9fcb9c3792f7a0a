//! `move_to`.

use super::*;
use crate::common::Counted;

#[test]
fn a_subtree_leaves_one_world_and_enters_the_other() {
    let (mut world, mut other, drops) = (World::new(), World::new(), Drops::default());
    let Tank { road, hull, .. } = tank(&mut world);
    let stays = world.spawn((name("stays"), Aim(None), Burning(9)));
    world.set_parent(stays, road).unwrap();
    world.insert(hull, (Counted(drops.token()), Sprite(7))).unwrap();
    other.spawn_batch([(); 9]);
    let moved = world.move_to(hull, &mut other).unwrap();

    assert!(!other.contains(flag_of(&other, moved)));
    assert_eq!((other.parent(moved), other.has::<Sprite>(moved)), (None, false));
    assert_eq!((world.len(), other.len(), list(world.children(road))), (3, 12, vec![stays]));
    assert_eq!(list(&world.query::<(Entity, &Burning)>()), [(stays, &Burning(9))]);
    assert_eq!(world.lookup::<Name, Entity>().find("turret").count(), 0);
    assert_eq!(world.move_to(hull, &mut other), Err(SaveError::Entity(EntityError::Dead(hull))));
    drop(world);
    assert_eq!(drops.count(), 0);
    drop(other);
    assert_eq!(drops.count(), 1);
}

#[test]
fn hooks_and_readers_see_a_despawn_and_a_spawn() {
    #[finalizer]
    fn leaves(name: &Name, cause: Cause, mut log: ResMut<Log>) {
        log.note(format!("{} {cause:?}", name.0));
    }

    #[initializer]
    fn enters(name: &Name, _: &Parent, cause: Cause, mut log: ResMut<Log>) {
        log.note(format!("{} {cause:?}", name.0));
    }

    let (mut world, mut other) = (World::new(), World::new());
    let log = Log::of(&mut world);
    other.insert_resource(log.clone());
    let Tank { hull, .. } = tank(&mut world);
    world.add_finalizer(leaves);
    other.add_initializer(enters);
    world.add_systems(
        |mut names: Removed<Name>, mut fires: Removed<Burning>, mut log: ResMut<Log>| {
            log.note(format!("{} {}", names.read().count(), fires.read().count()));
        },
    );
    world.move_to(hull, &mut other).unwrap();
    world.tick().unwrap();
    let expected = [
        "hull Despawned",
        "turret Despawned",
        "crew Despawned",
        "turret Spawned",
        "crew Spawned",
        "3 1",
    ];
    assert_eq!(log.take(), expected);
}

#[test]
fn it_arrives_even_if_a_finalizer_panics() {
    #[finalizer]
    fn objects(burning: &Burning) {
        assert_eq!(burning.0, 0, "stay");
    }

    let (mut world, mut other) = (World::new(), World::new());
    let Tank { hull, .. } = tank(&mut world);
    world.add_finalizer(objects);
    assert_mentions(panic_message(|| _ = world.move_to(hull, &mut other)), &["stay"]);
    let moved = other.lookup::<Name, Entity>().find("hull").next().unwrap();
    assert!(!other.contains(flag_of(&other, moved)) && !world.contains(hull));
}

#[test]
fn each_world_keeps_the_handles_of_its_pool() {
    let (mut world, mut other) = (pooled_world(), pooled_world());
    let Tank { hull, .. } = tank(&mut world);
    other.spawn_batch([name("a"), name("b"), name("c")]);
    world.move_to(hull, &mut other).unwrap();
    assert_pool(&world, 2);
    assert_pool(&other, 6);
}

#[derive(Component)]
#[relation(on_despawn = despawn)]
struct CarriedBy(Entity);

#[test]
fn those_that_depend_on_it_go_along() {
    let (mut town, mut cave) = (World::new(), World::new());
    let [shelf, gem, hero] = ["shelf", "gem", "hero"].map(|text| town.spawn(name(text)));
    let bag = town.spawn(CarriedBy(hero));
    town.set_parent(bag, shelf).unwrap();
    town.set_parent(gem, bag).unwrap();
    let hero = town.move_to(hero, &mut cave).unwrap();
    town.tick().unwrap();
    cave.tick().unwrap();

    assert_eq!((town.len(), town.children(shelf).count(), cave.len()), (1, 0, 3));
    let [bag] = list(cave.lookup::<CarriedBy, Entity>().find(hero))[..] else { panic!("one bag") };
    let names =
        cave.children(bag).chain([hero]).map(|one| cave.get::<Name>(one).unwrap().0.clone());
    assert_eq!((cave.parent(bag), list(names)), (None, vec!["gem".into(), "hero".into()]));
}

#[test]
fn it_is_refused_if_one_would_die_on_arrival() {
    let (mut town, mut cave) = (World::new(), World::new());
    let [mule, hero] = [(); 2].map(|()| town.spawn(()));
    let bag = town.spawn(CarriedBy(mule));
    town.set_parent(bag, hero).unwrap();
    let refusal = SaveError::WouldDie { entity: bag, relation: "CarriedBy".into() };
    assert_eq!(town.move_to(hero, &mut cave), Err(refusal));
    assert_eq!((town.len(), cave.len()), (3, 0));
}

#[test]
fn an_unloaded_entity_that_would_be_despawned_refuses_the_move() {
    #[derive(Component, serde::Serialize, serde::Deserialize)]
    #[component(save)]
    #[relation(on_despawn = despawn)]
    struct StoredBy(Entity);

    let (mut world, mut other, mut chunk, mut file) = (World::new(), World::new(), vec![], vec![]);
    let [hero, stranger] = [(); 2].map(|()| world.spawn(()));
    let pack = world.spawn_child(hero, ()).unwrap();
    let [coin, ring] = [pack, stranger].map(|owner| world.spawn(StoredBy(owner)));
    world.unload([coin, ring]).unwrap().save_as(Format::Json, &mut chunk).unwrap();
    world.despawn(ring).unwrap();
    world.move_to(stranger, &mut other).unwrap();

    let refusal = Err(SaveError::Entity(EntityError::Unloaded(coin)));
    assert_eq!(world.move_to(hero, &mut other), refusal);
    world.save_as(Format::Json, &mut file).unwrap();
    let mut loaded = World::new();
    loaded.load_as(Format::Json, &file[..]).unwrap();
    assert_eq!(loaded.move_to(hero, &mut other), refusal);
    loaded.reload_from(Format::Json, &chunk[..]).unwrap();
    loaded.move_to(hero, &mut other).unwrap();
    assert_eq!((loaded.len(), other.len()), (0, 4));
}
