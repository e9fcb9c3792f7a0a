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
    assert_eq!((other.parent(moved), other.get::<Sprite>(moved).unwrap().0), (None, 7));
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
