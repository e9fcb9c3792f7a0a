//! The box that users store.

use crate::key::{Facts, Key, Schema, Sink};

/// A closed box in `D` dimensions, with its sides along the axes.
///
/// It is a key value. As the last part of a `spatial` index's key, alone or wrapped, it is the
/// member's place. One that holds a NaN, or whose `min` is above its `max`, is never found.
///
/// ```
/// # use ecs::prelude::*;
/// use ecs::space::Aabb;
///
/// #[derive(Component)] #[index(spatial)] struct Wall(Aabb<f32, 2>);
///
/// let mut world = World::new();
/// let wall = world.spawn(Wall(Aabb { min: [3.0, -1.0], max: [4.0, 1.0] }));
/// let walls = world.lookup::<Wall, Entity>();
/// assert_eq!(walls.ray([0.0, 0.0], [1.0, 0.0], 10.0).next(), Some((3.0, wall)));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(
    feature = "serde",
    serde(bound(
        serialize = "[T; D]: serde::Serialize",
        deserialize = "[T; D]: serde::Deserialize<'de>"
    ))
)]
pub struct Aabb<T, const D: usize> {
    /// The corner with the lowest coordinates.
    pub min: [T; D],
    /// The corner with the highest.
    pub max: [T; D],
}

impl<T: Key, const D: usize> Key for Aabb<T, D> {
    const FACTS: Facts = <[T; D]>::FACTS.boxed();

    fn schema() -> Schema {
        Schema::aabb(<[T; D]>::schema())
    }

    #[inline]
    fn encode<S: Sink>(&self, sink: &mut S) {
        self.min.encode(sink);
        self.max.encode(sink);
    }
}
