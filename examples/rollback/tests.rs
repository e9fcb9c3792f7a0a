use crate::game::{self, Input, Score};
use crate::{peers, session};
use ecs::prelude::*;
use ggrs::GgrsError;

const FRAMES: usize = 300;

fn checksum_without_rollback() -> u64 {
    let mut world = game::new();
    for frame in 0..FRAMES {
        game::advance(&mut world, [0, 1].map(|player| Input::of_bot(player, frame))).unwrap();
    }
    game::checksum(&world)
}

#[test]
fn rolling_back_changes_nothing_and_leaks_no_handle() {
    let machine = session::sync_test(game::new(), FRAMES).unwrap();
    assert!(machine.rollbacks > 0);
    assert!(game::scores(&machine.world).iter().all(|&score| score > 0), "nothing was hit");
    assert_eq!(game::checksum(&machine.world), checksum_without_rollback());
}

#[test]
fn the_sync_test_catches_a_planted_desync() {
    /// A `Scratch` is not rolled back, so game state must not be kept in one.
    #[system]
    fn pay_for_time_played(score: &mut Score, mut calls: Scratch<u32>) {
        *calls += 1;
        score.0 += *calls;
    }

    let mut world = game::new();
    world.add_systems(pay_for_time_played);
    let error = session::sync_test(world, FRAMES).err().expect("the desync went unnoticed");
    assert!(matches!(error.downcast_ref(), Some(GgrsError::MismatchedChecksum { .. })), "{error}");
}

#[test]
fn peers_end_where_a_game_without_lag_does() {
    let machines = peers::play(FRAMES).unwrap();
    assert!(machines.iter().any(|machine| machine.rollbacks > 0));
    for machine in machines {
        assert_eq!(machine.checksums[FRAMES], checksum_without_rollback());
    }
}
