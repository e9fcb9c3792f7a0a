//! Connections, protocols and messages.

use crate::game::*;
use crate::table::*;
use ecs::prelude::*;
use ecs_net::prelude::*;
use serde::{Deserialize, Serialize};

#[test]
fn both_sides_hear_of_joining_and_of_leaving_after_the_last_words() {
    let mut table = Table::new(2);
    assert_eq!(heard::<Joined>(&table.world), [Joined(ADA), Joined(BOB)]);
    assert_eq!(heard::<Joined>(&table.seats[1].world), [Joined(BOB)]);
    table.server().send(ADA, Chat("go".into()));
    table.server().disconnect(ADA);
    table.seats[1].client().send(Chat("bye".into()));
    table.seats[1].client().disconnect();
    table.play(3);
    assert_eq!(heard::<Chat>(table.ada()), [Chat("go".into())]);
    assert_eq!(
        heard::<FromClient<Chat>>(&table.world),
        [FromClient { client: BOB, message: Chat("bye".into()) }]
    );
    let left = [ADA, BOB].map(|id| Left(id, NetError::Disconnected));
    assert_eq!(heard::<Left>(&table.world), left);
    assert_eq!(
        Vec::from_iter(table.seats.iter().flat_map(|seat| heard::<Left>(&seat.world))),
        left
    );
}

#[test]
fn another_protocol_is_refused_and_told_the_difference() {
    let others = [
        (Protocol::new("tests 2"), "the name `tests 2`"),
        (protocol().to_clients::<Step>(), "the message `Step` to clients"),
    ];
    for (other, difference) in others {
        let mut table = Table::new(1);
        table.world.spawn(Health(1));
        table.seats.push(Seat::new(&other));
        table.server().connect(BOB);
        table.play(3);
        let cause = table.seats[1].client().error().cloned().unwrap();
        assert!(
            matches!(&cause, NetError::Mismatch(text) if text.contains(&format!("only the client has {difference}"))),
            "{cause}"
        );
        assert_eq!(heard::<Left>(&table.world), [Left(BOB, cause)]);
        assert!(table.seats[1].replicas().is_empty());
        table.assert_equal(ADA);
    }
}

#[test]
fn a_generic_type_must_be_listed() {
    #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[component(replicate)]
    struct Held<T>(T);

    let mut table = Table::new(1);
    table.world.spawn(Held(1_u8));
    assert!(server::send(&mut table.world).unwrap_err().to_string().contains("with::<Held<u8>>()"));

    let mut table = Table::with(&protocol().with::<Held<u8>>(), 1);
    let hand = table.world.spawn(Held(1_u8));
    table.play(1);
    assert_eq!(get(table.ada(), hand), Some(Held(1_u8)));
}

#[test]
#[should_panic = "add it with `to_clients::<Step>()`"]
fn a_message_must_be_listed() {
    Table::new(1).server().send(ADA, Step(1));
}

#[test]
fn a_message_waits_for_the_entities_of_its_view() {
    let mut table = Table::new(1);
    table.server().set_budget(ADA, 200);
    table.world.spawn_batch((0..200).map(Health));
    table.server().send(ADA, Chat("ready".into()));
    let ticks = (0..100).position(|_| {
        table.play(1);
        !heard::<Chat>(table.ada()).is_empty()
    });
    assert!(ticks > Some(3));
    table.assert_equal(ADA);
}

#[test]
fn an_idle_connection_lasts() {
    let mut table = Table::with(&protocol().silence(40), 1);
    table.play(400);
    assert!(table.server().is_connected(ADA) && table.seats[0].client().is_connected());
}
