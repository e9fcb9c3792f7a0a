//! A client's world, beside the other features.

use crate::game::*;
use crate::table::*;
use ecs::prelude::*;
use ecs_net::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Resource, Default)]
#[resource(transient)]
struct Causes(Vec<Cause>);

#[finalizer(with = Health)]
fn note_cause(cause: Cause, mut causes: ResMut<Causes>) {
    causes.0.push(cause);
}

#[test]
fn finalizers_tell_a_death_from_leaving_the_view() {
    let mut table = Table::new(1);
    table.ada().init_resource::<Causes>();
    table.ada().add_finalizer(note_cause);
    let [orc, rat] = [1, 2].map(|health| table.world.spawn(Health(health)));
    table.play(1);
    table.ada().insert(orc, Sprite(4)).unwrap();
    let glow = table.ada().spawn_child(orc, Sprite(5)).unwrap();
    table.world.insert(orc, Cell(1)).unwrap();
    table.world.despawn(rat).unwrap();
    table.play(1);
    assert_eq!(get(table.ada(), orc), Some(Sprite(4)));
    table.seats[0].view = Some(Vec::new());
    table.play(1);
    let world = table.ada();
    assert_eq!(world.resource::<Causes>().unwrap().0, [Cause::Despawned, Cause::Hidden]);
    assert!(world.is_unloaded(orc) && !world.is_unloaded(rat) && !world.contains(glow));
    let error = world.get::<Health>(orc).err().unwrap().to_string();
    assert!(error.contains("out of a client's view"), "{error}");
}

#[test]
fn links_to_what_is_out_of_view_stay() {
    let mut table = Table::new(1);
    let fort = table.world.spawn(Health(9));
    let archer = table.world.spawn_child(fort, Targets(fort)).unwrap();
    for view in [vec![archer], vec![archer, fort], vec![archer], vec![fort, archer]] {
        table.seats[0].view = Some(view);
        table.play(2);
        table.assert_equal(ADA);
        assert!(table.ada().lookup::<Targets, Entity>().find(fort).eq([archer]));
    }
    assert!(table.ada().children(fort).eq([archer]));
}

#[test]
fn a_client_that_connects_again_has_nothing_stale() {
    let mut table = Table::new(1);
    let [orc, rat] = [1, 2].map(|health| table.world.spawn((Health(health), Burning(1))));
    table.world.insert_resource(Weather(1));
    table.play(1);
    let menu = table.ada().spawn(Sprite(1));
    table.server().disconnect(ADA);
    table.play(2);
    table.world.despawn(orc).unwrap();
    table.world.remove::<Burning>(rat).unwrap();
    table.world.remove_resource::<Weather>();
    table.reconnect(ADA);
    table.play(3);
    table.assert_equal(ADA);
    assert!(table.ada().contains(menu));
}

#[test]
fn what_a_client_spawns_is_transient() {
    let mut table = Table::new(1);
    let orc = table.world.spawn(Health(1));
    table.play(1);
    let world = table.ada();
    world.spawn(Health(2));
    world.spawn_batch((0..2).map(Health));
    world.run(|mut commands: Commands| _ = commands.spawn(Health(3))).unwrap();
    world.spawn_scene(&world.scene([orc]).unwrap());
    assert_eq!(world.entities().filter(|entity| entity.is_transient()).count(), 5);
    table.assert_equal(ADA);
}

#[test]
fn only_the_server_despawns_or_links_a_replica() {
    let mut table = Table::new(1);
    let [orc, rat] = [1, 2].map(|health| table.world.spawn(Health(health)));
    table.play(1);
    let world = table.ada();
    assert_eq!(world.despawn(orc), Err(EntityError::Replica(orc)));
    assert_eq!(world.set_parent(orc, rat), Err(EntityError::Replica(orc)));
    assert_eq!(world.unload([orc]).err(), Some(SaveError::Entity(EntityError::Replica(orc))));
    assert_eq!(world.snapshot().err(), Some(SaveError::Replica));
    table.assert_equal(ADA);

    table.ada().clear();
    table.play(1);
    assert!(table.seats[0].client().error().unwrap().to_string().contains("connect again"));
    table.reconnect(ADA);
    table.play(3);
    table.assert_equal(ADA);
}

#[test]
fn a_world_with_ordinary_entities_is_refused_and_keeps_them() {
    let (mut table, mut world) = (Table::new(1), World::new());
    let kept = world.spawn(Health(5));
    world.add_systems((client::receive, client::send));
    table.seats[0].world = world;
    table.reconnect(ADA);
    table.world.spawn(Health(1));
    table.play(3);
    assert!(table.seats[0].client().error().unwrap().to_string().contains("entities of its own"));
    assert_eq!(get(table.ada(), kept), Some(Health(5)));
}

#[test]
fn replicas_of_different_ticks_may_share_a_unique_key_or_form_a_cycle() {
    #[index(key = Cell, unique)]
    struct Occupant;

    let mut table = Table::new(1);
    table.ada().add_systems(|cells: Lookup<Occupant>| _ = cells.len());
    let upper = table.world.spawn(Cell(0));
    let lower = table.world.spawn_child(upper, Cell(1)).unwrap();
    table.play(2);
    table.world.detach(lower).unwrap();
    table.world.set_parent(upper, lower).unwrap();
    table.world.insert(upper, Cell(1)).unwrap();
    table.world.insert(lower, Cell(0)).unwrap();
    // Each takes a tick.
    [upper, lower]
        .into_iter()
        .for_each(|entity| table.world.insert(entity, Bag::Coins(vec![u32::MAX; 30])).unwrap());
    table.server().set_budget(ADA, 300);
    let mut was_shared = false;
    for _ in 0..6 {
        table.play(1);
        was_shared |= get::<Cell>(table.ada(), upper) == get(table.ada(), lower);
    }
    assert!(was_shared);
    table.assert_equal(ADA);
}

#[test]
fn filters_see_only_what_the_server_has_changed() {
    let mut table = Table::new(1);
    let [orc, _] = [1, 2].map(|health| table.world.spawn((Health(health), Cell(0))));
    table.ada().add_systems(
        |changed: Query<Entity, Changed<Health>>, mut out: EventWriter<Behold>| {
            out.send(Behold(0, changed.iter().collect()));
        },
    );
    table.play(3);
    heard::<Behold>(table.ada());
    table.world.insert(orc, Health(7)).unwrap();
    table.play(3);
    assert_eq!(
        Vec::from_iter(heard::<Behold>(table.ada()).into_iter().flat_map(|changed| changed.1)),
        [orc]
    );
}

#[test]
fn a_state_is_entered_on_the_client_and_requirements_are_the_servers() {
    #[derive(Resource, Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[resource(state, replicate, clone, save)]
    struct Round(u8);

    #[derive(Component, Serialize, Deserialize)]
    #[component(replicate, requires = (Sprite, Health))]
    struct Ghost;

    let mut table = Table::new(1);
    table.ada().on_enter(Round(2), |mut chat: EventWriter<Chat>| chat.send(Chat("fight".into())));
    let ghost = table.world.spawn(Ghost);
    table.world.remove::<Health>(ghost).unwrap();
    for round in [1, 2] {
        table.world.set_state(Round(round)).unwrap();
        table.play(2);
    }
    assert_eq!(heard::<Chat>(table.ada()), [Chat("fight".into())]);
    assert!(table.ada().has::<Sprite>(ghost));
    table.assert_equal(ADA);
}

#[test]
fn a_hook_that_panics_ends_the_connection_and_the_client_can_come_back() {
    #[initializer]
    fn fussy(health: &Health) {
        assert_ne!(health.0, 13);
    }

    let mut table = Table::new(1);
    table.ada().add_initializer(fussy);
    let orc = table.world.spawn(Health(13));
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| table.play(1))).is_err());
    table.play(1);
    assert_eq!(table.seats[0].client().error(), Some(&NetError::Interrupted));
    table.world.insert(orc, Health(14)).unwrap();
    table.reconnect(ADA);
    table.play(3);
    table.assert_equal(ADA);
}

#[test]
fn a_handle_to_a_transient_entity_is_refused() {
    let mut table = Table::new(1);
    let spark = table.world.spawn(Sprite(0));
    let orc = table.world.spawn((Health(1), Public));
    for is_relation in [true, false] {
        match is_relation {
            true => table.world.insert(orc, Targets(spark)).unwrap(),
            false => table.world.set_parent(orc, spark).unwrap(),
        }
        assert!(
            server::send(&mut table.world)
                .unwrap_err()
                .to_string()
                .contains("make that entity ordinary")
        );
        table.world.remove::<Targets>(orc).ok();
    }
    table.world.detach(orc).unwrap();
    table.play(1);
    table.assert_equal(ADA);
    table.server().send(ADA, Behold(0, vec![spark]));
    assert!(!table.server().is_connected(ADA));
}
