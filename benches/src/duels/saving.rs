//! A first snapshot against cloning vectors, and files against hecs's column serialiser.

use super::{Duel, step};
use ecs::prelude::*;
use hecs::serialize::column::{self, DeserializeContext, SerializeContext};
use hecs::{Archetype, ColumnBatchBuilder, ColumnBatchType};
use peers::{Step, digest, there_and_back};
use serde::de::SeqAccess;
use serde::ser::SerializeTuple;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::hint::black_box;

const ENTITIES: usize = 100_000;

/// Declares the four components, and what hecs needs to save them.
macro_rules! saved {
    ($($name:ident $floats:literal),*) => {
        $(
            #[derive(Component, Clone, Copy, Serialize, Deserialize)]
            #[component(save, clone)]
            struct $name([f32; $floats]);
        )*

        fn row(i: usize) -> ($($name,)*) {
            ($($name([i as f32 / 8.0; $floats]),)*)
        }

        fn vectors() -> ($(Vec<$name>,)*) {
            (0..ENTITIES).map(row).collect()
        }

        #[derive(Serialize, Deserialize)]
        enum Kind {
            $($name),*
        }

        #[derive(Default)]
        struct Context(Vec<Kind>);

        impl SerializeContext for Context {
            fn component_count(&self, archetype: &Archetype) -> usize {
                archetype.component_types().len()
            }

            fn serialize_component_ids<S: SerializeTuple>(&mut self, archetype: &Archetype, mut out: S) -> Result<S::Ok, S::Error> {
                $(column::try_serialize_id::<$name, _, _>(archetype, &Kind::$name, &mut out)?;)*
                out.end()
            }

            fn serialize_components<S: SerializeTuple>(&mut self, archetype: &Archetype, mut out: S) -> Result<S::Ok, S::Error> {
                $(column::try_serialize::<$name, _>(archetype, &mut out)?;)*
                out.end()
            }
        }

        impl DeserializeContext for Context {
            fn deserialize_component_ids<'de, A: SeqAccess<'de>>(&mut self, mut ids: A) -> Result<ColumnBatchType, A::Error> {
                let mut batch = ColumnBatchType::new();
                self.0.clear();
                while let Some(kind) = ids.next_element()? {
                    match kind {
                        $(Kind::$name => batch.add::<$name>(),)*
                    };
                    self.0.push(kind);
                }
                Ok(batch)
            }

            fn deserialize_components<'de, A: SeqAccess<'de>>(&mut self, count: u32, mut columns: A, batch: &mut ColumnBatchBuilder) -> Result<(), A::Error> {
                self.0.iter().try_for_each(|kind| match kind {
                    $(Kind::$name => column::deserialize_column::<$name, _>(count, &mut columns, batch),)*
                })
            }
        }
    };
}
saved!(Transform 16, Position 3, Rotation 3, Velocity 3);

/// A hecs world as a serde value.
struct Hecs(hecs::World);

impl Serialize for Hecs {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        column::serialize(&self.0, &mut Context::default(), serializer)
    }
}

impl<'de> Deserialize<'de> for Hecs {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        column::deserialize(&mut Context::default(), deserializer).map(Self)
    }
}

fn worlds() -> (World, Hecs) {
    let (mut ours, mut theirs) = (World::new(), hecs::World::new());
    ours.spawn_batch((0..ENTITIES).map(row));
    theirs.spawn_batch((0..ENTITIES).map(row));
    (ours, Hecs(theirs))
}

fn our_file(format: Format, world: &World) -> Vec<u8> {
    let mut file = Vec::new();
    world.save_as(format, &mut file).unwrap();
    file
}

/// Against `Binary`, hecs writes postcard.
fn their_file(format: Format, world: &Hecs) -> Vec<u8> {
    match format {
        Format::Json => serde_json::to_vec(world).unwrap(),
        _ => postcard::to_stdvec(world).unwrap(),
    }
}

fn save(format: Format) -> [Step; 2] {
    let (ours, theirs) = worlds();
    [
        step(ours, move |world| our_file(format, world).len() as u64),
        step(theirs, move |world| their_file(format, world).len() as u64),
    ]
}

fn load(format: Format) -> [Step; 2] {
    let (ours, theirs) = worlds();
    let (our_file, their_file) = (our_file(format, &ours), their_file(format, &theirs));
    let ours = step(ours, move |world| {
        world.load_as(format, &our_file[..]).unwrap();
        world.len() as u64
    });
    let theirs = step(theirs, move |world| {
        *world = match format {
            Format::Json => serde_json::from_slice(&their_file).unwrap(),
            _ => postcard::from_bytes(&their_file).unwrap(),
        };
        world.0.len().into()
    });
    [ours, theirs]
}

fn positions(world: &World) -> u64 {
    digest(world.query::<&Position>().iter().flat_map(|position| position.0))
}

fn snapshot() -> [Step; 2] {
    let ours = there_and_back(
        (worlds().0, None),
        |(world, kept)| *kept = Some(world.snapshot().unwrap()),
        |(_, kept)| *kept = None,
        |(world, kept)| {
            kept.as_ref().map_or(0, |snapshot| {
                world.clear();
                world.restore(snapshot).unwrap();
                positions(world)
            })
        },
    );
    let theirs = there_and_back(
        (vectors(), None),
        |(vectors, kept)| *kept = Some(black_box(vectors.clone())),
        |(_, kept)| *kept = None,
        |(_, kept)| digest(kept.iter().flat_map(|copy| &copy.1).flat_map(|position| position.0)),
    );
    [ours, theirs]
}

/// Every value is handed out mutably first, so that all are read again.
fn checksum() -> [Step; 2] {
    let ours = step(worlds().0, |world| {
        let mut all =
            world.query::<(&mut Transform, &mut Position, &mut Rotation, &mut Velocity)>();
        all.iter_mut().for_each(drop);
        drop(all);
        world.checksum().unwrap()
    });
    [ours, step(worlds().0, |world| our_file(Format::Binary, world).len() as u64)]
}

pub fn features() -> Vec<Duel> {
    let mut duels = vec![Duel::new(
        "a first `snapshot` of 100,000, with the handles",
        "cloning the `Vec`s",
        snapshot,
    )];
    duels.push(Duel::new("a full `checksum` of 100,000", "`save_as`, `Binary`", checksum).unlike());
    let peers = [(Format::Binary, "hecs columns, postcard"), (Format::Json, "hecs columns, JSON")];
    for (format, peer) in peers {
        let name = |call| format!("`{call}` of 100,000, `{format:?}`");
        duels.push(Duel::new(name("save_as"), peer, move || save(format)).unlike());
        duels.push(Duel::new(name("load_as"), peer, move || load(format)));
    }
    duels
}
