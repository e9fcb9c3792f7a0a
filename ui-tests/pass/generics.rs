//! Generic components, keys, bundles, rows, parameters and systems.

use ecs::prelude::*;
use std::marker::PhantomData;

#[derive(Component)]
struct Slots<T = u8, const N: usize = 2>([T; N])
where
    T: Copy;

#[derive(Component)]
struct Marker<T>(PhantomData<T>);

#[derive(Component)]
struct Label<'a>(&'a str);

#[derive(Component)]
enum Either<A, B> {
    Left(A),
    Right { value: B },
}

#[derive(Component)]
struct Tree<T> {
    value: T,
    children: Vec<Tree<T>>,
    next: Option<Box<Self>>,
}

#[derive(Key)]
struct Pair<A, B: Copy>(A, B);

#[derive(Component)]
struct Span(Pair<u8, i8>);

#[derive(Resource, Clone, Default)]
#[resource(clone)]
struct Total<T>(T);

#[derive(Bundle)]
struct Inner<T = u8, const N: usize = 2>
where
    T: Copy + Send + Sync + 'static,
{
    slots: Slots<T, N>,
}

#[derive(Bundle)]
struct Outer<B>(Inner, B);

#[derive(Row)]
struct Both<'a, A: Component, B = Span>
where
    B: Component,
{
    read: &'a A,
    written: &'a mut B,
}

#[derive(Param)]
struct Tools<'w, T: Component, const N: usize = 2> {
    all: Query<'w, &'static T>,
    slots: Query<'w, &'static Slots<u8, N>>,
    total: ResMut<'w, Total<usize>>,
}

type Bytes = Slots;

mod deep {
    pub(crate) type Choice<A> = super::Either<A, i8>;
}

#[index(key = (Slots<u8, 2>, deep::Choice<u8>), sorted, with = Marker<u8>, not = Marker<i8>)]
struct Listed;

#[index(key = Either<u8, i8>, with = (Bytes, crate::Span), not = (Slots<u8, { 1 + 2 }>,),)]
struct Bare;

#[index(key = (Label<'static>, Span), unique)]
struct Labelled;

#[system(with = T, not = Marker<i8>)]
fn count_rows<T: Component>(_: Entity, mut total: ResMut<Total<usize>>) {
    total.0 += 1;
}

#[system]
fn count_all<T>(mut tools: Tools<T>)
where
    T: Component,
{
    tools.total.0 += tools.all.len() + tools.slots.len();
}

#[system]
fn instances_differ(_: Query<&mut Marker<u8>>, _: Query<&mut Marker<i8>>) {}

fn main() {
    let mut world = World::new();
    world.insert_resource(Total(0_usize));
    let rest = (Either::<u8, i8>::Left(3), Marker::<u8>(PhantomData), Span(Pair(1, 1)), Label("a"));
    world.spawn(Outer(Inner { slots: Slots([1, 2]) }, rest));
    world.spawn(Tree { value: 1, children: Vec::new(), next: None });

    assert_eq!(world.lookup::<Listed, Entity>().find(Slots([1, 2])).count(), 1);
    assert_eq!(world.lookup::<Bare, Entity>().find(Either::Right { value: 3 }).count(), 0);
    assert!(world.lookup::<Labelled, Entity>().get(("a", Span(Pair(1, 1)))).is_some());
    world.query::<Both<Bytes>>().for_each(|both| both.written.0.0 = both.read.0[1]);
    world.run((count_rows::<Span>, count_all::<Span>, instances_differ)).unwrap();
    assert_eq!(world.resource::<Total<usize>>().unwrap().0, 3);
}
