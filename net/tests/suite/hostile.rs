//! Peers that cannot be trusted. Each test runs under a cap on memory.

use crate::game::*;
use crate::table::*;
use ecs::prelude::*;
use ecs_net::limits;
use ecs_net::prelude::*;
use fastrand::Rng;

#[track_caller]
fn within(megabytes: u64, job: impl FnOnce()) {
    let peak = allocation_counter::measure(job).bytes_max;
    assert!(peak < megabytes << 20, "{peak} bytes");
}

/// Gives a packet's kind and payload the checksum that they need to be read.
fn sealed(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

/// A table where Ada and Bob see something of everything.
fn busy() -> Table {
    let mut table = Table::with(&protocol().most_ids(10_000), 2);
    let fort = table.world.spawn((
        Cell(1),
        Health(0),
        Bag::Coins(vec![1, 2]),
        Purse(3),
        Owner(ADA),
        Predicted,
    ));
    let note = Bag::Note { text: "hi".into(), signed: Some(true) };
    table.world.spawn_child(fort, (Health(0), Burning(1), Targets(fort), note)).unwrap();
    table.world.insert_resource(Weather(1));
    table
}

fn stir(table: &mut Table, tick: u64) {
    table.world.query::<&mut Health>().for_each(|health| health.0 += 1);
    match tick % 3 {
        0 => _ = table.world.spawn(Cell(2)),
        1 => _ = table.world.despawn(table.world.entities().last().unwrap()),
        _ => table.server().send(ADA, Behold(tick, table.world.entities().collect())),
    }
    table.seats[0].client().send(Chat("hello".into()));
}

/// Why the server has dropped Ada. Bob plays on.
#[track_caller]
fn dropped(table: &mut Table) -> NetError {
    table.play(2);
    table.assert_equal(BOB);
    assert!(!table.server().is_connected(ADA) && !table.seats[0].client().is_connected());
    let [Left(ADA, cause)] = &heard::<Left>(&table.world)[..] else { panic!("only she has left") };
    cause.clone()
}

/// Gives bytes to the server as Ada's, or to her as the server's, and tells why that side ends the connection.
#[track_caller]
fn refusal(to_server: bool, packets: impl Iterator<Item: AsRef<[u8]>>) -> NetError {
    let mut table = busy();
    for packet in packets {
        if to_server {
            table.server().push(ADA, packet.as_ref())
        } else {
            table.seats[0].client().push(packet.as_ref())
        }
    }
    let cause = dropped(&mut table);
    if to_server { cause } else { table.seats[0].client().error().cloned().unwrap() }
}

#[test]
fn a_cut_or_edited_packet_ends_its_connection() {
    let mut table = busy();
    stir(&mut table, 0);
    table.play(1);
    for (to_server, link) in [(true, &table.seats[0].up), (false, &table.seats[0].down)] {
        let whole = link.log.last().unwrap().bytes();
        for at in (0..whole.len()).step_by(whole.len() / 8) {
            let mut edited = whole.to_vec();
            edited[at] ^= 0x10;
            for bad in [&whole[..at], &edited] {
                within(1, || {
                    assert!(matches!(refusal(to_server, [bad].iter()), NetError::BadPacket(_)))
                });
            }
        }
    }
}

#[test]
fn a_huge_packet_or_frame_is_refused_at_once() {
    let huge = vec![1; 100 << 20];
    for to_server in [true, false] {
        let seat = &busy().seats[0];
        let before = if to_server { &seat.up } else { &seat.down }
            .log
            .iter()
            .filter(|packet| packet.is_reliable());
        // The stream's next packet, which begins a message of 2^40 bytes.
        let frame = sealed(vec![1, before.count() as u8, 0x81, 0x80, 0x80, 0x80, 0x80, 0x80, 0x01]);
        for bad in [&huge, &frame] {
            within(1, || {
                assert!(matches!(refusal(to_server, [bad].iter()), NetError::TooLarge { .. }))
            });
        }
    }
}

#[test]
fn a_flood_is_cut_off() {
    for (to_server, kind, megabytes) in [(true, 4, 16), (false, 3, 256)] {
        for size in [2, 1190] {
            let packet = sealed([vec![kind], vec![0; size]].concat());
            let flood = std::iter::repeat_n(&packet, 3 * limits::SERVER_PACKETS);
            within(megabytes, || {
                assert!(matches!(refusal(to_server, flood), NetError::TooFast { .. }))
            });
        }
    }
    let mut table = busy();
    (0..=limits::CLIENT_MESSAGES).for_each(|_| table.seats[0].client().send(Step(1)));
    table.play(1);
    assert_eq!(
        dropped(&mut table),
        NetError::TooFast { what: "messages", most: limits::CLIENT_MESSAGES }
    );
}

#[test]
fn ids_past_the_limit_cost_a_client_no_memory() {
    let mut table = Table::with(&protocol().most_ids(100), 1);
    let last = table.world.spawn_batch((0..100_000).map(|_| ())).last().copied();
    table.seats[0].view = Some(Vec::from_iter(last));
    let packets = table.serve_one();
    within(1, || table.deliver(packets));
    assert!(table.seats[0].client().error().unwrap().to_string().contains("most_ids"));
}

#[test]
fn a_client_that_never_answers_costs_bounded_memory_and_is_dropped() {
    let mut table = Table::new(1);
    table.world.spawn_batch((0..100).map(Health));
    within(1, || {
        for _ in 0..=limits::SILENCE {
            table.world.query::<&mut Health>().for_each(|health| health.0 += 1);
            table.serve();
        }
    });
    table.serve();
    assert_eq!(heard::<Left>(&table.world), [Left(ADA, NetError::Silent(limits::SILENCE))]);
}

#[test]
fn a_client_that_takes_no_messages_is_dropped() {
    let mut table = Table::new(1);
    within(3 * (limits::WAITING_BYTES as u64 >> 20), || {
        for _ in 0..200 {
            table.server().send(ADA, Chat("x".repeat(200_000)));
            table.serve();
        }
    });
    assert!(matches!(heard::<Left>(&table.world)[..], [Left(ADA, NetError::TooSlow { .. })]));
}

#[test]
fn a_client_gives_up_on_a_silent_server() {
    let mut seat = Seat::new(&protocol().silence(10));
    (0..42).for_each(|_| _ = seat.take([]));
    assert!(matches!(heard::<Left>(&seat.world)[..], [Left(_, NetError::Silent(40))]));
}

/// One in so many packets is changed, and keeps a sound checksum.
fn mutated(packet: &Packet, rng: &mut Rng) -> Vec<u8> {
    let mut bytes = packet.bytes()[..packet.bytes().len() - 4].to_vec();
    for _ in 0..if rng.u8(..5) == 0 { rng.u8(1..3) } else { 0 } {
        let at = rng.usize(..bytes.len());
        match rng.u8(..8) {
            0 => bytes.truncate(at + 1),
            1 => {
                _ = bytes.splice(
                    at..=at,
                    [0xff; 9].into_iter().take(rng.usize(..10)).chain([rng.u8(..0x80)]),
                )
            }
            2 => bytes.extend_from_within(at..),
            3 => bytes[at] = rng.u8(..),
            4 => bytes[at] = rng.u8(..4),
            _ => bytes[at] ^= 1 << rng.u8(..8),
        }
    }
    sealed(bytes)
}

/// `SEEDS=100000 cargo test` tries more.
#[test]
fn neither_decoder_can_be_broken() {
    let mut causes = std::collections::BTreeSet::new();
    for seed in 0..std::env::var("SEEDS").map_or(500, |seeds| seeds.parse().unwrap()) {
        let (mut table, mut rng, to_server) = (busy(), Rng::with_seed(seed), seed % 3 == 0);
        if seed % 2 == 0 {
            table.reconnect(ADA);
            table.ada().insert_resource(Client::new(&protocol().most_ids(10_000)));
        }
        within(2, || {
            for tick in 0..7 {
                stir(&mut table, tick);
                let (hers, others): (Vec<_>, Vec<_>) =
                    table.serve().into_iter().partition(|sent| sent.0 == ADA);
                let mut pass = |packet: &Packet, is_bad| {
                    if is_bad { mutated(packet, &mut rng) } else { packet.bytes().into() }
                };
                hers.iter()
                    .for_each(|sent| table.seats[0].client().push(&pass(&sent.1, !to_server)));
                table.seats[0]
                    .take([])
                    .iter()
                    .for_each(|answer| table.server().push(ADA, &pass(answer, to_server)));
                table.exchange(&others);
            }
        });
        table.assert_equal(BOB);
        causes.extend(heard::<Left>(&table.world).into_iter().map(|left| left.1.to_string()));
        // Whatever she has taken in, her world is sound.
        let world = table.ada();
        for entity in world.entities() {
            assert!(
                world.ancestors(entity).count() < 100
                    && world.children(entity).all(|child| world.parent(child) == Some(entity))
            );
        }
        assert_eq!(
            (0..=255)
                .map(|cell| world.lookup::<Cell, Entity>().find(Cell(cell)).count())
                .sum::<usize>(),
            world.query::<&Cell>().len()
        );
        table.reconnect(ADA);
        table.play(3);
        table.assert_equal(ADA);
    }
    assert!(causes.len() > 20, "{causes:#?}");
}
