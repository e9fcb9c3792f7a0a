//! Copying and moving entities.

use crate::common::{
    A, Drops, Log, assert_mentions, caught, dead_entity, list, panic_message, sorted, world_of,
};
use ecs::dynamic::{ComponentSpec, Schema, Value};
use ecs::prelude::*;
use serde::{Deserialize, Serialize};

macro_rules! parts {
    ($($item:item)*) => {$(
        #[derive(Component, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[component(clone, save)]
        $item
    )*};
}

mod files;
mod handles;
mod moving;

parts! {
    #[index] struct Name(String);
    #[index] struct Aim(Option<Entity>);
    #[component(sparse)] struct Burning(u8);
}

#[derive(Component)]
#[component(transient)]
struct Sprite(usize);

fn name(text: &str) -> Name {
    Name(text.into())
}

/// A hull on a road, whose turret aims at it, and whose crew aims at a flag.
struct Tank {
    road: Entity,
    hull: Entity,
    flag: Entity,
}

fn tank(world: &mut World) -> Tank {
    let [flag, road, hull] = ["flag", "road", "hull"].map(|text| world.spawn(name(text)));
    let turret = world.spawn((name("turret"), Aim(Some(hull)), Burning(3)));
    let crew = world.spawn((name("crew"), Aim(Some(flag))));
    for (child, parent) in [(hull, road), (turret, hull), (crew, hull)] {
        world.set_parent(child, parent).unwrap();
    }
    Tank { road, hull, flag }
}

/// Checks a copy of the hull, and gives what its crew aims at.
#[track_caller]
fn flag_of(world: &World, hull: Entity) -> Entity {
    let [turret, crew] = list(world.children(hull))[..] else { panic!("it has two children") };
    let names = [hull, turret, crew].map(|own| world.get::<Name>(own).unwrap().0.clone());
    assert_eq!(names, ["hull", "turret", "crew"]);
    assert_eq!(list(world.lookup::<Aim, Entity>().find(Aim(Some(hull)))), [turret]);
    assert_eq!(*world.get::<Burning>(turret).unwrap(), Burning(3));
    assert!(!world.has::<Burning>(crew));
    world.get::<Aim>(crew).unwrap().0.unwrap()
}

#[test]
fn each_copy_points_at_itself_and_at_the_same_outside() {
    let mut world = World::new();
    let Tank { hull, flag, .. } = tank(&mut world);
    let prefab = world.scene([hull]).unwrap();
    assert_eq!(prefab.len(), 3);
    // The copies get these ids again, last first.
    world.spawn_batch([(); 4]).to_vec().into_iter().for_each(|own| world.despawn(own).unwrap());
    for _ in 0..2 {
        let [copy] = world.spawn_scene(&prefab)[..] else { panic!("it has one root") };
        assert_eq!((flag_of(&world, copy), world.parent(copy)), (flag, None));
    }
    assert_eq!((flag_of(&world, hull), world.len()), (flag, 11));
}

#[test]
fn a_handle_that_points_outside_is_dead_in_another_world() {
    let (mut world, mut other) = (World::new(), World::new());
    let Tank { hull, flag, .. } = tank(&mut world);
    let prefab = world.scene([hull]).unwrap();
    assert_eq!(other.spawn(()), flag);
    let copy = other.spawn_scene(&prefab)[0];
    assert!(!other.contains(flag_of(&other, copy)));
    let copy = world.spawn_scene(&prefab)[0];
    assert_eq!(flag_of(&world, copy), flag);
}

#[test]
fn relations_follow_each_copy() {
    #[derive(Component, Clone)]
    #[component(clone)]
    #[relation]
    struct Targets(Entity);

    let (mut world, mut other) = (World::new(), World::new());
    let Tank { hull, flag, .. } = tank(&mut world);
    for (child, target) in list(world.children(hull)).into_iter().zip([hull, flag]) {
        world.insert(child, Targets(target)).unwrap();
    }
    let prefab = world.scene([hull]).unwrap();
    for _ in 0..2 {
        let copy = world.spawn_scene(&prefab)[0];
        let turret = world.children(copy).next();
        assert_eq!(list(world.lookup::<Targets, Entity>().find(copy)), list(turret));
    }
    assert_eq!(world.lookup::<Targets, Entity>().find(flag).count(), 3);
    world.despawn(flag).unwrap();
    assert_eq!(world.query::<&Targets>().len(), 3);

    // There the flag is dead, so the crew loses its relation at the next sync point.
    let copy = other.spawn_scene(&prefab)[0];
    other.run(()).unwrap();
    assert_eq!(other.query::<&Targets>().single().unwrap().0, copy);
}

#[test]
fn a_clone_has_the_same_parent() {
    let mut world = World::new();
    let Tank { road, hull, flag } = tank(&mut world);
    let copy = world.clone_entity(hull).unwrap();
    assert_eq!((flag_of(&world, copy), list(world.children(road))), (flag, vec![hull, copy]));
    world.despawn(road).unwrap();
    assert_eq!(world.len(), 1);
}

#[test]
fn roots_come_in_the_order_given_and_each_entity_once() {
    let mut world = World::new();
    let Tank { road, hull, flag } = tank(&mut world);
    let scene = world.scene([hull, road, flag, road]).unwrap();
    let roots = world.spawn_scene(&scene);
    let names = roots.iter().map(|&root| world.get::<Name>(root).unwrap().0.clone());
    assert_eq!(list(names), ["road", "flag"]);
    let copy = world.children(roots[0]).next().unwrap();
    assert_eq!((flag_of(&world, copy), world.len()), (roots[1], 10));
    assert_eq!(world.spawn_scene(&world.scene([]).unwrap()), []);
}

#[test]
fn nothing_is_lost_in_silence() {
    #[derive(Component)]
    struct Secret;

    let mut world = World::new();
    let (plain, secret) = (world.spawn((name("a"), Sprite(1))), world.spawn(Secret));
    let copy = world.clone_entity(plain).unwrap();
    assert!(world.has::<Name>(copy) && !world.has::<Sprite>(copy));
    world.set_parent(secret, plain).unwrap();
    assert_mentions(world.clone_entity(plain).unwrap_err(), &["`Secret`", "`clone`"]);
    let dead = dead_entity(&mut world);
    assert_eq!(world.scene([dead]).unwrap_err(), SaveError::Entity(EntityError::Dead(dead)));
    world.clone_entity(world.resource_entity()).unwrap_err();
    assert_eq!(world.len(), 3);
}

/// The copies of a subtree by each way of copying, with their worlds. The move comes last.
fn each_copy(mut world: World, root: Entity, check: impl Fn(&World, Entity)) {
    let (mut other, scene) = (World::new(), world.scene([root]).unwrap());
    let copy = world.clone_entity(root).unwrap();
    check(&world, copy);
    let copy = other.spawn_scene(&scene)[0];
    check(&other, copy);
    let moved = world.move_to(root, &mut other).unwrap();
    check(&other, moved);
}

#[test]
fn a_copy_lacks_the_requirements_that_the_original_lacked() {
    #[derive(Component, Default)]
    #[component(transient, requires = Aim)]
    struct Cache(u8);
    parts! {
        #[component(requires = (Body, Burning, Cache))] struct Orc;
        #[component(requires = (Orc, Name))] struct Body;
    }
    let mut world = World::new();
    let (stripped, whole) = (world.spawn(Orc), world.spawn((Orc, Burning(1), Cache(9))));
    world.remove::<(Body, Name, Burning, Cache, Aim)>(stripped).unwrap();
    world.remove::<Aim>(whole).unwrap();
    world.set_parent(whole, stripped).unwrap();
    each_copy(world, stripped, |world, stripped| {
        let rows =
            world.query::<(Has<Body>, Has<Name>, Option<&Burning>, Option<&Cache>, Has<Aim>)>();
        let row = |entity| {
            let (body, name, burning, cache, aim) = rows.get(entity).unwrap();
            (body, name, burning.map(|fire| fire.0), cache.map(|cache| cache.0), aim)
        };
        assert_eq!(row(stripped), (false, false, None, None, false));
        // A transient value is not copied, so the copy gets a new one.
        let whole = world.children(stripped).next().unwrap();
        assert_eq!(row(whole), (true, true, Some(1), Some(0), false));
    });
}

#[test]
fn copies_keep_the_order_of_entities_and_of_children() {
    let mut world = World::new();
    let [a, b, root, c] = ["a", "b", "root", "c"].map(|text| world.spawn(name(text)));
    for (child, parent) in [(c, root), (b, root), (a, c)] {
        world.set_parent(child, parent).unwrap();
        world.insert(child, Aim(Some(root))).unwrap();
    }
    each_copy(world, root, |world, root| {
        let name = |entity| world.get::<Name>(entity).unwrap().0.clone();
        let aiming = list(world.lookup::<Aim, Entity>().find(Aim(Some(root))).map(name));
        assert_eq!(aiming, ["a", "b", "c"]);
        assert_eq!(list(world.children(root).map(name)), ["c", "b"]);
    });
}

#[test]
fn a_handle_that_points_outside_dies_when_its_entity_is_replaced() {
    let mut world = World::new();
    let old = world.spawn(());
    let before = world.snapshot().unwrap();
    let new = world.spawn(());
    let archers = [old, new].map(|target| world.spawn(Aim(Some(target))));
    let scene = world.scene(archers).unwrap();
    let (after, mut file) = (world.snapshot().unwrap(), Vec::new());
    world.save_as(Format::Binary, &mut file).unwrap();
    let hits = |world: &mut World| {
        let copies = world.spawn_scene(&scene).into_iter();
        list(copies.map(|copy| world.contains(world.get::<Aim>(copy).unwrap().0.unwrap())))
    };
    assert_eq!(hits(&mut world), [true, true]);
    world.restore(&before).unwrap();
    assert_eq!(world.spawn(()), new);
    assert_eq!(hits(&mut world), [true, false]);
    world.restore(&after).unwrap();
    assert_eq!(hits(&mut world), [true, true]);
    world.load_as(Format::Binary, &file[..]).unwrap();
    assert_eq!(hits(&mut world), [false, false]);
}

#[test]
fn a_scene_that_left_out_a_saved_type_is_not_saved() {
    #[derive(Component, Serialize, Deserialize)]
    #[component(save, transient)]
    struct Label(u32);

    let (world, [chest]) = world_of([(name("chest"), Label(7))]);
    let refusal = world.scene([chest]).unwrap().save_as(Format::Json, Vec::new()).unwrap_err();
    assert_mentions(refusal, &["`Label`", "`clone`"]);
}

#[test]
fn a_dynamic_component_goes_to_any_world() {
    let (mut world, mut other, mut clashing) = (World::new(), World::new(), World::new());
    let spec = ComponentSpec::new("friends", Schema::List(Box::new(Schema::Entity))).cloned();
    let (friends, entity) = (world.register_dynamic(spec).unwrap(), world.spawn(()));
    world.insert_dynamic(entity, friends, Value::List(vec![entity.into()])).unwrap();
    let scene = world.scene([entity]).unwrap();
    other.spawn(());
    let copy = other.spawn_scene(&scene)[0];
    let value = other.get_dynamic(copy, other.component_id("friends").unwrap()).unwrap();
    assert_eq!(value, Value::List(vec![copy.into()]));

    clashing.register_dynamic(ComponentSpec::new("friends", Schema::U8)).unwrap();
    assert_mentions(world.move_to(entity, &mut clashing).unwrap_err(), &["`friends`"]);
    assert_mentions(panic_message(|| _ = clashing.spawn_scene(&scene)), &["`friends`"]);
    assert_eq!((world.len(), clashing.len()), (1, 0));
}

#[test]
fn copies_under_a_global_are_in_every_scope() {
    let mut world = World::new();
    let Tank { road, hull, flag } = tank(&mut world);
    world.insert(road, Global).unwrap();
    world.clone_entity(hull).unwrap();
    world.clone_entity(road).unwrap();
    assert_eq!(world.scope(flag).unwrap().query::<&Name>().len(), 15);
}

#[test]
fn filters_see_ordinary_spawns() {
    let mut world = World::new();
    let log = Log::of(&mut world);
    world.add_systems(
        |names: Query<&Name, Added<Name>>,
         fires: Query<Entity, Added<Burning>>,
         mut log: ResMut<Log>| {
            log.note(format!("{} {}", names.iter().count(), fires.iter().count()));
        },
    );
    let Tank { hull, .. } = tank(&mut world);
    world.tick().unwrap();
    let prefab = world.scene([hull]).unwrap();
    world.run(move |mut commands: Commands| _ = commands.spawn_scene(&prefab)).unwrap();
    world.tick().unwrap();
    assert_eq!(log.take(), ["5 1", "3 1"]);
}

/// The handles that are in use.
#[derive(Resource, Default)]
#[resource(transient)]
struct Pool(Vec<usize>, usize);

#[initializer(with = Name, not = Sprite)]
fn take_sprite(entity: Entity, mut pool: ResMut<Pool>, mut commands: Commands) {
    pool.1 += 1;
    let handle = pool.1;
    pool.0.push(handle);
    commands.insert(entity, Sprite(handle));
}

#[finalizer]
fn give_back(sprite: &Sprite, mut pool: ResMut<Pool>) {
    pool.0.retain(|&handle| handle != sprite.0);
}

fn pooled_world() -> World {
    let mut world = World::new();
    world.insert_resource(Pool::default());
    world.add_initializer(take_sprite);
    world.add_finalizer(give_back);
    world
}

#[track_caller]
fn assert_pool(world: &World, count: usize) {
    let sprites = sorted(world.query::<&Sprite>().iter().map(|sprite| sprite.0));
    assert_eq!((sprites.len(), &sprites), (count, &world.resource::<Pool>().unwrap().0));
}

#[test]
fn a_pool_that_hooks_keep_matches_the_components() {
    let mut world = pooled_world();
    let Tank { hull, .. } = tank(&mut world);
    let prefab = world.scene([hull]).unwrap();
    let copy = world.spawn_scene(&prefab)[0];
    assert_pool(&world, 8);
    world.run(move |mut commands: Commands| _ = commands.spawn_scene(&prefab)).unwrap();
    world.clone_entity(copy).unwrap();
    assert_pool(&world, 14);
    world.move_to(copy, &mut World::new()).unwrap();
    assert_pool(&world, 11);

    let mut file = Vec::new();
    world.save_as(Format::Binary, &mut file).unwrap();
    world.despawn(hull).unwrap();
    world.spawn(name("unsaved"));
    assert_pool(&world, 9);
    world.load_as(Format::Binary, &file[..]).unwrap();
    assert_pool(&world, 11);
}

#[test]
fn a_hook_can_spawn_the_scene_that_caused_it() {
    #[derive(Resource)]
    struct Prefab(Scene, u8);

    let mut world = World::new();
    let first = world.spawn(name("hydra"));
    let prefab = world.scene([first]).unwrap();
    world.insert_resource(Prefab(prefab, 3));
    world.add_initializer(grow);
    assert_eq!(world.len(), 4);

    #[initializer]
    fn grow(_: &Name, mut prefab: ResMut<Prefab>, mut commands: Commands) {
        if prefab.1 > 0 {
            prefab.1 -= 1;
            commands.spawn_scene(&prefab.0);
        }
    }
}

#[test]
fn a_clone_that_panics_spawns_nothing_and_drops_each_value_once() {
    #[derive(Component)]
    #[component(clone)]
    struct Fragile(Drops, crate::common::DropToken, u8);

    impl Clone for Fragile {
        fn clone(&self) -> Self {
            assert!(self.2 > 0, "worn out");
            Self(self.0.clone(), self.0.token(), self.2 - 1)
        }
    }

    let (mut world, drops) = (World::new(), Drops::default());
    let roots = [5, 1]
        .map(|copies| world.spawn((name("a"), Fragile(drops.clone(), drops.token(), copies))));
    let scene = world.scene(roots).unwrap();
    assert_eq!(caught(|| _ = world.spawn_scene(&scene)).unwrap(), "worn out");
    assert_eq!((world.len(), drops.count(), world.spawn(()).index()), (2, 1, 3));
    drop((world, scene));
    assert_eq!(drops.count(), 5);
}

#[test]
fn values_are_cloned_and_mapped_on_their_own_thread() {
    #[derive(Component)]
    #[component(clone, thread = "render")]
    struct Mesh;

    impl Clone for Mesh {
        fn clone(&self) -> Self {
            assert_eq!(std::thread::current().name(), Some("render"));
            Self
        }
    }

    impl MapEntities for Mesh {
        fn map_entities(&mut self, _: &mut dyn FnMut(Entity) -> Entity) {
            assert_eq!(std::thread::current().name(), Some("render"));
        }
    }

    #[derive(Component, Clone)]
    #[component(clone, thread = "world")]
    struct Script(std::rc::Rc<()>);

    let (mut world, shared) = (World::new(), std::rc::Rc::new(()));
    let entity = world.spawn((Mesh, Script(shared.clone())));
    let copy = world.clone_entity(entity).unwrap();
    assert!(std::rc::Rc::ptr_eq(&world.get::<Script>(copy).unwrap().0, &shared));
    let scene = world.scene([entity]).unwrap();
    let elsewhere =
        std::thread::spawn(move || panic_message(|| _ = World::new().spawn_scene(&scene)));
    assert_mentions(elsewhere.join().unwrap(), &["`Script`", "thread"]);
    // The scene has leaked its value, rather than drop it there.
    assert_eq!(std::rc::Rc::strong_count(&shared), 4);
}

#[test]
fn a_deep_chain_needs_no_recursion() {
    let mut world = World::new();
    let chain = world.spawn_batch([(); 20_000]).to_vec();
    chain.array_windows().for_each(|&[parent, child]| world.set_parent(child, parent).unwrap());
    let scene = world.scene(chain.into_iter().rev()).unwrap();
    let [root] = world.spawn_scene(&scene)[..] else { panic!("it has one root") };
    let mut other = World::new();
    let moved = world.move_to(root, &mut other).unwrap();
    assert_eq!(
        std::iter::successors(Some(moved), |&own| other.children(own).next()).count(),
        20_000
    );
}

#[test]
fn a_command_gives_the_roots_at_once() {
    let mut world = World::new();
    let [first, child, second] = [(); 3].map(|()| world.spawn(()));
    world.set_parent(child, first).unwrap();
    let scene = world.scene([first, second]).unwrap();
    let spawn = move |mut commands: Commands| {
        let roots = commands.spawn_scene(&scene);
        commands.insert(roots[0], A(1));
        commands.insert(roots[1], A(2));
    };
    world.run(spawn).unwrap();
    let copies = world.query::<(Entity, &A)>();
    let children = copies.iter().map(|(root, a)| (a.0, world.children(root).count()));
    assert_eq!((sorted(children), world.len()), (vec![(1, 1), (2, 0)], 6));
}

#[test]
fn the_slots_of_a_command_that_is_discarded_or_panics_are_used_again() {
    #[derive(Component)]
    #[component(clone)]
    struct Once(bool);
    impl Clone for Once {
        fn clone(&self) -> Self {
            assert!(self.0, "a second copy");
            Self(false)
        }
    }
    for is_discarded in [true, false] {
        let (mut world, [original]) = world_of([Once(true)]);
        let scene = world.scene([original]).unwrap();
        let spawn = move |mut commands: Commands| {
            commands.spawn_scene(&scene);
            assert!(!is_discarded, "discarded");
        };
        panic_message(|| _ = world.run(spawn));
        assert_eq!((world.spawn(()).to_string(), world.len()), ("2v2".into(), 2));
    }
}
