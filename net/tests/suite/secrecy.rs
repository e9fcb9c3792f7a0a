//! What a client is not to know.

use crate::game::*;
use crate::table::*;
use ecs_net::prelude::*;

fn note(text: &str) -> Bag {
    Bag::Note { text: text.into(), signed: None }
}

/// Two servers differ in all that Ada may not see, from tick to tick. She gets the same bytes from both.
#[test]
fn packets_do_not_depend_on_what_is_hidden() {
    let logs = [1, 2].map(|seed| {
        let (mut table, mut rng) = (Table::new(2), fastrand::Rng::with_seed(seed));
        let seen = table.world.spawn((Health(0), Secret(0), Purse(0), Owner(BOB), note("seen")));
        let hidden = table.world.spawn_child(seen, (Health(0), note("hidden"))).unwrap();
        table.seats[0].view = Some(vec![seen]);
        table.play(1);
        for tick in 0..80 {
            table
                .world
                .insert(seen, (Health(tick / 3), Secret(rng.u64(..)), Purse(rng.u64(..))))
                .unwrap();
            table.world.insert(hidden, (Health(rng.u64(..)), Burning(rng.u8(..)))).unwrap();
            match rng.u8(..5) {
                0 => _ = table.world.remove::<Burning>(hidden),
                1 => _ = table.world.remove::<Purse>(seen),
                2 => _ = table.world.spawn(Bag::Coins(vec![1; rng.usize(..9)])),
                3 => _ = table.world.insert(seen, Owner(ClientId(rng.u64(1..3)))),
                _ => {}
            }
            table.play(1);
        }
        table.ids().for_each(|id| table.assert_equal(id));
        table.seats.into_iter().map(|seat| seat.down.log).collect::<Vec<_>>()
    });
    assert_eq!(logs[0][0], logs[1][0]);
    assert_ne!(logs[0][1], logs[1][1]);
}

#[test]
fn values_written_out_of_view_are_in_no_packet_even_after_losses() {
    let mut table = Table::new(1);
    table.set_links(Some(1));
    table.server().set_budget(ADA, 200);
    let all = table.world.spawn_batch((0..20).map(|_| note("open"))).to_vec();
    for tick in 0..200 {
        let view = &all[tick % 15..][..5];
        all.iter().for_each(|e| {
            table.world.insert(*e, note(if view.contains(e) { "open" } else { "closed" })).unwrap()
        });
        table.seats[0].view = Some(view.into());
        table.play(1);
    }
    let has = |word: &[u8]| {
        table.seats[0]
            .down
            .log
            .iter()
            .any(|packet| packet.bytes().windows(word.len()).any(|part| part == word))
    };
    assert!(has(b"open") && !has(b"closed"));
}

#[test]
fn private_components_follow_the_owner() {
    let mut table = Table::new(2);
    let hero = table.world.spawn((Health(1), Purse(7), Owner(ADA)));
    table.play(1);
    let purses = |table: &Table| [0, 1].map(|at| get::<Purse>(&table.seats[at].world, hero));
    assert_eq!(purses(&table), [Some(Purse(7)), None]);
    table.world.get_mut::<Owner>(hero).unwrap().0 = BOB;
    table.play(1);
    assert_eq!(purses(&table), [None, Some(Purse(7))]);
    table.ids().for_each(|id| table.assert_equal(id));
}
