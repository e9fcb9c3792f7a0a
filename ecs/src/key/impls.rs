//! The key values of the standard library and of optional crates, and the types that are refused.

use super::{Element, Facts, Key, Number, Schema, Sink, Text, Variant, begin_variant, end_variant};
use crate::entity::Entity;
use crate::support::for_each_tuple;
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::atomic;
use std::time::Duration;
use std::{cell, rc, sync};

macro_rules! key {
    ([$($generics:tt)*] $type:ty, $facts:expr, $schema:expr, |$value:pat, $sink:pat_param| $encode:expr) => {
        impl<$($generics)*> Key for $type {
            const FACTS: Facts = $facts;

            fn schema() -> Schema {
                $schema
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn encode<S: Sink>(&self, $sink: &mut S) {
                let $value = self;
                $encode
            }
        }
    };
}

macro_rules! scalar {
    ($type:ty, $width:literal, $($rest:tt)*) => {
        scalar!($type, Facts::fixed($width), $($rest)*);
    };
    ($type:ty, $facts:expr, $schema:ident, |$value:pat, $sink:ident| $encode:expr) => {
        key!([] $type, $facts, Schema::$schema, |$value, $sink| $encode);
        impl Element for $type {}
    };
}

/// A scalar that can be a coordinate.
macro_rules! number {
    ($type:ty, $name:ident, |$value:ident| $encoded:expr) => {
        key!([] $type, Facts::number(Number::$name, size_of::<$type>()), Schema::$name, |&$value, sink| {
            sink.number($value.into(), $encoded.into(), size_of::<$type>())
        });
        impl Element for $type {}
    };
}

macro_rules! integers {
    ($($unsigned:ident $unsigned_name:ident $signed:ident $signed_name:ident),*) => {$(
        number!($unsigned, $unsigned_name, |value| value);
        number!($signed, $signed_name, |value| (value ^ $signed::MIN).cast_unsigned());
    )*};
}
integers!(u8 U8 i8 I8, u16 U16 i16 I16, u32 U32 i32 I32);

macro_rules! floats {
    ($($float:ident $name:ident $bits:ident),*) => {$(
        number!($float, $name, |value| {
            const SIGN: $bits = 1 << ($bits::BITS - 1);
            // Adding zero turns -0 into +0.
            let bits = (value + 0.0).to_bits();
            let ordered = if bits & SIGN == 0 { bits | SIGN } else { !bits };
            if value.is_nan() { $bits::MAX } else { ordered }
        });
    )*};
}
floats!(f32 F32 u32, f64 F64 u64);

scalar!(u64, Facts::number(Number::U64, 8), U64, |&value, sink| sink.bits(value, 8));
scalar!(i64, Facts::number(Number::I64, 8), I64, |&value, sink| (value ^ i64::MIN)
    .cast_unsigned()
    .encode(sink));
scalar!(u128, 16, U128, |&value, sink| ((value >> 64) as u64, value as u64).encode(sink));
scalar!(i128, 16, I128, |&value, sink| (value ^ i128::MIN).cast_unsigned().encode(sink));
scalar!(usize, u64::FACTS, U64, |&value, sink| (value as u64).encode(sink));
scalar!(isize, i64::FACTS, I64, |&value, sink| (value as i64).encode(sink));
scalar!(bool, 1, Bool, |&value, sink| u8::from(value).encode(sink));
scalar!(char, 4, Char, |&value, sink| u32::from(value).encode(sink));
scalar!(Duration, 12, Duration, |value, sink| (value.as_secs(), value.subsec_nanos()).encode(sink));
scalar!(Entity, 8, Entity, |&value, sink| sink.entity(value));

macro_rules! non_zero {
    ($($integer:ident)*) => {$(
        key!([] std::num::NonZero<$integer>, $integer::FACTS, $integer::schema(), |value, sink| {
            value.get().encode(sink)
        });
        impl Element for std::num::NonZero<$integer> {}
    )*};
}
non_zero!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

macro_rules! strings {
    ($($type:ty),*) => {$(
        key!([] $type, Facts::STRING, Schema::String, |value, sink| sink.text(value));
        impl Element for $type {}
        impl Text for $type {}
    )*};
}
strings!(String, &str, Box<str>, sync::Arc<str>, Cow<'_, str>);

/// Encodes a list: a one before each item and a zero at the end.
#[inline]
pub(super) fn encode_list<T, S: Sink>(items: &[T], sink: &mut S, mut each: impl FnMut(&T, &mut S)) {
    for item in items {
        sink.bits(1, 1);
        each(item, sink);
    }
    sink.bits(0, 1);
}

macro_rules! lists {
    ($($type:ty),*) => {$(
        key!([T: Element] $type, T::FACTS.listed(), Schema::list(T::schema()), |items, sink| {
            encode_list(items, sink, T::encode)
        });
    )*};
}
lists!(Vec<T>, Box<[T]>, &[T]);

key!(
    [T: Key, const N: usize] [T; N],
    T::FACTS.repeated(N),
    Schema::Tuple(vec![T::schema(); N]),
    |items, sink| items.iter().for_each(|item| item.encode(sink))
);

key!(
    [T: Key] Option<T>,
    Facts::of_variants(&[Facts::fixed(0), T::FACTS]),
    Schema::Enum(vec![Variant::new("None", []), Variant::new("Some", [T::schema()])]),
    |value, sink| {
        begin_variant(sink, 2, value.is_some().into());
        match value {
            None => end_variant(sink, (Self::FACTS, 2), Facts::fixed(0)),
            Some(value) => value.encode(sink),
        }
    }
);

macro_rules! tuple {
    () => {};
    ($($name:ident $position:tt)+) => {
        key!(
            [$($name: Key),+] ($($name,)+),
            Facts::of_fields(&[$($name::FACTS),+]),
            Schema::of_fields(vec![$($name::schema()),+]),
            |value, sink| { $(value.$position.encode(sink);)+ }
        );
    };
}
for_each_tuple!(tuple);

/// These implement `Key` only so that their refusal names the right cause.
macro_rules! refused {
    ($facts:ident, $schema:expr; $([$($generics:tt)*] $type:ty),* $(,)?) => {$(
        key!([$($generics)*] $type, Facts::$facts, $schema, |_, _| ());
        impl<$($generics)*> Element for $type {}
    )*};
}
refused!(SET_OR_MAP, Schema::set(Schema::Opaque); [T, H] HashSet<T, H>, [T] BTreeSet<T>);
refused!(
    SET_OR_MAP, Schema::map(Schema::Opaque, Schema::Opaque);
    [K, V, H] HashMap<K, V, H>, [K, V] BTreeMap<K, V>,
);
refused!(
    SHARED, Schema::Shared;
    [T] sync::Arc<T>, [T] sync::Arc<[T]>, [T: ?Sized] sync::Weak<T>,
    [T: ?Sized] rc::Rc<T>, [T: ?Sized] rc::Weak<T>,
    [T: ?Sized] sync::Mutex<T>, [T: ?Sized] sync::RwLock<T>,
    [T] sync::OnceLock<T>, [T, F] sync::LazyLock<T, F>,
    [T: ?Sized] cell::Cell<T>, [T: ?Sized] cell::RefCell<T>, [T: ?Sized] cell::UnsafeCell<T>,
    [T] cell::OnceCell<T>, [T, F] cell::LazyCell<T, F>,
    [] atomic::AtomicBool, [T] atomic::AtomicPtr<T>, [] atomic::AtomicUsize, [] atomic::AtomicIsize,
    [] atomic::AtomicU8, [] atomic::AtomicU16, [] atomic::AtomicU32, [] atomic::AtomicU64,
    [] atomic::AtomicI8, [] atomic::AtomicI16, [] atomic::AtomicI32, [] atomic::AtomicI64,
);

#[cfg(feature = "glam")]
macro_rules! vectors {
    ($($element:ident: $($vector:ident $len:literal)*;)*) => {$($(
        key!(
            [] glam::$vector,
            <[$element; $len]>::FACTS,
            <[$element; $len]>::schema(),
            |vector, sink| <[$element; $len]>::from(*vector).encode(sink)
        );
    )*)*};
}
#[cfg(feature = "glam")]
vectors! {
    f32: Vec2 2 Vec3 3 Vec3A 3 Vec4 4;
    f64: DVec2 2 DVec3 3 DVec4 4;
    bool: BVec2 2 BVec3 3 BVec4 4;
    i8: I8Vec2 2 I8Vec3 3 I8Vec4 4;
    u8: U8Vec2 2 U8Vec3 3 U8Vec4 4;
    i16: I16Vec2 2 I16Vec3 3 I16Vec4 4;
    u16: U16Vec2 2 U16Vec3 3 U16Vec4 4;
    i32: IVec2 2 IVec3 3 IVec4 4;
    u32: UVec2 2 UVec3 3 UVec4 4;
    i64: I64Vec2 2 I64Vec3 3 I64Vec4 4;
    u64: U64Vec2 2 U64Vec3 3 U64Vec4 4;
    isize: ISizeVec2 2 ISizeVec3 3 ISizeVec4 4;
    usize: USizeVec2 2 USizeVec3 3 USizeVec4 4;
}

#[cfg(feature = "uuid")]
scalar!(uuid::Uuid, 16, U128, |id, sink| id.as_u128().encode(sink));
