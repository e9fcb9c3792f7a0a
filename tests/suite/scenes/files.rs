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
    let mut world = blank();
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
        (r#"{"id": "1v1"}, {"id": "1v1"}"#, &["two", "1v1"][..]),
        (r#"{"parent": "2v1"}"#, &["2v1", "`id`"]),
        (r#"{"components": {"Aim": "2v1"}}"#, &["2v1", "`id`"]),
        (r#"{"id": "1v1", "parent": "2v1"}, {"id": "2v1", "parent": "1v1"}"#, &["cycle"]),
        (r#"{"id": 1}"#, &["\"7v1\"", "line 2"]),
        (r#"{"Name": "a"}"#, &["unknown field `Name`", "line 2"]),
        (r#"{"components": {"Name": 1}}"#, &["`Name`", "line 2"]),
        (r#"{"components": {"Nmae": "a"}}"#, &["unknown type `Nmae`"]),
        (r#"{"components": {"Name": "a", "Name#1": "b"}}"#, &["`Name`", "twice"]),
        (r#"{"components": {"ecs::Parent": "1v1"}}"#, &["`parent`"]),
        (r#"{"components": {"Unique": null}}"#, &["`Unique`", "`clone`"]),
    ] {
        let file = format!("{{\"version\": 2,\n\"scene\": [{entities}]}}");
        assert_mentions(world.load_scene(Format::Json, file.as_bytes()).unwrap_err(), words);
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
