//! A client that moves its entity ahead of the server.

use crate::game::*;
use crate::table::*;
use ecs::prelude::*;
use ecs_net::prelude::*;

/// The server refuses the steps of 9.
#[system(with = Predicted)]
fn obey(health: &mut Health, mut steps: EventReader<FromClient<Step>>) {
    health.0 += steps.read().map(|step| step.message.0 % 9).sum::<u64>();
}

#[system(with = Predicted)]
fn predict(player: Entity, health: &mut Health, client: Res<Client>) {
    health.0 += client.unconfirmed::<Step>(player).map(|step| step.0).sum::<u64>();
}

fn with_player() -> (Table, Entity) {
    let mut table = Table::new(1);
    table.world.add_systems(obey);
    table.ada().add_systems(predict);
    let player = table.world.spawn((Health(0), Owner(ADA), Predicted));
    table.play(1);
    (table, player)
}

#[test]
fn each_step_counts_once_at_every_tick() {
    for seed in 0..5 {
        let (mut table, player) = with_player();
        let (mut rng, mut sum) = (fastrand::Rng::with_seed(seed), 0);
        table.set_links(Some(seed));
        for _ in 0..200 {
            for step in (0..rng.u8(..3)).map(|_| rng.u64(..3)) {
                table.seats[0].client().send(Step(step));
                sum += step;
            }
            table.play(1);
            assert_eq!(get(table.ada(), player), Some(Health(sum)));
        }
        table.set_links(None);
        table.play(30);
        assert_eq!(table.seats[0].client().unconfirmed::<Step>(player).count(), 0);
        table.assert_equal(ADA);
    }
}

#[test]
fn a_step_that_changes_nothing_is_confirmed_and_taken_back() {
    let (mut table, player) = with_player();
    table.seats[0].client().send(Step(9));
    table.play(1);
    assert_eq!(get(table.ada(), player), Some(Health(9)));
    table.play(1);
    assert_eq!(get(table.ada(), player), Some(Health(0)));
}

#[test]
fn a_write_to_another_replica_lasts_until_the_servers_next() {
    let (mut table, _) = with_player();
    let orc = table.world.spawn(Health(1));
    table.play(1);
    table.ada().get_mut::<Health>(orc).unwrap().0 = 5;
    table.play(3);
    assert_eq!(get(table.ada(), orc), Some(Health(5)));
    table.world.insert(orc, Health(2)).unwrap();
    table.play(1);
    table.assert_equal(ADA);
}
