//! Every kind of serde type, in every format, on the world's thread and on another: a value comes
//! back equal, or is refused by its type's name. `ECS_ZOO_ROUNDS` sets how many of each.

use super::format::{Format, JSON, RON};
use crate::common::{assert_mentions, count_from_env};
use ecs::prelude::*;
use fastrand::Rng;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_bytes::ByteBuf;
use std::collections::{BTreeMap, HashSet};
use std::fmt::Debug;
use std::net::Ipv4Addr;

trait Animal: Clone + Debug + Serialize + DeserializeOwned + Send + Sync + 'static {
    fn random(rng: &mut Rng) -> Self;
}

fn any<T: Animal>(rng: &mut Rng) -> T {
    T::random(rng)
}

fn some<T: Animal, C: FromIterator<T>>(rng: &mut Rng) -> C {
    (0..rng.u8(..4)).map(|_| any(rng)).collect()
}

/// Each type has a list of ways to make one.
macro_rules! animals {
    ($rng:ident; $($(for<$($parameter:ident $(: $bound:ident)?),*>)? [$type:ty] => $($way:expr),+;)*) => {$(
        impl$(<$($parameter: Animal $(+ $bound)?),*>)? Animal for $type {
            fn random(rng: &mut Rng) -> Self {
                let ways = [$((|$rng| { _ = &$rng; $way }) as fn(&mut Rng) -> Self),+];
                rng.choice(ways).unwrap()(rng)
            }
        }
    )*};
}

macro_rules! types {
    ($($item:item)*) => {$(#[derive(Clone, Debug, Serialize, Deserialize)] $item)*};
}

types! {
    struct Unit;
    struct Wrapper<T>(T);
    struct Named<T> { inner: T, hp: u8 }
    struct Odd { #[serde(rename = "two words")] a: u8, #[serde(rename = "größe")] b: u8 }
    #[derive(PartialEq, Eq, PartialOrd, Ord)] enum Weapon { Sword, Bow }
    enum External<T> { Idle, One(T), Two(T, u8), Fields { inner: T }, Empty {} }
    #[serde(tag = "kind")] enum Internal<T> { Idle, Chase { inner: T }, Wraps(Named<u8>) }
    #[serde(tag = "t", content = "c")] enum Adjacent<T> { Idle, One(T), Two(T, u8) }
    #[serde(untagged)] enum Untagged<T> { Holds(Weapon), Pair(u8, String), Fields { inner: T }, Empty }
    struct Flat<T> { #[serde(flatten)] named: Named<T>, #[serde(flatten)] rest: BTreeMap<String, u8> }
    struct Skipping {
        #[serde(default, skip_serializing_if = "Option::is_none")] charges: Option<u8>,
        #[serde(skip)] _cache: (),
        count: u8,
    }
}

/// A set that lists its members in another order each time, but is shown in one.
#[derive(Clone, Serialize, Deserialize)]
struct Set(HashSet<u8>);

/// A float that is shown by its bits.
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
struct Bits(f64);

impl Debug for Set {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        crate::common::sorted(&self.0).fmt(f)
    }
}

impl Debug for Bits {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:x}", self.0.to_bits())
    }
}

animals! { rng;
    [bool] => rng.bool();
    [u8] => rng.u8(..);
    [i16] => rng.i16(..);
    [i64] => rng.i64(..), i64::MIN;
    [u64] => rng.u64(..), 0;
    [u128] => rng.u128(..), 1;
    [i128] => rng.i128(..), -1;
    [f32] => rng.f32(), -0.0, f32::MAX, 1e-45, 7.038531e-26;
    [f64] => rng.f64() * 1000.0, f64::from_bits(rng.u64(..1 << 62)), 0.5, 0.1_f32.into(), -0.0;
    [Bits] => Bits(f64::NAN), Bits(-f64::NAN), Bits(f64::from_bits(u64::MAX)), Bits(f64::INFINITY), Bits(1.0);
    [char] => rng.char(..), '\0', '\r', '"';
    [String] => some::<char, _>(rng), "null".into(), "a\r\n\\b".into(), "7v1".into();
    [ByteBuf] => some::<u8, Vec<_>>(rng).into();
    [Entity] => Entity::from_bits(rng.u64(1 << 32..) & !(1 << 30)).unwrap();
    [Ipv4Addr] => rng.u32(..).into();
    [()] => ();
    [Unit] => Unit;
    [Set] => Set((0..9).map(|_| any(rng)).collect());
    [Odd] => Odd { a: any(rng), b: any(rng) };
    [Weapon] => Weapon::Sword, Weapon::Bow;
    [Skipping] => Skipping { charges: any(rng), _cache: (), count: any(rng) };
    for<T> [Option<T>] => None, Some(any(rng)), Some(any(rng));
    for<T> [Vec<T>] => some(rng);
    for<A, B> [(A, B)] => (any(rng), any(rng));
    for<K: Ord, V> [BTreeMap<K, V>] => some::<(K, V), _>(rng);
    for<T> [Wrapper<T>] => Wrapper(any(rng));
    for<T> [Named<T>] => Named { inner: any(rng), hp: any(rng) };
    for<T> [Flat<T>] => Flat { named: any(rng), rest: any(rng) };
    for<T> [External<T>] => Self::Idle, Self::One(any(rng)), Self::Two(any(rng), 1), Self::Fields { inner: any(rng) }, Self::Empty {};
    for<T> [Internal<T>] => Self::Idle, Self::Chase { inner: any(rng) }, Self::Wraps(any(rng));
    for<T> [Adjacent<T>] => Self::Idle, Self::One(any(rng)), Self::Two(any(rng), 1);
    for<T> [Untagged<T>] => Self::Holds(any(rng)), Self::Pair(1, any(rng)), Self::Fields { inner: any(rng) }, Self::Empty;
}

types! {
    #[derive(Component)] #[component(save, name = "Exhibit")] #[serde(transparent)]
    struct Free<T>(T);
    #[derive(Component)] #[component(save, name = "Exhibit", thread = "render")] #[serde(transparent)]
    struct Pinned<T>(T);
}

/// Shows a column of values, wherever they live.
fn shown<C: Component + Debug>(world: &mut World) -> String {
    let (send, shown) = std::sync::mpsc::channel();
    let show = move |all: Query<&C>| send.send(format!("{:?}", Vec::from_iter(&all))).unwrap();
    world.run(show).unwrap();
    shown.recv().unwrap()
}

/// The formats that refuse these values.
fn refusing<C: Component + Bundle + Debug>(values: impl Iterator<Item = C>) -> Vec<Format> {
    let (mut world, mut loaded) = (World::new(), World::new());
    world.spawn_batch(values);
    loaded.register::<C>();
    refusing_world(&mut world, &mut loaded, shown::<C>)
}

fn refusing_world(
    world: &mut World,
    loaded: &mut World,
    shown: fn(&mut World) -> String,
) -> Vec<Format> {
    let saved = shown(world);
    let refuses = |&format: &Format| match format.save(world) {
        Ok(file) => {
            loaded.clear();
            match format.load(loaded, &file) {
                Ok(()) => assert_eq!(shown(loaded), saved, "{format:?}"),
                Err(error) if !format.is_faithful() => assert_mentions(error, &["`Exhibit`"]),
                Err(error) => panic!("{format:?} of {saved}: {error}"),
            }
            false
        }
        Err(error) => {
            assert_mentions(error, &["`Exhibit`"]);
            true
        }
    };
    Format::every().filter(refuses).collect()
}

/// Those of `Json` and `Ron` whose own crates do not give these values back.
fn beyond_the_crates<T: Animal>(values: &Vec<T>) -> Vec<Format> {
    let json = serde_json::to_string(values).ok().and_then(|text| serde_json::from_str(&text).ok());
    let ron = ron::to_string(values).ok().and_then(|text| ron::from_str(&text).ok());
    let differs = |copy: &Option<Vec<T>>| format!("{copy:?}") != format!("{:?}", Some(values));
    [(JSON, json), (RON, ron)].iter().filter(|(_, copy)| differs(copy)).map(|all| all.0).collect()
}

/// Nothing else is refused, except by TOML, which has no null.
fn check<T: Animal>() {
    for seed in 0..count_from_env("ECS_ZOO_ROUNDS", 12) {
        let rng = &mut Rng::with_seed(seed);
        let values = Vec::from_iter((0..1 + seed % 2 * 5).map(|_| any::<T>(rng)));
        let mut formats = refusing(values.iter().cloned().map(Free));
        assert_eq!(refusing(values.iter().cloned().map(Pinned)), formats, "{values:?}");
        formats.retain(|&format| format != Format::Toml);
        assert_eq!(formats, beyond_the_crates(&values), "{values:?}");
    }
}

type Numbers = ((i64, u64), ((f32, f64), (bool, i16)));
type Texts = ((char, String), (Ipv4Addr, Entity));

#[test]
fn plain_data() {
    check::<(Numbers, Texts)>();
    check::<(Named<Vec<Option<Wrapper<u8>>>>, (Unit, Set))>();
    check::<(External<Option<Weapon>>, Skipping)>();
    check::<((u128, i128), ByteBuf)>();
    check::<Odd>();
}

#[test]
fn values_that_json_writes_as_null() {
    check::<Vec<Bits>>();
    check::<(Option<Option<u8>>, Option<Wrapper<()>>)>();
}

#[test]
fn maps_with_any_key() {
    check::<(BTreeMap<Entity, Option<u8>>, BTreeMap<i64, BTreeMap<Weapon, u8>>)>();
    check::<(BTreeMap<(u8, u8), u8>, BTreeMap<Option<bool>, u8>)>();
}

#[test]
fn each_tagging_and_flatten() {
    check::<(Internal<Texts>, Adjacent<(u128, Weapon)>)>();
    check::<(Untagged<Weapon>, Flat<(Weapon, Set)>)>();
    check::<Internal<BTreeMap<u8, Option<()>>>>();
    check::<Untagged<External<Numbers>>>();
}

/// serde's own buffer has no room for them.
#[test]
fn a_128_bit_number_under_a_tag_is_refused() {
    let values = [Internal::Idle, Internal::Chase { inner: 1_u128 }];
    assert_eq!(refusing(values.into_iter().map(Free)), Vec::from_iter(Format::every()));
}

#[test]
fn an_untagged_value_that_would_load_as_an_earlier_variant_is_refused() {
    types! { #[serde(untagged)] enum Size { Small(u8), Large(u64) } }
    // The two rows have one shape.
    let values = [Size::Large(300), Size::Large(3)];
    assert_eq!(refusing(values.into_iter().map(Free)), Vec::from_iter(Format::every()));
}

#[test]
fn a_value_is_saved_as_deep_as_it_can_be_loaded() {
    types! { struct Tree(Vec<Tree>); }
    let refusing = |depth| {
        let tree = (1..depth).fold(Tree(vec![]), |tree, _| Tree(vec![tree]));
        let mut formats = refusing([Free(tree)].into_iter());
        formats.retain(|format| Format::NAMED.contains(format));
        formats
    };
    assert_eq!([43, 44].map(refusing), [vec![], vec![RON]]);
    assert_eq!([121, 122].map(refusing), [vec![RON], vec![JSON, RON]]);
    assert_eq!(refusing(400), [JSON, RON]);
    assert_eq!(refusing(401), Format::NAMED);
}
