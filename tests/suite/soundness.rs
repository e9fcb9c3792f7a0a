//! Unusual but safe uses, which must neither hang nor give a wrong answer.

use ecs::prelude::*;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Barrier, mpsc};
use std::thread;
use std::time::Duration;

#[derive(Component)]
struct Pos(u32);

#[test]
fn worlds_that_share_a_pool_can_split_rows_from_their_named_threads() {
    #[derive(Resource)]
    #[resource(thread = "render")]
    struct Screen(Arc<Barrier>);

    fn draw(screen: Res<Screen>, mut positions: Query<&Pos>) {
        screen.0.wait();
        thread::sleep(Duration::from_millis(100));
        positions.par_for_each(|pos| thread::sleep(Duration::from_millis(pos.0.into())));
    }

    // No other test uses this count, so a hang blocks no other test's pool.
    const THREADS: usize = 5;
    let (both_drawing, (done, finished)) = (Arc::new(Barrier::new(2)), mpsc::channel());
    for _ in 0..2 {
        let (screen, done) = (Screen(both_drawing.clone()), done.clone());
        thread::spawn(move || {
            let mut world = World::new();
            world.set_threads(THREADS);
            world.insert_resource(screen);
            world.spawn_batch((0..8).map(|_| Pos(1)));
            done.send(world.run((draw, draw, draw, draw, draw))).unwrap();
        });
    }
    for _ in 0..2 {
        finished.recv_timeout(Duration::from_secs(10)).expect("the worlds are deadlocked").unwrap();
    }
}

#[test]
fn a_rekey_agrees_with_the_values_after_a_conversion_panics_in_set() {
    #[derive(Key)]
    struct Tile(u32);

    impl From<&Pos> for Tile {
        fn from(pos: &Pos) -> Self {
            assert_ne!(pos.0, 13);
            Self(pos.0)
        }
    }

    #[index(key = Pos as Tile)]
    struct Tiles;

    let mut world = World::new();
    let entity = world.spawn(Pos(1));
    let mut tiles = world.rekey::<Tiles, &Pos>();
    assert!(catch_unwind(AssertUnwindSafe(|| tiles.set(entity, Pos(13)))).is_err());
    assert_eq!(tiles.find(Tile(1)).map(|pos| pos.0).collect::<Vec<_>>(), [1]);
}
