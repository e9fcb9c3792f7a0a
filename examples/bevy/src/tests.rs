use super::*;

const TUG: Boat = Boat("tug");
const BARGE: Boat = Boat("barge");
const LAUNCH_TUG: Order = Order::Launch { boat: TUG, speed: 3.0 };
const LAUNCH_BARGE: Order = Order::Launch { boat: BARGE, speed: 0.0 };
const TOW: Order = Order::Tow { boat: BARGE, by: TUG };

/// Plays a frame with these orders, each so many steps late.
fn frame(app: &mut App, inputs: &[(Order, usize)]) -> Vec<(&'static str, f32)> {
    for &(order, steps_late) in inputs {
        app.world_mut().write_message(Input { order, steps_late });
    }
    app.update();
    picture(app.world_mut())
}

fn twin_of(app: &mut App, boat: Boat) -> Entity {
    let mut twins = app.world_mut().query::<(Entity, &Twin)>();
    twins.iter(app.world()).find(|(_, twin)| twin.0 == boat).unwrap().0
}

fn towing() -> App {
    let mut app = headless();
    let seen = frame(&mut app, &[(LAUNCH_TUG, 0), (LAUNCH_BARGE, 0), (TOW, 0)]);
    assert_eq!(seen, [("barge", 1.0), ("tug", 3.0)]);
    app
}

#[test]
fn a_despawn_takes_the_twins_and_what_bevy_attached() {
    let mut app = towing();
    let barge = twin_of(&mut app, BARGE);
    let flag = app.world_mut().spawn(ChildOf(barge)).id();
    assert_eq!(frame(&mut app, &[]), [("barge", 4.0), ("tug", 6.0)]);
    assert_eq!(frame(&mut app, &[(Order::Sink(TUG), 0)]), []);
    assert!(app.world().get_entity(flag).is_err());
}

#[test]
fn a_child_that_leaves_outlives_its_parent() {
    let mut app = towing();
    let barge = twin_of(&mut app, BARGE);
    assert_eq!(
        frame(&mut app, &[(Order::CastOff(BARGE), 0), (Order::Sink(TUG), 0)]),
        [("barge", 1.0)]
    );
    assert_eq!(twin_of(&mut app, BARGE), barge);
}

#[test]
fn a_late_input_brings_a_sunken_boat_back() {
    let mut app = towing();
    frame(&mut app, &[]);
    assert_eq!(frame(&mut app, &[(Order::Sink(TUG), 0)]), []);
    assert_eq!(frame(&mut app, &[(Order::CastOff(BARGE), 2)]), [("barge", 1.0)]);
}

#[test]
fn a_child_keeps_its_twin_when_a_replay_replaces_its_parent() {
    let mut app = headless();
    // With an earlier parent, the replay overwrites `Parent` and does not add it.
    let raft = Boat("raft");
    let launch_raft = Order::Launch { boat: raft, speed: 0.0 };
    frame(
        &mut app,
        &[(LAUNCH_BARGE, 0), (launch_raft, 0), (Order::Tow { boat: BARGE, by: raft }, 0)],
    );
    frame(&mut app, &[(LAUNCH_TUG, 0), (TOW, 0)]);
    let (barge, tug) = (twin_of(&mut app, BARGE), twin_of(&mut app, TUG));
    let idle = Order::Sink(Boat("nobody"));
    assert_eq!(frame(&mut app, &[(idle, 1)]), [("barge", 4.0), ("raft", 0.0), ("tug", 6.0)]);
    assert_eq!(twin_of(&mut app, BARGE), barge);
    assert_ne!(twin_of(&mut app, TUG), tug);
}

#[test]
fn bevy_shows_what_the_world_has_whatever_comes_late() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut app = headless();
    let mut most = 0;
    for played in 0..1000 {
        let mut inputs = Vec::new();
        for _ in 0..random.usize(..4) {
            let [boat, by] = [(); 2].map(|()| Boat(["a", "b", "c", "d", "e"][random.usize(..5)]));
            let launch = Order::Launch { boat, speed: f32::from(random.u8(..3)) };
            let orders =
                [launch, launch, Order::Tow { boat, by }, Order::CastOff(boat), Order::Sink(boat)];
            inputs.push((random.choice(orders).unwrap(), random.usize(..=played.min(8))));
        }
        let seen = frame(&mut app, &inputs);

        let world = &app.world().non_send::<Simulation>().world;
        let pos = |boat| world.get::<game::Pos>(boat).unwrap().0;
        let at = |boat| pos(boat) + world.ancestors(boat).map(pos).sum::<f32>();
        let boats = world.query::<(ecs::Entity, &Boat)>();
        let mut expected: Vec<_> =
            boats.iter().map(|(entity, boat)| (boat.0, at(entity))).collect();
        expected.sort_by_key(|&(name, _)| name);
        assert_eq!(seen, expected, "after {played} steps");
        most = most.max(seen.len());
    }
    assert_eq!(most, 5);
}
