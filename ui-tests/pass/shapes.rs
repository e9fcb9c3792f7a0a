//! Unusual types as components, keys, rows and parameters.

use ecs::prelude::*;
use std::net::Ipv4Addr;
use std::sync::Mutex;

#[derive(Component)]
#[index(unique)]
struct r#Raw {
    r#type: u8,
    #[cfg(any())]
    gone: std::collections::HashMap<u8, u8>,
    #[key(skip)]
    cache: Mutex<u8>,
}

#[derive(Component)]
struct Tree(Vec<Tree>, Option<Box<Self>>);

#[index(sorted)]
#[derive(Component)]
#[repr(C, packed)]
struct Packed(u8, u64);

#[derive(Component)]
#[repr(packed(2))]
struct PackedString(u8, String);

#[derive(Component)]
union Bits {
    whole: u32,
}

#[derive(Component)]
enum Never {}

#[derive(Component, Debug, PartialEq)]
#[index(sorted)]
#[repr(i8)]
enum Level {
    High = Self::TOP,
    Low(u8) = -1,
    r#Next {
        by: u8,
    },
    #[cfg(any())]
    Gone,
}

impl Level {
    const TOP: i8 = 5;
}

#[derive(Component)]
#[index(unique)]
struct Host {
    #[key(with = Ipv4Addr::octets)]
    address: Ipv4Addr,
    #[key(with = str::to_lowercase)]
    name: String,
    #[key(with = first::<u8>)]
    ports: Vec<u8>,
    #[key(with = String::as_str)]
    zone: String,
}

fn first<T: Copy>(items: &[T]) -> Option<T> {
    items.first().copied()
}

#[derive(Row)]
struct Reads<'a> {
    entity: Entity,
    r#type: Option<&'a Raw>,
    is_tree: Has<Tree>,
    #[cfg(any())]
    gone: &'a mut Missing,
}

#[derive(Row)]
struct Writes<'a>(&'a mut Packed, Option<&'a mut Level>, Has<Tree>);

#[derive(Row)]
struct Nested<'a, 'b> {
    reads: Reads<'a>,
    writes: Option<Writes<'b>>,
    pair: (Entity, Has<Raw>),
    maybe: Option<Has<Raw>>,
}

#[derive(Row)]
struct Plain(Entity, Has<Raw>);

#[derive(Row)]
struct Nothing;

#[derive(Bundle)]
struct Empty;

#[derive(Param)]
struct Inner<'w>(Commands<'w>, Local<'w, u8>);

#[derive(Param)]
struct Outer<'w, 'q> {
    r#in: Inner<'w>,
    rows: Query<'w, Nested<'q, 'q>>,
}

macro_rules! declare {
    ($ecs:path, $name:ident($field:ty), $index:ident, $key:ty, $row:ident, $item:ty, $system:ident) => {
        #[derive(Component)]
        #[component(crate = $ecs)]
        struct $name($field);

        #[index(key = $key, unique, not = $crate::Tree)]
        struct $index;

        #[derive(Row)]
        struct $row<'a>(&'a mut $name, $item);

        #[system(with = $key)]
        fn $system(value: &mut $name) {
            value.0 += 1;
        }
    };
}
declare!(::ecs, Made(u8), ByMade, (Made, Packed), MadeRow, Entity, bump);

fn main() {
    let mut world = World::new();
    let raw = |cache| Raw { r#type: 1, cache: Mutex::new(cache) };
    let host = |name: &str| Host {
        address: Ipv4Addr::LOCALHOST,
        name: name.into(),
        ports: vec![1],
        zone: "z".into(),
    };
    world.spawn((raw(1), Packed(1, 2), Level::High, host("Ada"), Made(0), Empty));
    world.spawn_batch([Level::Next { by: 0 }, Level::Low(9)]);
    world.spawn((Tree(Vec::new(), None), PackedString(0, String::new()), Bits { whole: 0 }));

    assert!(world.lookup::<Raw, Plain>().get(raw(2)).is_some_and(|plain| *plain.1));
    assert!(world.lookup::<Host, Nothing>().get(host("ADA")).is_some());
    assert_eq!(world.lookup::<Packed, Entity>().find(Packed(1, 1)..).count(), 1);
    let sorted = [&Level::Low(9), &Level::Next { by: 0 }, &Level::High];
    assert!(world.lookup::<Level, &Level>().iter().eq(sorted));

    let nested = |mut outer: Outer| {
        *outer.r#in.1 += 1;
        outer.rows.for_each(|row| row.writes.into_iter().for_each(|writes| writes.0.0 = 7));
        assert_eq!(outer.rows.iter().filter(|row| *row.reads.is_tree).count(), 1);
        assert_eq!(outer.rows.iter().filter(|row| *row.pair.1).count(), 1);
    };
    world.run((nested, bump)).unwrap();
    assert!(world.lookup::<ByMade, Entity>().get((Made(1), Packed(7, 2))).is_some());
}
