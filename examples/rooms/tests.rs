use super::*;

/// Plays these rooms in one world, and reports on each.
fn play(numbers: &[u64]) -> Vec<String> {
    let mut world = lobby();
    let rooms: Vec<_> = numbers.iter().map(|&n| open_room(&mut world, n).unwrap()).collect();
    for _ in 0..20 {
        world.tick().unwrap();
    }
    rooms.iter().map(|&room| report(&world.scope(room).unwrap()).unwrap()).collect()
}

#[test]
fn a_room_plays_the_same_beside_others_as_alone() {
    assert_eq!(play(&[1, 2, 3]), [play(&[1]), play(&[2]), play(&[3])].concat());
}

#[test]
fn a_room_pays_the_global_rewards_and_its_own() -> cli::Result {
    let mut world = lobby();
    let players = [None, Some(Reward(100))].map(|bonus| {
        let room = world.spawn(());
        if let Some(bonus) = bonus {
            spawn_in(&mut world, room, (Treasure::Gem, bonus))?;
        }
        spawn_in(&mut world, room, (Treasure::Gem, Pos(1, 1)))?;
        spawn_in(&mut world, room, (Score(0), Pos(1, 1)))
    });
    world.tick()?;

    let [plain, lucky] = players;
    assert_eq!(world.get::<Score>(plain?)?.0, 5);
    assert_eq!(world.get::<Score>(lucky?)?.0, 105);
    Ok(())
}

#[test]
fn closing_a_room_leaves_the_rest() -> cli::Result {
    let mut world = lobby();
    let kept = open_room(&mut world, 1)?;
    let before = (world.len(), report(&world.scope(kept)?)?);

    let closed = open_room(&mut world, 2)?;
    world.despawn(closed)?;
    assert_eq!((world.len(), report(&world.scope(kept)?)?), before);
    Ok(())
}
