//! Packets that are lost, late or too many, one case at a time.

use crate::game::*;
use crate::table::*;
use ecs::prelude::*;
use ecs_net::prelude::*;

/// A table whose one client has an entity.
fn with_orc() -> (Table, Entity) {
    let mut table = Table::new(1);
    let orc = table.world.spawn((Cell(0), Health(0)));
    table.play(2);
    (table, orc)
}

/// Makes a change, and gives the packets, which may be lost.
fn after(table: &mut Table, orc: Entity, value: impl Bundle) -> Vec<Packet> {
    table.world.insert(orc, value).unwrap();
    let packets = table.serve_one();
    assert!(!packets.is_empty() && !packets.iter().any(Packet::is_reliable));
    packets
}

#[test]
fn a_lost_change_arrives_though_a_later_one_is_confirmed() {
    let (mut table, orc) = with_orc();
    after(&mut table, orc, Health(1));
    let later = after(&mut table, orc, Cell(1));
    table.deliver(later);
    table.assert_equal(ADA);
}

#[test]
fn a_lost_change_is_sent_again_when_nothing_follows() {
    let (mut table, orc) = with_orc();
    after(&mut table, orc, Health(1));
    table.play(6);
    table.assert_equal(ADA);
}

#[test]
fn an_older_packet_changes_nothing() {
    let (mut table, orc) = with_orc();
    let [older, newer] = [1, 2].map(|health| after(&mut table, orc, Health(health)));
    after(&mut table, orc, Cell(1));
    table.deliver(newer.into_iter().chain(older));
    assert_eq!(get(table.ada(), orc), Some(Health(2)));
    table.play(6);
    table.assert_equal(ADA);
}

#[test]
fn a_value_that_comes_back_is_sent_again() {
    let (mut table, orc) = with_orc();
    let first = after(&mut table, orc, Health(1));
    table.seats[0].take(first);
    let back = after(&mut table, orc, Health(0));
    table.deliver(back);
    table.assert_equal(ADA);
}

#[test]
fn an_entity_that_comes_back_before_its_leaving_is_confirmed_is_whole() {
    let (mut table, orc) = with_orc();
    let late = after(&mut table, orc, Health(1));
    table.seats[0].view = Some(Vec::new());
    let mut packets = table.serve_one();
    table.world.insert(orc, (Health(2), Burning(1))).unwrap();
    table.seats[0].view = Some(vec![orc]);
    packets.extend(table.serve_one());
    table.deliver(packets);
    table.deliver(late);
    table.assert_equal(ADA);
}

#[test]
fn late_packets_do_not_touch_the_next_entity_of_a_slot() {
    let (mut table, orc) = with_orc();
    let late = after(&mut table, orc, Health(1));
    table.world.despawn(orc).unwrap();
    let rat = table.world.spawn(Health(5));
    assert_eq!(rat.index(), orc.index());
    table.play(1);
    table.deliver(late);
    assert!(!table.ada().contains(orc) && !table.ada().is_unloaded(orc));
    table.assert_equal(ADA);
}

#[test]
fn a_packet_that_overtakes_its_entity_waits_for_it() {
    let (mut table, _) = with_orc();
    let rat = table.world.spawn(Health(5));
    let spawn = table.serve_one();
    let change = after(&mut table, rat, Health(6));
    table.deliver(change);
    table.deliver(spawn);
    table.assert_equal(ADA);
}

#[test]
fn a_small_budget_serves_every_entity_in_turn() {
    let mut table = Table::new(1);
    let all = table.world.spawn_batch((0..1000).map(|_| Health(u64::MAX))).to_vec();
    table.play(2);
    let tick = |table: &mut Table| {
        table.world.query::<&mut Health>().for_each(|health| health.0 -= 1);
        let packets = table.serve_one();
        table.deliver(packets.clone());
        size(&packets)
    };
    let budget = tick(&mut table) / 10;
    table.server().set_budget(ADA, budget);
    for _ in 0..60 {
        assert!(tick(&mut table) <= budget);
        let oldest =
            all.iter().map(|&entity| table.seats[0].client().tick_of(entity).unwrap()).min();
        assert!(table.server().tick() - oldest.unwrap() <= 12);
    }
}

#[test]
fn an_entity_of_any_size_arrives_within_the_budget() {
    let (mut table, orc) = with_orc();
    table.server().set_budget(ADA, 50_000);
    table.world.insert(orc, Bag::Note { text: "x".repeat(3_000_000), signed: None }).unwrap();
    for _ in 0..65 {
        let packets = table.serve_one();
        assert!(size(&packets) <= 50_000);
        table.deliver(packets);
    }
    table.assert_equal(ADA);
}

#[test]
fn a_write_that_changes_nothing_sends_nothing() {
    let (mut table, orc) = with_orc();
    table.world.query::<&mut Health>().for_each(|health| health.0 = 0);
    table.world.remove::<Cell>(orc).unwrap();
    table.world.insert(orc, (Cell(0), Secret(3))).unwrap();
    assert_eq!(table.serve_one(), []);
}
