//! What loading and restoring both promise, and where they differ.

use super::format::Format;
use super::sample::*;
use crate::common::assert_mentions;
use ecs::prelude::*;
use serde::{Deserialize, Serialize};
use std::rc::Rc;

/// A world's state, in a file or in memory.
enum Kept {
    File(Format, Vec<u8>),
    Snapshot(Snapshot),
}

/// `None` stands for a snapshot.
const MEDIA: [Option<Format>; 4] =
    [Some(Format::Json), Some(Format::Ron), Some(Format::Postcard), None];

impl Kept {
    fn of(world: &mut World, medium: Option<Format>) -> Result<Self, SaveError> {
        Ok(match medium {
            Some(format) => Self::File(format, format.save(world)?),
            None => Self::Snapshot(world.snapshot()?),
        })
    }

    fn rewind(&self, world: &mut World) -> Result<(), SaveError> {
        match self {
            Self::File(format, file) => format.load(world, file),
            Self::Snapshot(snapshot) => world.restore(snapshot),
        }
    }
}

/// Calls `check` for each medium, with a world from `build` and its kept state.
fn in_each_medium(build: impl Fn() -> World, check: impl Fn(World, Kept)) {
    for medium in MEDIA {
        let mut world = build();
        let kept = Kept::of(&mut world, medium).unwrap();
        check(world, kept);
    }
}

#[derive(Component)]
#[component(transient)]
struct Sprite(u32);

#[derive(Resource)]
#[resource(transient)]
struct Count(u32);

#[test]
fn a_built_index_answers_for_the_loaded_entities_only() {
    in_each_medium(sample, |_, kept| {
        let mut world = blank();
        world.spawn_batch(["stranger", "ada"].map(|name| Name(name.into())));
        assert!(named(&world, "stranger").is_some());
        kept.rewind(&mut world).unwrap();
        assert_eq!(contents(&world), contents(&sample()));
        for name in ["flea", "Zoë's \"dog\"", "ada"] {
            world.despawn(named(&world, name).unwrap()).unwrap();
        }
        assert!(world.lookup::<Name, Entity>().is_empty());
    });
}

#[test]
fn rewinding_twice_gives_the_kept_handles() {
    in_each_medium(sample, |mut world, kept| {
        kept.rewind(&mut world).unwrap();
        kept.rewind(&mut world).unwrap();
        assert_same(world, sample());
    });
}

#[test]
fn a_rewound_world_goes_on_as_one_that_never_ran_ahead() {
    fn go_on(world: &mut World) {
        world.spawn((Hero, Order::Rest));
        world.spawn(Pos { x: 1.0, y: 1.0 });
        world.despawn(named(world, "flea").unwrap()).unwrap();
        world.run(|mut commands: Commands| _ = commands.spawn(Hero)).unwrap();
    }
    in_each_medium(sample, |mut world, kept| {
        // The archetypes of `go_on`, made in the opposite order.
        let ahead = [
            world.spawn(Hero),
            world.spawn(Pos { x: 0.0, y: 0.0 }),
            world.spawn((Order::Rest, Hero)),
        ];
        world.despawn(named(&world, "ada").unwrap()).unwrap();
        world.remove_resource::<Turn>();
        contents(&world);
        kept.rewind(&mut world).unwrap();
        assert!(ahead.iter().all(|&entity| !world.contains(entity)));

        let mut steady = sample();
        go_on(&mut steady);
        go_on(&mut world);
        assert_same(world, steady);
    });
}

#[test]
fn rewinding_runs_no_ordinary_finalizer_and_only_a_load_keeps_locals() {
    fn count_runs(mut runs: Local<u32>, mut count: ResMut<Count>) {
        *runs += 1;
        count.0 += *runs;
    }
    in_each_medium(sample, |mut world, kept| {
        world.insert_resource(Count(0));
        world.add_finalizer(|_: &Name, mut count: ResMut<Count>| count.0 += 100);
        world.spawn(Name("late".into()));
        world.run(count_runs).unwrap();
        kept.rewind(&mut world).unwrap();
        world.run(count_runs).unwrap();
        let second = if matches!(kept, Kept::Snapshot(_)) { 1 } else { 2 };
        assert_eq!(world.resource::<Count>().unwrap().0, 1 + second);
    });
}

#[test]
fn only_a_restore_keeps_the_transient_components_of_survivors() {
    let decorated = || {
        let mut world = sample();
        world.insert(named(&world, "ada").unwrap(), Sprite(1)).unwrap();
        world
    };
    in_each_medium(decorated, |mut world, kept| {
        let ada = named(&world, "ada").unwrap();
        world.get_mut::<Sprite>(ada).unwrap().0 = 2;
        world.spawn((Sprite(3), Name("late".into())));
        kept.rewind(&mut world).unwrap();
        let sprites = world.query::<(Entity, &Sprite)>();
        let sprites = Vec::from_iter(sprites.iter().map(|(entity, sprite)| (entity, sprite.0)));
        assert_eq!(sprites, Vec::from_iter(matches!(kept, Kept::Snapshot(_)).then_some((ada, 2))));
        assert_eq!(world.len(), sample().len());
    });
}

/// Neither keeping the world nor rewinding it is allowed, and nothing changes.
fn assert_refused(spoil: fn(&mut World), words: &[&str]) {
    for medium in MEDIA {
        let mut world = sample();
        let kept = Kept::of(&mut world, medium).unwrap();
        spoil(&mut world);
        let before = contents(&world);
        assert_mentions(Kept::of(&mut world, medium).err().unwrap(), words);
        assert_mentions(kept.rewind(&mut world).unwrap_err(), words);
        assert_eq!(contents(&world), before);
    }
}

#[derive(Component)]
struct Socket;

#[test]
fn unmarked_types_are_refused_by_name() {
    #[derive(Resource)]
    struct Window;

    let spoil = |world: &mut World| {
        world.insert_resource(Window);
        let (entity, spec) = (world.spawn(Socket), ecs::dynamic::ComponentSpec::new);
        let luck = world.register_dynamic(spec("luck", ecs::dynamic::Schema::Bool)).unwrap();
        world.insert_dynamic(entity, luck, true.into()).unwrap();
    };
    assert_refused(spoil, &["Socket", "Window", "luck", "transient"]);
}

#[test]
fn an_unmarked_type_that_is_no_longer_held_is_no_obstacle() {
    let once_held = || {
        let mut world = sample();
        let ada = named(&world, "ada").unwrap();
        world.insert(ada, Socket).unwrap();
        world.remove::<Socket>(ada).unwrap();
        world
    };
    in_each_medium(once_held, |mut world, kept| {
        kept.rewind(&mut world).unwrap();
        assert_same(world, sample());
    });
}

#[test]
fn waiting_commands_are_refused() {
    for medium in MEDIA.into_iter().filter(Option::is_some) {
        let mut world = sample();
        let kept = Kept::of(&mut world, medium).unwrap();
        let refused = move |world: &mut World| {
            assert_mentions(Kept::of(world, medium).err().unwrap(), &["1 waiting commands"]);
            assert_mentions(kept.rewind(world).unwrap_err(), &["1 waiting commands"]);
        };
        world.run((|mut commands: Commands| _ = commands.spawn(Hero), refused)).unwrap();
    }
}

/// Can be written and cloned only on its own thread.
#[derive(Component, Debug, PartialEq, Serialize, Deserialize)]
#[component(save, clone, thread = "render")]
struct Mesh {
    #[serde(serialize_with = "write_on_render_thread")]
    order: Order,
}

fn assert_on_render_thread() {
    assert_mentions(std::thread::current().name().unwrap(), &["render"]);
}

fn write_on_render_thread<S: serde::Serializer>(order: &Order, to: S) -> Result<S::Ok, S::Error> {
    assert_on_render_thread();
    order.serialize(to)
}

impl Clone for Mesh {
    fn clone(&self) -> Self {
        assert_on_render_thread();
        Self { order: self.order.clone() }
    }
}

#[test]
fn a_component_of_a_named_thread_is_read_there() {
    let mesh = || Mesh { order: Order::Patrol { stops: vec![4], pause: Some(1) } };
    let build = || {
        let mut world = World::new();
        world.spawn(mesh());
        world
    };
    in_each_medium(build, |mut world, kept| {
        world.clear();
        kept.rewind(&mut world).unwrap();
        let entity = world.query::<Entity>().single().unwrap();
        assert_eq!(world.remove::<Mesh>(entity).unwrap(), mesh());
    });
}

#[test]
fn a_snapshot_of_values_that_stay_at_home_is_not_restored_elsewhere() {
    #[derive(Component, Clone)]
    #[component(clone, thread = "world")]
    struct Script(Rc<u32>);

    let (mut world, shared) = (World::new(), Rc::new(7));
    let entity = world.spawn(Script(shared.clone()));
    let snapshot = world.snapshot().unwrap();
    let restore = || crate::common::panic_message(|| _ = World::new().restore(&snapshot));
    assert_mentions(std::thread::scope(|scope| scope.spawn(restore).join().unwrap()), &["Script"]);
    assert_eq!(Rc::strong_count(&shared), 3);

    world.clear();
    world.restore(&snapshot).unwrap();
    assert_eq!(*world.get::<Script>(entity).unwrap().0, 7);
}
