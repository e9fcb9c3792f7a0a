//! Loads randomly damaged files. `ECS_FUZZ_CASES` sets how many.

use super::format::Format;
use super::sample::*;
use crate::common::{caught, count_from_env};
use ecs::prelude::*;
use fastrand::Rng;

/// Pieces that mean something in one format or another.
const PIECES: &[&[u8]] = &[
    b"0",
    b"-1",
    b"4294967295",
    b"1e999",
    b"null",
    b"[]",
    b"-9000000",
    b"#binary",
    b"#2",
    b"[[[[[[[[",
    b"\"Hero\"",
    b"\"ecs::Parent\"",
    b"\xff\xff\xff\xff\x0f",
    b"\xff\xff\xff\xff\xff\xff\xff\xff\x7f",
];

pub fn damage(file: &mut Vec<u8>, rng: &mut Rng) {
    let stretch = |rng: &mut Rng| {
        let start = rng.usize(..=file.len());
        start..file.len().min(start + rng.usize(..40))
    };
    let (target, source) = (stretch(rng), stretch(rng));
    let (at, mut rest) = (target.start, file[target.start..].iter());
    match rng.u8(..8) {
        0 => drop(file.drain(target)),
        1 => drop(file.splice(at..at, file[source].to_vec())),
        2 => drop(file.splice(at..at, rng.choice(PIECES).unwrap().to_vec())),
        3 => file.iter_mut().skip(at).take(1).for_each(|byte| *byte ^= 1 << rng.u8(..8)),
        // Another small number leaves the syntax alone, and so reaches the checks behind it.
        _ => {
            if let Some(offset) = rest.position(|&byte| byte.is_ascii_digit() || byte < 8) {
                let zero = if file[at + offset] < 8 { 0 } else { b'0' };
                file[at + offset] = zero + rng.u8(..8);
            }
        }
    }
}

/// A damaged file may still describe a world, which must then work.
fn assert_sound(world: &mut World) {
    let before = contents(world);
    let file = Format::Postcard.save(world).unwrap();
    Format::Postcard.load(world, &file).unwrap();
    assert_eq!(contents(world), before);
    assert_eq!(world.lookup::<Name, Entity>().len(), world.query::<&Name>().len());

    let count = world.len();
    world.spawn_batch([(); 10]);
    assert_eq!(world.query::<Entity>().len(), count + 10);
    let roots = Vec::from_iter(&world.query_filtered::<Entity, Without<Parent>>());
    roots.into_iter().for_each(|root| world.despawn(root).unwrap());
    assert!(world.is_empty());
}

#[test]
fn a_damaged_file_gives_a_sound_world_or_changes_nothing() {
    let cases = count_from_env("ECS_FUZZ_CASES", 4000);
    // postcard is what is inside a `Binary` file, without the checksums that would stop each case.
    let mut files = Vec::from_iter(Format::ALL.map(|format| (format, sample_file(format))));
    files.push((Format::MessagePack, sample_file(Format::MessagePack)));
    files.push((Format::Json, include_bytes!("../../fixtures/v1/sample.json").into()));
    files.push((Format::Postcard, include_bytes!("../../fixtures/v1/sample.postcard").into()));
    let (mut world, mut accepted) = (sample(), 0);
    let untouched = contents(&world);
    for case in 0..cases {
        let (mut rng, which) = (Rng::with_seed(case), case as usize % files.len());
        let (format, mut file) = files[which].clone();
        (0..rng.u8(1..4)).for_each(|_| damage(&mut file, &mut rng));
        let panic = caught(|| {
            if format.load(&mut world, &file).is_ok() {
                assert_sound(&mut world);
                (world, accepted) = (sample(), accepted + 1);
            }
            assert_eq!(contents(&world), untouched);
        });
        assert_eq!(panic, None, "case {case}, {format:?}: {}", file.escape_ascii());
    }
    println!("{accepted} of {cases} damaged files were still worlds");
    assert!(cases < 1000 || (1..cases).contains(&accepted));
}
