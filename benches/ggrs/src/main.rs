//! Times a frame that goes back 8 ticks, plays them again and then plays a new one, with a snapshot after
//! each tick. Every entity moves. Both sides run on one thread, with no session and no checksums.

use std::time::{Duration, Instant};

const ROLLED_BACK: usize = 8;

/// A world that has played and kept `ROLLED_BACK` ticks.
trait Game {
    fn new(entities: usize) -> Self;
    fn go_back(&mut self);
    fn play_and_keep(&mut self);
    fn digest(&mut self) -> u64;
}

fn start(entity: usize) -> [[f32; 3]; 2] {
    [[entity as f32; 3], [(entity % 7) as f32; 3]]
}

fn step(position: &mut [f32; 3], velocity: &[f32; 3]) {
    (0..3).for_each(|axis| position[axis] += velocity[axis]);
}

fn digest<'a>(positions: impl Iterator<Item = &'a [f32; 3]>) -> u64 {
    positions.flatten().map(|value| u64::from(value.to_bits())).sum()
}

mod ours {
    use super::{Game, ROLLED_BACK, digest, start, step};
    use ecs::prelude::*;
    use std::collections::VecDeque;

    #[derive(Component, Clone, Copy)]
    #[component(clone)]
    struct Position([f32; 3]);

    #[derive(Component, Clone, Copy)]
    #[component(clone)]
    struct Velocity([f32; 3]);

    pub struct Ours(World, VecDeque<Snapshot>);

    impl Game for Ours {
        fn new(entities: usize) -> Self {
            let mut world = World::new();
            world.set_threads(1);
            world
                .spawn_batch((0..entities).map(start).map(|[at, by]| (Position(at), Velocity(by))));
            world.add_systems(|at: &mut Position, by: &Velocity| step(&mut at.0, &by.0));
            let first = world.snapshot().unwrap();
            Self(world, [first].into())
        }

        fn go_back(&mut self) {
            self.1.truncate(1);
            self.0.restore(&self.1[0]).unwrap();
        }

        fn play_and_keep(&mut self) {
            self.0.tick().unwrap();
            self.1.push_back(self.0.snapshot().unwrap());
            if self.1.len() > ROLLED_BACK + 1 {
                self.1.pop_front();
            }
        }

        fn digest(&mut self) -> u64 {
            digest(self.0.query::<&Position>().iter().map(|position| &position.0))
        }
    }
}

mod theirs {
    use super::{Game, ROLLED_BACK, digest, start, step};
    use bevy::prelude::*;
    use bevy_ggrs::prelude::*;
    use bevy_ggrs::{AdvanceWorld, ConfirmedFrameCount, LoadWorld, RollbackFrameCount};
    use bevy_ggrs::{SaveWorld, SnapshotPlugin};

    #[derive(Component, Clone, Copy)]
    struct Position([f32; 3]);

    #[derive(Component, Clone, Copy)]
    struct Velocity([f32; 3]);

    pub struct Theirs(App);

    impl Game for Theirs {
        fn new(entities: usize) -> Self {
            let mut app = App::new();
            app.add_plugins(SnapshotPlugin);
            // `Velocity` never changes and no entity goes, so it needs no snapshots.
            app.rollback_component_with_copy::<Position>();
            app.add_systems(AdvanceWorld, |mut rows: Query<(&mut Position, &Velocity)>| {
                rows.iter_mut().for_each(|(mut at, by)| step(&mut at.0, &by.0));
            });
            let world = app.world_mut();
            for [at, by] in (0..entities).map(start) {
                world.spawn((Position(at), Velocity(by), Rollback));
            }
            world.flush();
            world.run_schedule(SaveWorld);
            Self(app)
        }

        fn go_back(&mut self) {
            let world = self.0.world_mut();
            world.resource_mut::<RollbackFrameCount>().0 -= ROLLED_BACK as i32;
            world.resource_mut::<ConfirmedFrameCount>().0 =
                world.resource::<RollbackFrameCount>().0;
            world.run_schedule(LoadWorld);
        }

        fn play_and_keep(&mut self) {
            let world = self.0.world_mut();
            world.resource_mut::<RollbackFrameCount>().0 += 1;
            world.run_schedule(AdvanceWorld);
            world.run_schedule(SaveWorld);
        }

        fn digest(&mut self) -> u64 {
            let world = self.0.world_mut();
            digest(world.query::<&Position>().iter(world).map(|position| &position.0))
        }
    }
}

/// The median microseconds of a frame, and the positions at the end.
fn frames<G: Game>(entities: usize, count: usize) -> (f64, u64) {
    let mut game = G::new(entities);
    (0..ROLLED_BACK).for_each(|_| game.play_and_keep());
    let frame = |_| {
        let start = Instant::now();
        game.go_back();
        (0..=ROLLED_BACK).for_each(|_| game.play_and_keep());
        start.elapsed()
    };
    let mut times: Vec<Duration> = (0..count).map(frame).collect();
    times.sort_unstable();
    (times[count / 2].as_secs_f64() * 1e6, game.digest())
}

fn main() {
    println!("| Work | µs | Yardstick | µs | Ratio |\n|---|--:|---|--:|--:|");
    for (entities, shown, count) in [(1000, "1,000", 2000), (100_000, "100,000", 50)] {
        let (ours, our_end) = frames::<ours::Ours>(entities, count);
        let (theirs, their_end) = frames::<theirs::Theirs>(entities, count);
        assert_eq!(our_end, their_end, "the two did not play the same game");
        let (work, ratio) = (format!("a frame of {shown} that rolls back 8 ticks"), theirs / ours);
        println!("| {work} | {ours:.1} | bevy_ggrs | {theirs:.1} | {ratio:.1}x |");
    }
}
