//! Row systems with change filters, and `parallel` ones that issue commands and send events.

use crate::common::*;
use crate::scheduler::spin;
use ecs::prelude::*;

#[test]
fn a_row_system_takes_has() {
    #[system]
    fn mark(a: &mut A, tagged: Has<Tag>) {
        a.0 = u32::from(*tagged);
    }
    let (mut world, [plain]) = world_of([A(7)]);
    let tagged = world.spawn((A(7), Tag));
    world.run(mark).unwrap();
    assert_eq!([plain, tagged].map(|own| value(&world, own)), [Some(A(0)), Some(A(1))]);
}

#[test]
fn the_change_options_filter_the_rows() {
    #[system(added = A)]
    fn added(b: &B, mut log: ResMut<Log>) {
        log.note(format!("added {}", b.0));
    }
    #[system(changed = A, not = Tag)]
    fn changed(a: &mut A, b: &B, mut log: ResMut<Log>) {
        a.0 += 100;
        log.note(format!("changed {}", b.0));
    }
    #[system(touched = (A, B))]
    fn touched(b: &B, mut log: ResMut<Log>) {
        log.note(format!("touched {}", b.0));
    }

    let (mut world, [first, second, _]) = world_of([0, 1, 2].map(|b| (A(0), B(b))));
    let log = Log::of(&mut world);
    world.add_systems((added, changed, touched));
    world.tick().unwrap();
    assert_eq!(log.take().len(), 9);
    world.tick().unwrap();
    assert!(log.take().is_empty());
    world.get_mut::<A>(first).unwrap().0 += 1;
    world.query_one::<(&mut A, &mut B)>(second).unwrap().get();
    world.spawn((A(0), B(3), Tag));
    world.tick().unwrap();
    assert_eq!(log.take(), ["added 3", "changed 0", "touched 1", "touched 3"]);
}

#[test]
fn change_options_combine_with_order_and_parallel() {
    #[system(changed = B, order = SortedA)]
    fn in_order(a: &A, mut log: ResMut<Log>) {
        log.note(a.0);
    }
    #[system(changed = B, parallel)]
    fn count(c: &mut C) {
        c.0 += 1;
    }

    let (mut world, all) = world_of([4, 3, 2, 1].map(|a| (A(a), B(0), C(0))));
    let log = Log::of(&mut world);
    world.add_systems((in_order, count));
    world.tick().unwrap();
    [0, 1, 3].iter().for_each(|&row| world.get_mut::<B>(all[row]).unwrap().0 = 1);
    world.tick().unwrap();
    assert_eq!(log.take(), ["1", "2", "3", "4", "1", "3", "4"]);
    assert_eq!(list(world.query::<&C>().iter().map(|c| c.0)), [2, 2, 1, 2]);
}

#[test]
fn parallel_commands_and_events_act_in_row_order() {
    #[derive(Param)]
    struct Output<'w> {
        commands: ParCommands<'w>,
        events: EventWriter<'w, u32>,
    }
    #[system(parallel)]
    fn breed(me: Entity, a: &A, mut output: Output, mut again: EventWriter<u32>) {
        spin();
        output.commands.spawn(B(a.0));
        output.commands.despawn(me);
        output.events.send(2 * a.0);
        again.send(2 * a.0 + 1);
    }
    let in_order = |mut events: EventReader<u32>| assert!(events.read().copied().eq(0..400));

    let [one, two, three] = [1, 2, 3].map(|threads| {
        let mut world = World::new();
        world.set_threads(threads);
        world.spawn_batch((0..200).map(A));
        let last = |mut commands: Commands| _ = commands.spawn(B(200));
        world.run((breed, last, in_order)).unwrap();
        list(world.query::<(Entity, &B)>().iter().map(|(entity, b)| (entity, b.0)))
    });
    assert!(one.iter().map(|row| row.1).eq(0..=200));
    assert_eq!((&one, &one), (&two, &three));
}

#[test]
fn a_panic_in_a_parallel_row_discards_every_threads_commands() {
    #[derive(Resource)]
    struct Tokens(Drops, Drops);
    #[system(parallel)]
    fn breed(a: &A, tokens: Res<Tokens>, mut commands: ParCommands) {
        spin();
        drop(tokens.0.token());
        commands.spawn(Counted(tokens.1.token()));
        assert!(a.0 != 40, "a row failed");
    }

    let (issued, dropped) = (Drops::default(), Drops::default());
    let mut world = World::new();
    world.set_threads(2);
    world.insert_resource(Tokens(issued.clone(), dropped.clone()));
    world.spawn_batch((0..64).map(A));
    assert_eq!(panic_message(|| _ = world.run(breed)), "a row failed");
    assert!(issued.count() > 0);
    assert_eq!((world.len(), dropped.count()), (64, issued.count()));
}

#[test]
fn each_row_reads_all_events_and_removals_which_count_as_read_without_a_row() {
    #[derive(Param)]
    struct Notices<'w>(EventReader<'w, u32>, Removed<'w, B>);

    let mut world = World::new();
    world.add_systems(|a: &mut A, mut echo: EventWriter<u32>, mut notices: Notices| {
        a.0 += notices.0.read().take(2).sum::<u32>() + 100 * notices.1.read().len() as u32;
        echo.send(10);
    });
    let mut round = |rows: &[A], events: &[u32]| {
        world.spawn_batch(rows.iter().copied());
        let doomed = world.spawn(B(0));
        world.despawn(doomed).unwrap();
        events.iter().for_each(|&event| world.send(event));
        world.tick().unwrap();
        list(world.query::<&A>().iter().map(|a| a.0))
    };
    assert_eq!(round(&[], &[5]), [0; 0]);
    assert_eq!(round(&[A(0), A(0)], &[1, 2, 4]), [103, 103]);
    assert_eq!(round(&[], &[]), [223, 223], "its own events come at its next run");
}
