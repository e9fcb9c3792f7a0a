use crate::game::{self, Input};
use crate::{peers, session};

const FRAMES: usize = 300;

fn checksum_without_rollback() -> u64 {
    let mut world = game::new();
    for frame in 0..FRAMES {
        game::advance(&mut world, [0, 1].map(|player| Input::of_bot(player, frame))).unwrap();
    }
    world.checksum().unwrap()
}

#[test]
fn rolling_back_changes_nothing_and_leaks_no_handle() {
    let machine = session::sync_test(game::new(), FRAMES).unwrap();
    assert!(machine.rollbacks > 0);
    assert!(game::scores(&machine.world).iter().all(|&score| score > 0), "nothing was hit");
    assert_eq!(machine.world.checksum().unwrap(), checksum_without_rollback());
}

#[test]
fn the_sync_test_catches_a_planted_desync() {
    let mut world = game::new();
    world.add_systems(game::pay_for_time_played);
    let error = session::sync_test(world, FRAMES).err().expect("the desync went unnoticed");
    let error = error.to_string();
    assert!(
        error.contains("checksum mismatch") && error.contains("entity 1v1, Score: "),
        "{error}"
    );
}

#[test]
fn peers_end_where_a_game_without_lag_does() {
    let machines = peers::play(FRAMES).unwrap();
    assert!(machines.iter().any(|machine| machine.rollbacks > 0));
    for machine in machines {
        assert_eq!(machine.checksums[FRAMES], checksum_without_rollback());
    }
}
