//! Components and resources that live on one thread.

use crate::common::*;
use ecs::dynamic::{ComponentSpec, Schema, Value};
use ecs::prelude::*;
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::mpsc;
use std::thread;

#[derive(Component)]
#[component(thread = "world")]
struct Window(Rc<DropToken>);

#[derive(Resource)]
#[resource(thread = "world")]
struct Desktop(Rc<thread::ThreadId>);

#[derive(Component, Debug, PartialEq)]
#[component(thread = "render")]
#[index(sorted)]
struct Mesh(u32);

#[derive(Resource)]
#[resource(thread = "audio")]
struct Mixer;

fn here() -> String {
    thread::current().name().unwrap_or_default().into()
}

fn elsewhere<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| scope.spawn(work).join().unwrap())
}

fn window(drops: &Drops) -> Window {
    Window(Rc::new(drops.token()))
}

#[test]
fn away_from_home_whatever_would_touch_a_value_panics_and_changes_nothing() {
    let calls: [fn(&mut World, Entity); 11] = [
        |world, e| _ = world.despawn(e),
        |world, e| _ = world.despawn(world.parent(e).unwrap()),
        |world, e| _ = world.remove::<Window>(e),
        |world, e| _ = world.insert(e, Tag),
        |world, e| _ = world.detach(e),
        |world, e| _ = world.get::<Window>(e),
        |world, _| _ = world.query::<&Window>(),
        |world, _| _ = world.spawn(window(&Drops::default())),
        |world, _| _ = world.run((|a: &mut A| a.0 += 1, |_: &Window| {})),
        |world, e| _ = world.run(move |mut commands: Commands| commands.despawn(e)),
        |world, _| world.clear(),
    ];
    let drops = Drops::default();
    let (mut world, [parent]) = world_of([A(1)]);
    let entity = world.spawn((window(&drops), A(1)));
    world.set_parent(entity, parent).unwrap();
    let log = Log::of(&mut world);
    world.add_finalizer(|_: &A, mut log: ResMut<Log>| log.note("finalized"));

    for call in calls {
        let message = elsewhere(|| panic_message(|| call(&mut world, entity)));
        assert_mentions(message, &["`Window`", "`world`"]);
        assert_eq!(list(&world.query::<(&A, Has<Tag>)>()), [(&A(1), false); 2]);
        assert_eq!((world.len(), world.parent(entity)), (2, Some(parent)));
    }
    assert_eq!(Rc::strong_count(&world.get::<Window>(entity).unwrap().0), 1);
    assert!(log.take().is_empty());
    drop(world);
    assert_eq!(drops.count(), 1);
}

#[test]
fn away_from_home_the_rest_works_and_dropping_the_world_leaks_only_those_values() {
    let (pinned, free) = (Drops::default(), Drops::default());
    let (mut world, _) = world_of([(window(&pinned), Counted(free.token()), A(1))]);
    elsewhere(move || {
        world.spawn(A(2));
        world.run(|a: &mut A| a.0 += 10).unwrap();
        assert_eq!(sorted(world.query::<&A>().iter().map(|a| a.0)), [11, 12]);
    });
    assert_eq!((pinned.count(), free.count()), (0, 1));
}

#[test]
fn the_first_value_fixes_the_home_thread() {
    let mut world = World::new();
    elsewhere(|| drop(world.insert_resource(Desktop(Rc::new(thread::current().id())))));
    assert_mentions(panic_message(|| _ = world.resource::<Desktop>()), &["`Desktop`"]);
    assert_mentions(panic_message(|| _ = world.remove_resource::<Desktop>()), &["`Desktop`"]);
}

#[test]
fn systems_that_run_side_by_side_each_keep_to_their_thread() {
    let (mut world, _) = world_of([Mesh(1)]);
    world.insert_resource(Desktop(Rc::new(thread::current().id())));
    world.insert_resource(Mixer);
    world.set_threads(4);
    let at_home = |desktop: Res<Desktop>| assert_eq!(*desktop.0, thread::current().id());
    let draw = |_: &Mesh| assert_eq!(here(), "render");
    let play = |_: ResMut<Mixer>| assert_eq!(here(), "audio");
    world.add_systems((crate::scheduler::spin, draw, at_home, play, draw, at_home));
    (0..10).for_each(|_| world.tick().unwrap());
}

#[test]
fn a_parameter_struct_takes_its_system_to_the_named_thread() {
    #[derive(Param)]
    struct Scene<'w> {
        meshes: Query<'w, &'static Mesh>,
    }
    #[system]
    fn draw(scene: Scene, mut log: ResMut<Log>) {
        log.note(format!("{:?} on {}", scene.meshes.single().unwrap(), here()));
    }

    let (mut world, _) = world_of([Mesh(1)]);
    let log = Log::of(&mut world);
    world.set_threads(1);
    world.run(draw).unwrap();
    assert_eq!(log.take(), ["Mesh(1) on render"]);
}

#[test]
fn a_named_threads_value_is_moved_anywhere_but_borrowed_only_there() {
    let (mut world, [entity]) = world_of([Mesh(1)]);
    let borrows: [fn(&World, Entity); 5] = [
        |world, e| _ = world.get::<Mesh>(e),
        |world, e| _ = world.get_mut::<Mesh>(e),
        |world, e| _ = world.query_one::<Option<&Mesh>>(e),
        |world, _| _ = world.query::<&Mesh>(),
        |world, _| _ = world.lookup::<Mesh, Entity>(),
    ];
    for borrow in borrows {
        assert_mentions(panic_message(|| borrow(&world, entity)), &["`Mesh`", "`render`"]);
    }
    assert_eq!(list(&world.query_filtered::<Has<Mesh>, With<Mesh>>()), [true]);
    world.insert(entity, (Mesh(2), Tag)).unwrap();
    assert_eq!(world.remove::<Mesh>(entity), Ok(Mesh(2)));
}

#[test]
fn a_dynamic_component_can_live_on_a_named_thread() {
    let (mut world, [entity]) = world_of([()]);
    let glow = ComponentSpec::new("glow", Schema::Bool);
    assert!(world.register_dynamic(glow.clone().thread("a\0b")).is_err());
    let glow = world.register_dynamic(glow.thread("render")).unwrap();
    world.insert_dynamic(entity, glow, Value::Bool(true)).unwrap();
    assert_mentions(panic_message(|| _ = world.get_dynamic(entity, glow)), &["`glow`", "`render`"]);
}

#[test]
fn upkeep_conditions_and_finalizers_run_on_the_named_thread() {
    #[derive(Key)]
    struct Layer(u32);
    impl From<&Mesh> for Layer {
        fn from(mesh: &Mesh) -> Self {
            assert_eq!(here(), "render");
            Self(mesh.0)
        }
    }
    #[index(key = Mesh as Layer, sorted)]
    struct Layers;
    #[system(order = Layers)]
    fn paint(a: &A, mut log: ResMut<Log>) {
        log.note(a.0);
    }

    let (mut world, [entity, _]) = world_of([(Mesh(2), A(20)), (Mesh(1), A(10))]);
    let log = Log::of(&mut world);
    let count = |layers: Lookup<Layers>, mut log: ResMut<Log>| log.note(layers.len());
    world.run((paint, count.run_if(|_: Query<&Mesh>| here() == "render"))).unwrap();
    world.add_finalizer(|_: &Mesh, mut log: ResMut<Log>| log.note(here()));
    world.despawn(entity).unwrap();
    drop(world);
    assert_eq!(log.take(), ["10", "20", "2", "render", "render"]);
}

#[test]
fn a_system_that_needs_two_threads_is_refused() {
    let message = panic_message(|| _ = World::new().run(|_: &Mesh, _: Res<Mixer>| {}));
    assert_mentions(message, &["`Mesh`", "`Mixer`", "`render`", "`audio`"]);
}

#[test]
fn a_panic_on_a_named_thread_resumes_in_the_caller_and_the_thread_goes_on() {
    for threads in [1, 2] {
        let (mut world, _) = world_of([Mesh(1)]);
        world.set_threads(threads);
        let systems = (|_: &Mesh| panic!("lost the device"), || {});
        assert_eq!(panic_message(|| _ = world.run(systems)), "lost the device");
        world.run(|_: &mut Mesh| assert_eq!(here(), "render")).unwrap();
    }
}

#[test]
fn dropping_a_world_ends_its_named_threads() {
    thread_local!(static UNTIL_EXIT: RefCell<Vec<DropToken>> = const { RefCell::new(Vec::new()) });

    let (drops, (mut world, _)) = (Drops::default(), world_of([Mesh(1)]));
    let counter = drops.clone();
    world.run(move |_: &Mesh| UNTIL_EXIT.set(vec![counter.token()])).unwrap();
    assert_eq!(drops.count(), 0);
    drop(world);
    assert_eq!(drops.count(), 1);
}

#[test]
fn a_snapshot_reads_a_value_on_its_named_thread() {
    #[derive(Component)]
    #[component(thread = "render", clone)]
    struct Texture(String);
    impl Clone for Texture {
        fn clone(&self) -> Self {
            Self(format!("{} {}", self.0, here()))
        }
    }

    let (mut world, [entity]) = world_of([Texture("copied on".into())]);
    let snapshot = world.snapshot().unwrap();
    world.restore(&snapshot).unwrap();
    assert_eq!(world.remove::<Texture>(entity).unwrap().0, "copied on render render");
}

// The next three are for the thread sanitizer: a race seldom gives a wrong answer.

/// Calls `read` on two threads at once.
fn on_two_threads(read: impl Fn() + Sync) {
    thread::scope(|scope| {
        scope.spawn(&read);
        scope.spawn(&read);
    });
}

#[test]
fn threads_can_count_the_members_of_one_filtered_lookup() {
    let mut world = World::new();
    world.spawn(A(1));
    let tagged = world.spawn((A(2), Tag));
    // The world has yet to meet `B`, so its number is not among the recent ones.
    let lookup = world.lookup_filtered::<SortedA, Entity, (With<Tag>, Without<B>)>();
    on_two_threads(|| {
        assert_eq!((lookup.len(), lookup.rank(tagged), lookup.groups().count()), (1, Some(0), 1));
    });
}

#[test]
fn threads_can_get_many_rows_of_one_query_in_a_large_world() {
    let mut world = World::new();
    let last = *world.spawn_batch((0..1 << 17).map(|_| A(7))).last().unwrap();
    let query = world.query::<&A>();
    on_two_threads(|| assert!(query.get_many([last]).eq([Ok(&A(7))])));
}

#[test]
fn a_command_can_send_the_world_to_another_thread_during_a_dynamic_insert() {
    #[derive(Component, Default)]
    struct Caster;

    let (mut world, [entity]) = world_of([A(1)]);
    let mana = ComponentSpec::new("mana", Schema::Bool).requires::<Caster>();
    let (mana, (sender, sent)) = (world.register_dynamic(mana).unwrap(), mpsc::channel::<World>());
    let receiver = thread::spawn(move || sent.recv().unwrap().component_name(mana));
    world.add_initializer(move |_: &Caster, mut commands: Commands| {
        let sender = sender.clone();
        commands.queue(move |world| sender.send(std::mem::take(world)).unwrap());
    });
    world.insert_dynamic(entity, mana, Value::Bool(true)).unwrap();
    assert_eq!(receiver.join().unwrap().unwrap(), "mana");
}
