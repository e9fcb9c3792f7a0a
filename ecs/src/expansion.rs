//! What the macros' output refers to. Nothing here is public API.
//!
//! A macro cannot know whether a type implements a trait, but the compiler prefers an inherent item
//! to a trait's. So each question is an inherent item that exists if the answer is yes, beside a
//! fallback in [`Otherwise`] that exists always.

#[path = "expansion/demands.rs"]
mod demands;
#[path = "expansion/handles.rs"]
mod handles;

pub use self::demands::*;
pub use self::handles::{DerivedMapping, Mapped, NoParts, Parts, out_of_reach, rank};
#[cfg(feature = "serde")]
pub use crate::component::{
    AsDebug, AsSerialize, FieldMut, Form, ListFields, ReplicatedType, SavedType,
};
pub use crate::component::{BundleTree, Describe, Descriptor, Reader};
pub use crate::component::{LabelSource, LabelsByField, NoField};
pub use crate::entity::{Map, MapFields, Survey, Visit};
pub use crate::index::{
    AmountOf, Declared, DeclaredKey, DeclaredPlace, EarlierValues, KeyValues, Part, PlaceValue,
    TotalOf, amount_kind,
};
pub use crate::key::{
    Elements, ElementsOf, Facts, FieldKind, Fields, Key, Schema, Sink, Text, Variant,
    begin_variant, end_variant, facts_of, schemas_of, struct_facts, variant_rank,
};
pub use crate::param::{Needs, Source};
pub use crate::query::Columns;
pub use crate::relation::{OnDespawn, Related, Relates, TargetField};
pub use crate::rules::{
    Access, Declaration, Effect, Mention, PartFacts, Refusal, Role, SourceFacts,
};
pub use crate::schedule::{Entries, Labelled, list_schedule};
pub use crate::system::{
    Due, Finalizing, InOrder, Initializing, Observing, Options, Parallel, RowOptions, Serial,
    Unordered,
};
#[cfg(feature = "serde")]
pub use inventory::submit;
#[cfg(feature = "serde")]
pub use serde::{Serialize, de::DeserializeOwned};

use crate::component::{AnyComponent, Combines, Component, Encoder, KeyField, Outline};
use crate::key::{Arrangement, Number, Numbers};
use crate::support::Values;
use std::any::Any;
use std::fmt::Debug;
use std::marker::PhantomData;
use std::sync::Arc;

/// Questions about `T`.
pub struct Type<T: ?Sized>(PhantomData<T>);

/// Questions about a field `T` of a packed struct, which can be read only by copying it.
pub struct Unaligned<T: ?Sized>(PhantomData<T>);

/// Questions about the part `T as V`.
pub struct Computed<T: ?Sized, V: ?Sized>(PhantomData<T>, PhantomData<V>);

/// Questions about the part `T as V`, where `T` is a tuple of components.
pub struct Combined<T, V: ?Sized>(PhantomData<T>, PhantomData<V>);

/// Questions about the part `each(T)`.
pub struct Each<T: ?Sized>(PhantomData<T>);

/// Questions about the part `each(T as V)`.
pub struct EachAs<T: ?Sized, V: ?Sized>(PhantomData<T>, PhantomData<V>);

/// Whether two types are one.
pub struct Same<A: ?Sized, B: ?Sized>(PhantomData<A>, PhantomData<B>);

/// The answers where no inherent item applies.
pub trait Otherwise<T: ?Sized> {
    const KEY_FACTS: Facts = Facts::NOT_DATA;
    const FIELD: FieldKind = FieldKind::OPAQUE;
    const IS_ARC: bool = false;
    const IS_COMPONENT: bool = false;
    const DERIVES_COMPONENT: bool = false;
    const COMPONENT: Option<&'static Descriptor> = None;
    const READER: Option<Reader> = None;
    const KEYED: Option<Keyed<T>> = None;
    const MAPPED: Option<Mapped<T>> = None;
    const RELATED: Option<Related<T>> = None;
    const SAME: bool = false;
    #[cfg(feature = "serde")]
    const AS_SERIALIZE: Option<AsSerialize> = None;
    #[cfg(feature = "serde")]
    const AS_DEBUG: Option<AsDebug> = None;

    fn key_value(_: &T) -> Option<&dyn KeyField> {
        None
    }

    fn encode(_: &T, _: &mut impl Sink) {}

    fn encode_field<const N: usize, S>(_: &S, _: &mut impl Sink) {}

    fn refuse_drop<B>() {}
}

impl<T: ?Sized> Otherwise<T> for Type<T> {}
impl<T: ?Sized> Otherwise<T> for Unaligned<T> {}
impl<T: ?Sized, V: ?Sized> Otherwise<T> for Computed<T, V> {}
impl<T, V: ?Sized> Otherwise<T> for Combined<T, V> {}
impl<T: ?Sized> Otherwise<T> for Each<T> {}
impl<T: ?Sized, V: ?Sized> Otherwise<T> for EachAs<T, V> {}
impl<A: ?Sized, B: ?Sized> Otherwise<A> for Same<A, B> {}

impl<T: Key> Type<T> {
    pub const KEY_FACTS: Facts = T::FACTS;
    pub const FIELD: FieldKind = FieldKind(T::FACTS, T::schema);

    pub fn key_value(value: &T) -> Option<&dyn KeyField> {
        Some(value)
    }

    #[inline(always)]
    pub fn encode(value: &T, sink: &mut impl Sink) {
        if const { !T::FACTS.is_refused() } {
            value.encode(sink);
        }
    }
}

impl<T: Key + 'static> Type<T> {
    pub const READER: Option<Reader> = Some(Reader::of::<T>());
}

#[cfg(feature = "serde")]
impl<T: Serialize + 'static> Type<T> {
    pub const AS_SERIALIZE: Option<AsSerialize> = Some(Self::as_serialize);

    fn as_serialize(field: &dyn Any) -> Option<&dyn erased_serde::Serialize> {
        if let Some(field) = field.downcast_ref::<T>() { Some(field) } else { None }
    }
}

#[cfg(feature = "serde")]
impl<T: Debug + 'static> Type<T> {
    pub const AS_DEBUG: Option<AsDebug> = Some(Self::as_debug);

    fn as_debug(field: &dyn Any) -> Option<&dyn Debug> {
        if let Some(field) = field.downcast_ref::<T>() { Some(field) } else { None }
    }
}

/// `Arc<dyn Trait>` cannot be given a `Key` impl beside that of `Arc<str>`.
impl<T: ?Sized> Type<Arc<T>> {
    pub const IS_ARC: bool = true;
}

impl<T: AnyComponent> Type<T> {
    pub const COMPONENT: Option<&'static Descriptor> = Some(Descriptor::of::<T>());
}

impl<T: Key + Copy> Unaligned<T> {
    pub const FIELD: FieldKind = FieldKind(T::FACTS, T::schema);

    #[inline]
    pub fn encode_field<const N: usize, S: PackedField<N>>(packed: &S, sink: &mut impl Sink) {
        packed.encode_copy(sink);
    }
}

/// A packed struct whose `N`th keyed field is `Key + Copy`.
pub trait PackedField<const N: usize> {
    fn encode_copy(&self, sink: &mut impl Sink);
}

impl<T: Component> Type<T> {
    pub const IS_COMPONENT: bool = true;
}

/// The marker alone can be implemented by hand. Only the derive of `Key` cannot ask for its own trait.
impl<T: Component + Key> Type<T> {
    pub const DERIVES_COMPONENT: bool = true;
}

#[allow(drop_bounds, reason = "it asks for the impl, and not for drop glue")]
impl<T: Drop> Type<T> {
    pub fn refuse_drop<B: BundleWithoutDrop>() {}
}

impl<T: 'static, V: Key + for<'a> From<&'a T>> Computed<T, V> {
    pub const READER: Option<Reader> = Some(Reader::computed::<T, V>());
}

impl<T: Combines<V>, V> Combined<T, V> {
    pub const READER: Option<Reader> = Some(T::READER);
}

impl<T: Elements + 'static> Each<T> {
    pub const KEY_FACTS: Facts = T::FACTS;
    pub const KEYED: Option<Keyed<T>> = Some(Keyed(Encoder::elements::<T>(), PhantomData));
    pub const READER: Option<Reader> = Some(Reader::elements::<T>());
}

impl<T: 'static, V: Key> EachAs<T, V>
where
    for<'a> &'a T: IntoIterator<Item = V>,
{
    pub const READER: Option<Reader> = Some(Reader::items::<T, V>());
}

/// The arguments of a [`DeclaredPlace`].
pub struct PlaceArguments(pub u8, pub usize, pub usize, pub bool);

/// For a part that is no place, which the rules refuse, those of any.
pub const fn place_arguments(facts: Facts) -> PlaceArguments {
    let any = Numbers { number: Number::F32, count: 2, form: Arrangement::Box };
    let place = if let Some(place) = facts.place() { place } else { any };
    let is_vector = matches!(place.form, Arrangement::Vector);
    PlaceArguments(place.number as u8, place.count as usize, place.corners(), is_vector)
}

impl<T: Relates + Component> Type<T> {
    pub const RELATED: Option<Related<T>> = Some(Related::OF);
}

impl<T: ?Sized> Same<T, T> {
    pub const SAME: bool = true;
}

/// For a field that is known to be a key value.
#[inline(always)]
pub fn encode(value: &impl Key, sink: &mut impl Sink) {
    value.encode(sink);
}

/// Of what the function in `#[key(with = ..)]` returns.
pub const fn returned<'a, T: 'a + ?Sized, K: Key>(_: &impl Fn(&'a T) -> K) -> FieldKind {
    FieldKind(K::FACTS, K::schema)
}

/// Each variant comes with its rank.
pub fn enum_schema(variants: &mut [(usize, &str, Fields)]) -> Schema {
    crate::support::sort_seldom(variants, |one, other| one.0.cmp(&other.0));
    let variant = |&(_, name, fields): &(_, &str, _)| Variant::new(name, schemas_of(fields));
    Schema::Enum(variants.iter().map(variant).collect())
}

pub fn outline(
    variant: Option<&'static str>,
    fields: &[(&'static str, Option<&dyn KeyField>)],
) -> Outline {
    let fields = fields.iter().map(|&(name, field)| (name, field.and_then(KeyField::copy)));
    Outline { variant, fields: fields.collect() }
}

pub fn first<T: 'static>(values: &Values) -> &T {
    &values.as_slice()[0]
}

pub fn unordered_schema(schema: Schema) -> Schema {
    Schema::Unordered(Box::new(schema))
}

/// The first position at which `same` is true: a number that equal types share.
pub const fn identity(same: &[bool]) -> usize {
    let mut first = 0;
    while !same[first] {
        first += 1;
    }
    first
}

pub const fn mention<'a>(
    name: &'a str,
    component: Option<&Descriptor>,
    identity: usize,
) -> Mention<'a> {
    Mention { name, id: if component.is_some() { Some(identity) } else { None } }
}

pub const fn thread_of(component: Option<&Descriptor>) -> Option<&'static str> {
    if let Some(component) = component { component.label.thread } else { None }
}

/// An index's `with`, or with `wanted` false, its `not`.
pub const fn filter(component: Option<&'static Descriptor>, wanted: bool) -> Access {
    match component {
        Some(component) if wanted => Access::With(&component.label),
        Some(component) => Access::Without(&component.label),
        None => Access::NONE,
    }
}

/// The encoder of exactly `T`.
pub struct Keyed<T: ?Sized>(Encoder, PhantomData<fn(&T) -> &T>);

impl<T: Key + 'static> Type<T> {
    pub const KEYED: Option<Keyed<T>> = Some(Keyed(Encoder::of::<T>(), PhantomData));
}

impl<T> Describe<T> {
    /// Lets indexes declared at run time read a component, if it is a key value.
    pub const fn with_key(mut self, keyed: Option<Keyed<T>>) -> Self {
        if let Some(Keyed(encoder, _)) = keyed {
            self.0.key = Some(encoder);
        }
        self
    }

    /// The same for its elements, if it wraps some.
    pub const fn with_elements(mut self, elements: Option<Keyed<T>>) -> Self {
        if let Some(Keyed(encoder, _)) = elements {
            self.0.elements = Some(encoder);
        }
        self
    }
}

impl<T: Key + 'static> Describe<T> {
    /// For a struct whose key has each field as it is, and so serves reflection too.
    pub const fn outlined_by_key(self) -> Self {
        fn outline<T: Key + 'static>(values: &Values) -> Outline {
            Outline::of_key(T::FIELDS, &|mut sink| first::<T>(values).encode(&mut sink))
        }
        self.outlined(outline::<T>)
    }
}

/// `#[component(save)]`, with a clear error where the feature is off.
#[cfg(feature = "serde")]
#[doc(hidden)]
#[macro_export]
macro_rules! __if_serde {
    ({ $($with:tt)* } else { $($without:tt)* }) => { $($with)* };
}

/// `#[component(save)]`, with a clear error where the feature is off.
#[cfg(not(feature = "serde"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __if_serde {
    ({ $($with:tt)* } else { $($without:tt)* }) => { $($without)* };
}
