//! Scenes in files.

use super::*;
use crate::saving::fuzz::damage;

const FORMATS: [Format; 3] = [Format::Binary, Format::Json, Format::Ron];

fn blank() -> World {
    let world = World::new();
    world.register_bundle::<(Name, Aim, Burning)>();
    world
}

fn tank_file(format: Format) -> Vec<u8> {
    let (mut world, mut file) = (World::new(), Vec::new());
    let Tank { hull, .. } = tank(&mut world);
    world.scene([hull]).unwrap().save_as(format, &mut file).unwrap();
    file
}

#[track_caller]
fn assert_is_tank(format: Format, file: &[u8]) {
    let (scene, mut world) = (blank().load_scene(format, file).unwrap(), World::new());
    world.spawn_batch([(); 9]);
    for _ in 0..2 {
        let [hull] = world.spawn_scene(&scene)[..] else { panic!("it has one root") };
        assert!(!world.contains(flag_of(&world, hull)));
    }
    let mut again = Vec::new();
    scene.save_as(format, &mut again).unwrap();
    assert_eq!(again, tank_file(format));
}

#[test]
fn a_scene_comes_back_in_each_format() {
    FORMATS.into_iter().for_each(|format| assert_is_tank(format, &tank_file(format)));
}

#[test]
fn files_of_version_two_always_load() {
    let files: [&[u8]; 3] = [
        include_bytes!("../../fixtures/v2/scene.binary"),
        include_bytes!("../../fixtures/v2/scene.json"),
        include_bytes!("../../fixtures/v2/scene.ron"),
    ];
    FORMATS.into_iter().zip(files).for_each(|(format, file)| assert_is_tank(format, file));
}

#[test]
fn a_designer_can_write_one() {
    let file = r#"
        #![enable(implicit_some, unwrap_newtypes)]
        {"version": 2, "scene": [
            // A child may come first.
            {"parent": "40v1", "components": {"Aim": "40v1"}},
            {"id": "40v1", "components": {"Name": "hull"}},
            {},
        ]}"#;
    let (mut world, with_old_line_ends) = (blank(), file.replace('\n', "\r"));
    assert_eq!(world.load_scene(Format::Ron, with_old_line_ends.as_bytes()).unwrap().len(), 3);
    let roots = world.spawn_scene(&world.load_scene(Format::Ron, file.as_bytes()).unwrap());
    assert_eq!((roots.len(), world.get::<Name>(roots[0]).unwrap().0.as_str()), (2, "hull"));
    assert_eq!(
        list(&world.query::<(&Parent, &Aim)>()),
        [(&Parent(roots[0]), &Aim(Some(roots[0])))]
    );
}

#[test]
fn a_designers_mistakes_are_named() {
    #[derive(Component, Serialize, Deserialize)]
    #[component(save)]
    struct Unique;

    let world = blank();
    world.register::<Unique>();
    for (entities, words) in [
        (r#"{"id": "1v1"}, {"id": "1v1"}"#, &["two", "1v1", "line 2"][..]),
        (r#"{"parent": "2v1"}"#, &["2v1", "`id`", "line 2"]),
        (r#"{"components": {"Aim": "2v1"}}"#, &["2v1", "`id`", "line 2"]),
        (r#"{"id": "1v1", "parent": "2v1"}, {"id": "2v1", "parent": "1v1"}"#, &["cycle"]),
        (r#"{"id": "a", "parent": "a"}"#, &["cycle", "\"a\"", "line 2"]),
        (r#"{"id": "hull"}, {"id": "hull"}"#, &["two", "\"hull\"", "line 2"]),
        (r#"{"id": "hull"}, {"parent": "hul"}"#, &["`parent`", "\"hul\"", "`id`", "line 2"]),
        (r#"{"components": {"Aim": "hul"}}"#, &["`Aim`", "\"hul\"", "`id`", "line 2"]),
        (r#"{"without": ["Nmae"]}"#, &["unknown type `Nmae`", "line 2"]),
        (r#"{"id": 1}"#, &["\"7v1\"", "line 2"]),
        (r#"{"Name": "a"}"#, &["unknown field `Name`", "line 2"]),
        (r#"{"components": {"Name": 1}}"#, &["`Name`", "line 2"]),
        (r#"{"components": {"Nmae": "a"}}"#, &["unknown type `Nmae`", "line 2"]),
        (r#"{"components": {"Public": null}}"#, &["unknown type `Public`", "`ecs_net::Public`"]),
        (r#"{"components": {"Name": "a", "Name#1": "b"}}"#, &["`Name`", "twice"]),
        (r#"{"components": {"ecs::Parent": "1v1"}}"#, &["`parent`"]),
        (r#"{"components": {"Unique": null}}"#, &["`Unique`", "`clone`", "line 2"]),
    ] {
        let file = format!("{{\"version\": 2,\n\"scene\": [{entities}]}}");
        assert_mentions(world.load_scene(Format::Json, file.as_bytes()).unwrap_err(), words);
    }
}

/// The only value of a type in a scene, whose entities start on line 2.
fn only<T: Component + Clone>(
    format: Format,
    entities: &str,
) -> Result<(T, Vec<Entity>), SaveError> {
    let (mut world, file) = (blank(), format!("{{\"version\": 2, \"scene\": [\n{entities}]}}"));
    world.register::<T>();
    let roots = world.spawn_scene(&world.load_scene(format, file.as_bytes())?);
    Ok((world.query::<&T>().single().unwrap().clone(), roots))
}

macro_rules! types {
    ($($item:item)*) => {$(#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)] $item)*};
}

#[test]
fn an_id_can_be_a_word_wherever_a_handle_stands() {
    types! {
        #[derive(MapEntities)] #[serde(untagged)] enum Goal { Guard(Entity), Say(String) }
        #[derive(Component)] #[component(save, clone)] #[serde(tag = "is")]
        enum Plan { List { goals: Vec<Goal> } }
    }
    let plans = [
        (Format::Json, r#"{"is": "List", "goals": ["the hull", "hello", "7v1"]}"#),
        (Format::Ron, r#"(is: "List", goals: ["the hull", "hello", "7v1"])"#),
    ];
    for (format, plan) in plans {
        let others = r#"{"id": "the hull"}, {"id": "7v1"}"#;
        let entities = format!(r#"{{"components": {{"Plan": {plan}}}}}, {others}"#);
        let (plan, roots) = only::<Plan>(format, &entities).unwrap();
        let goals = vec![Goal::Guard(roots[1]), Goal::Say("hello".into()), Goal::Guard(roots[2])];
        assert_eq!(plan, Plan::List { goals });
    }
    assert!(serde_json::from_str::<Entity>(r#""the hull""#).is_err());
}

#[test]
fn a_field_that_the_type_lacks_is_named_with_its_line() {
    types! {
        struct Lock { pins: Option<u8> }
        #[derive(Component)] #[component(save, clone)]
        struct Hatch { width: u8, lock: Option<Lock>, #[serde(skip_deserializing)] uses: u8 }
    }
    let hatch = |format, value: &str| {
        only::<Hatch>(format, &format!(r#"{{"components": {{"Hatch": {value}}}}}"#))
    };
    for (format, value, words) in [
        (Format::Json, "{\n\"Lock\": null,\n\"width\": 1}", &["`Hatch.Lock`", "`lock`", "line 3 "]),
        (
            Format::Ron,
            "(width: 1, lock: Some((\n\npin: 1\n)))",
            &["`Hatch.lock.pin`", "`pins`", "line 4 "],
        ),
        (
            Format::Ron,
            "(width: 1, lock: Some((pins: None)), pins: 1)",
            &["`Hatch.pins`", "`width`", "line 2 "],
        ),
        (Format::Ron, "(widht: 1)", &["`Hatch.widht`", "missing", "line 2 "]),
    ] {
        let error = hatch(format, value).unwrap_err().to_string();
        assert_mentions(&error, words);
        assert_eq!(error.matches("at line").count(), 1, "{error}");
    }
    // It writes this field, so its own files have it.
    let (written, _) = hatch(Format::Ron, "(width: 1, uses: 5)").unwrap();
    assert_eq!(written, Hatch { width: 1, lock: None, uses: 0 });
}

#[test]
fn a_field_of_another_form_is_told_which() {
    types! {
        struct Plate { front: u32 }
        struct Plates { front: u32, rear: u32 }
        struct First { plates: Vec<Plate> }
        #[derive(Component)] #[component(save, clone, was = First)] struct Mail { plates: Vec<Plates> }
    }
    impl From<First> for Mail {
        fn from(_: First) -> Self {
            Self { plates: Vec::new() }
        }
    }
    let mail = |heading: &str| {
        let value = r#"{"plates": [{"front": 90, "rear": 7}]}"#;
        only::<Mail>(Format::Json, &format!(r#"{{"components": {{"{heading}": {value}}}}}"#))
    };
    assert_mentions(mail("Mail").unwrap_err(), &["`Mail.plates.rear`", "`Mail#2`"]);
    assert_eq!(mail("Mail#2").unwrap().0.plates, [Plates { front: 90, rear: 7 }]);
}

#[test]
fn a_file_keeps_orders_and_what_an_entity_lacks() {
    types! {
        #[derive(Component, Default)] #[component(save, clone)] struct Blocking;
        #[derive(Component)] #[component(save, clone, requires = Blocking)] struct Brick(u8);
    }
    let mut world = World::new();
    let [a, b, c, d, e] = [0, 1, 2, 3, 4].map(|number| world.spawn(Brick(number)));
    [d, a, c].into_iter().for_each(|child| world.set_parent(child, b).unwrap());
    world.remove::<Blocking>(c).unwrap();
    let saved = FORMATS.map(|format| {
        let mut file = Vec::new();
        world.scene([e, b]).unwrap().save_as(format, &mut file).unwrap();
        file
    });
    // Files of version 3 that hold this scene. They must always load.
    let released: [&[u8]; 3] = [
        include_bytes!("../../fixtures/v3/scene.binary"),
        include_bytes!("../../fixtures/v3/scene.json"),
        include_bytes!("../../fixtures/v3/scene.ron"),
    ];
    assert_eq!(saved, released);
    let files = saved.iter().map(Vec::as_slice).chain(released);
    for (format, file) in FORMATS.into_iter().cycle().zip(files) {
        let mut other = World::new();
        let roots = other.spawn_scene(&other.load_scene(format, file).unwrap());
        assert_eq!((list(other.children(b)), roots), (vec![d, a, c], vec![e, b]));
        let blocking = [a, b, c, d, e].map(|copy| other.has::<Blocking>(copy));
        assert_eq!(blocking, [true, true, false, true, true]);
    }
    let by_hand = only::<Blocking>(Format::Json, r#"{"components": {"Brick": 1}}"#);
    assert_eq!(by_hand.unwrap().0, Blocking);
}

#[test]
fn version_one_had_no_scenes() {
    for file in [r#"{"version": 1, "scene": [{}]}"#, r#"{"scene": [], "version": 1}"#] {
        let error = blank().load_scene(Format::Json, file.as_bytes()).unwrap_err();
        assert_mentions(error, &["`version` 1", "write 2 or 3"]);
    }
}

#[test]
fn a_world_and_a_scene_are_not_taken_for_each_other() {
    let (mut world, mut file) = (blank(), Vec::new());
    world.save_as(Format::Binary, &mut file).unwrap();
    assert_mentions(world.load_scene(Format::Binary, &file[..]).unwrap_err(), &["`load_as`"]);
    assert_mentions(
        world.load_as(Format::Json, &tank_file(Format::Json)[..]).unwrap_err(),
        &["`load_scene`"],
    );
}

#[test]
fn what_would_not_load_is_refused_before_anything_is_written() {
    #[derive(Component, Clone)]
    #[component(clone)]
    struct Unsaved;
    parts! { struct Range(f32); }

    let (mut world, mut file) = (World::new(), Vec::new());
    for (entity, name) in
        [(world.spawn(Unsaved), "`Unsaved`"), (world.spawn(Range(f32::NAN)), "`Range`")]
    {
        let scene = world.scene([entity]).unwrap();
        assert_mentions(scene.save_as(Format::Json, &mut file).unwrap_err(), &[name]);
    }
    assert!(file.is_empty());
}

#[test]
fn a_damaged_file_gives_a_sound_scene_or_an_error() {
    let (files, mut accepted) = ([Format::Json, Format::Ron].map(|own| (own, tank_file(own))), 0);
    for case in 0..crate::common::count_from_env("ECS_FUZZ_CASES", 2000) {
        let (mut world, (format, mut file)) = (blank(), files[case as usize % 2].clone());
        damage(&mut file, &mut fastrand::Rng::with_seed(case));
        let Ok(scene) = world.load_scene(format, &file[..]) else { continue };
        let roots = world.spawn_scene(&scene);
        assert_eq!(world.query::<Entity>().len(), scene.len());
        roots.into_iter().for_each(|root| world.despawn(root).unwrap());
        assert!(world.is_empty(), "{}", file.escape_ascii());
        accepted += 1;
    }
    assert!(accepted > 0);
}
