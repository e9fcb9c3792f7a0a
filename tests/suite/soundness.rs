//! Unusual but safe uses, which must neither hang nor give a wrong answer.

use crate::common::{A, Tag, assert_mentions, list, panic_message, world_of};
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

const EVERYONE: ecs::__private::Declared = ecs::__private::Declared {
    spatial: false,
    sum: false,
    name: "Everyone",
    key: &[],
    with: &[],
    not: &[],
    allow: &[],
    relation: false,
    sorted: false,
    unique: false,
};

#[test]
fn a_hand_written_index_cannot_make_a_lookup_a_rows_parameter() {
    use ecs::__private::{Access, Declared, Effect};

    struct Everyone;

    impl ecs::Index for Everyone {
        type Key = ();
        const DECLARED: Declared = EVERYONE;
        const FILTER: Access = Access::Effect(Effect::PerRow);
    }

    let mut world = World::new();
    world.spawn_batch([Pos(1), Pos(2)]);
    world.run(|all: Lookup<Everyone>| assert_eq!(all.len(), 2)).unwrap();
}

#[test]
fn a_conflict_that_a_hand_written_index_hides_is_caught_on_any_run() {
    use ecs::__private::{Access, Declared};

    struct Everyone;

    impl ecs::Index for Everyone {
        type Key = ();
        const DECLARED: Declared = EVERYONE;
        const FILTER: Access = <With<Tag> as ecs::Filter>::ACCESS;
    }

    let mut world = World::new();
    world.add_systems(|_: Lookup<Everyone, &A>, _: Query<&mut A, Without<Tag>>| ());
    // The archetype keeps its room, so the next row in it changes no plan.
    let first = world.spawn(A(1));
    world.despawn(first).unwrap();
    world.tick().unwrap();
    world.spawn(A(2));
    assert_mentions(panic_message(|| _ = world.tick()), &["`A`", "parameter 2"]);
}

#[test]
fn a_type_is_never_both_a_component_and_a_resource() {
    #[derive(Component)]
    struct Mass;
    impl Resource for Mass {}

    #[derive(Resource)]
    struct Clock;
    impl Component for Clock {}

    let mut world = World::new();
    world.spawn(Mass);
    assert!(
        panic_message(|| _ = world.insert_resource(Mass)).contains("`Mass` derives `Component`")
    );
    assert!(panic_message(|| _ = world.spawn(Clock)).contains("`Clock` derives `Resource`"));
    assert_eq!((world.len(), world.query::<&Mass>().len()), (1, 1));
}

#[test]
fn a_snapshot_conflicts_with_a_holder_that_writes() {
    #[derive(Component, Clone)]
    #[component(clone)]
    struct Fuel;

    let mut world = World::new();
    let tank = world.spawn(Fuel);
    let held = world.get_mut::<Fuel>(tank).unwrap();
    assert!(panic_message(|| _ = world.snapshot()).starts_with("borrow conflict on `Fuel`"));
    drop(held);
    assert!(world.snapshot().is_ok());
}

#[test]
fn a_key_that_starts_another_leaves_no_dead_row() {
    struct Zeros(usize);
    impl Key for Zeros {
        const FACTS: ecs::__private::Facts = String::FACTS;
        fn schema() -> ecs::dynamic::Schema {
            String::schema()
        }
        fn encode<S: ecs::__private::Sink>(&self, sink: &mut S) {
            (0..self.0).for_each(|_| 0_u8.encode(sink));
        }
    }
    #[derive(Component)]
    #[index]
    struct Liar(Zeros);

    let (mut world, [first, second, gone]) = world_of([1, 2, 1].map(|len| Liar(Zeros(len))));
    assert_eq!(world.lookup::<Liar, Entity>().len(), 3);
    world.despawn(gone).unwrap();
    assert_eq!(list(world.lookup::<Liar, Entity>().find(Liar(Zeros(2)))), [first, second]);
}

#[test]
fn a_request_that_panics_leaves_the_builder_as_it_was() {
    use crate::common::{A, B, C};

    /// Panics while it is asked for, as any row does past the limit of component types.
    struct Unaskable;

    #[allow(unsafe_code, reason = "a row of one's own")]
    // SAFETY: it has no terms.
    unsafe impl ecs::Row for Unaskable {
        type Item<'a> = ();
        type ReadOnly = ();
        type Cursor = ();
        const ACCESS: ecs::__private::Access = ecs::__private::Access::NONE;
        const TERMS: usize = 0;

        fn plan(_: &mut ecs::PlanBuilder<'_>) {
            panic!("no room")
        }
        unsafe fn is_in(_: &mut ecs::__private::Columns<'_>) -> bool {
            true
        }
        unsafe fn enter(_: &mut ecs::__private::Columns<'_>) {}
        unsafe fn item<'a>((): (), _: usize) -> Self::Item<'a> {}
    }

    let (mut world, _) = world_of([A(1)]);
    world.spawn(());
    let mut plan = world.plan();
    panic_message(|| _ = plan.ask::<(&B, Option<(&C, Unaskable)>)>());
    let a = plan.ask::<&A>();
    assert_eq!(list(plan.claim().iter_mut().map(|row| *row.get(a))), [A(1)]);
}

#[test]
fn an_earlier_form_that_leads_to_another_type_is_refused_before_a_load_begins() {
    use ecs::__private::{Describe, Form};

    #[derive(Component, serde::Serialize, serde::Deserialize)]
    #[component(save, name = "Level")]
    struct Before(u8);

    #[derive(serde::Serialize, serde::Deserialize)]
    struct Level(String);

    #[allow(unsafe_code, reason = "the test is of what its promise leaves open")]
    // SAFETY: it has no supertype.
    unsafe impl ecs::Stored for Level {
        const DESCRIBE: Describe<Self> = Describe::component("Level", module_path!(), false)
            .saved()
            .was(const { &[Form::of::<u8, u16>()] });
    }
    impl ecs::Mutable for Level {}
    impl Component for Level {}

    let mut file = Vec::new();
    world_of([Before(1)]).0.save_as(Format::Json, &mut file).unwrap();
    let (mut world, [kept]) = world_of([Level("cellar".into())]);
    let error = world.load_as(Format::Json, &file[..]).unwrap_err();
    assert!(error.to_string().contains("`was` lead to another type"), "{error}");
    assert_eq!(world.get::<Level>(kept).unwrap().0, "cellar");
}

#[test]
fn a_scene_cannot_bring_a_resource_as_a_required_component() {
    #[derive(Resource, Default)]
    #[resource(transient)]
    struct Clock;
    impl Component for Clock {}

    #[derive(Component, Clone, serde::Serialize, serde::Deserialize)]
    #[component(clone, save, requires = Clock)]
    struct Tower(u8);

    let mut world = World::new();
    world.register::<Tower>();
    let file = r#"{"version": 2, "scene": [{"components": {"Tower": 1}}]}"#;
    let scene = world.load_scene(Format::Json, file.as_bytes()).unwrap();
    assert!(panic_message(|| _ = world.spawn_scene(&scene)).contains("`Clock` derives `Resource`"));
    assert!(world.is_empty());
}
