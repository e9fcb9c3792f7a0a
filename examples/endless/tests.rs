use crate::game::{self, Chest, Feeds};
use crate::streaming::Folder;
use ecs::prelude::*;

#[test]
fn over_a_long_walk_only_the_ids_take_memory_and_nothing_is_made_or_lost() {
    let (mut world, folder) = (game::new(), Folder::temporary().unwrap());
    // The count of memory is this thread's.
    world.set_threads(1);
    folder.play(&mut world, 10_000).unwrap();
    let (before, mut reloads) = (game::made(&world).chests, 0);
    let memory = allocation_counter::measure(|| reloads = folder.play(&mut world, 90_000).unwrap());
    let made = game::made(&world);
    // An id has a slot and its links, and a region a receipt, all in lists that double.
    let ids = (made.chests - before) as i64 / 4 * 5;
    assert!(ids > 5000 && memory.bytes_current < 80 * ids, "{memory:?} for {ids} ids");
    assert!(reloads > 500 && world.len() == 9 * 5);
    assert_eq!(folder.count_all(&mut world).unwrap(), made);
}

#[test]
fn a_game_that_is_saved_and_resumed_ends_as_one_that_is_not() {
    let play = |resumes: bool| {
        let (mut world, folder) = (game::new(), Folder::temporary().unwrap());
        let mut waiting_belts = 0;
        for _ in 0..8 {
            folder.play(&mut world, 500).unwrap();
            let is_waiting = |belt: &&Feeds| world.is_unloaded(belt.0);
            waiting_belts += world.query::<&Feeds>().iter().filter(is_waiting).count();
            if resumes {
                let mut file = Vec::new();
                world.save_as(Format::Binary, &mut file).unwrap();
                world = game::new();
                world.load_as(Format::Binary, &file[..]).unwrap();
            }
        }
        assert!(waiting_belts > 0 && world.query::<&Chest>().iter().any(|chest| chest.ore >= 500));
        (world.checksum().unwrap(), folder.count_all(&mut world).unwrap())
    };
    assert_eq!(play(true), play(false));
}
