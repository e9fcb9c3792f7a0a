//! Helpers that several topics share.

use ecs::prelude::*;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

/// The message of the panic in `f`, or `None` if it returns.
pub fn caught(f: impl FnOnce()) -> Option<String> {
    let payload = catch_unwind(AssertUnwindSafe(f)).err()?;
    Some(match payload.downcast::<String>() {
        Ok(text) => *text,
        Err(other) => other.downcast::<&str>().expect("a message").to_string(),
    })
}

/// The message of the panic that `f` must end in.
#[track_caller]
pub fn panic_message(f: impl FnOnce()) -> String {
    caught(f).expect("the call should have panicked")
}

/// Asserts that a message or an error holds each of `words`.
#[track_caller]
pub fn assert_mentions(message: impl ToString, words: &[&str]) {
    let message = message.to_string();
    for word in words {
        assert!(message.contains(word), "no {word:?} in:\n{message}");
    }
}

/// Counts the drops of the tokens that it hands out.
#[derive(Clone, Default)]
pub struct Drops(Arc<AtomicUsize>);

impl Drops {
    pub fn token(&self) -> DropToken {
        DropToken(self.clone())
    }

    pub fn count(&self) -> usize {
        self.0.load(Ordering::SeqCst)
    }
}

/// A field that adds one to its [`Drops`] when it is dropped.
pub struct DropToken(Drops);

impl Drop for DropToken {
    fn drop(&mut self) {
        self.0.0.fetch_add(1, Ordering::SeqCst);
    }
}

/// How much random work to do: an environment variable's number, or else the default.
pub fn count_from_env(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |count| count.parse().expect("a whole number"))
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct A(pub u32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct B(pub u32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct C(pub u32);

#[derive(Component, Debug, PartialEq)]
pub struct Tag;

#[derive(Component)]
pub struct Counted(pub DropToken);

#[derive(Resource, Debug, PartialEq)]
pub struct Total(pub u32);

#[index(key = A)]
pub struct HashedA;

#[index(key = A, sorted)]
pub struct SortedA;

#[index(key = A, unique)]
pub struct UniqueA;

/// A new world with an entity for each bundle.
pub fn world_of<T: Bundle, const N: usize>(bundles: [T; N]) -> (World, [Entity; N]) {
    let mut world = World::new();
    let entities = bundles.map(|bundle| world.spawn(bundle));
    (world, entities)
}

/// A handle that is dead in `world`.
pub fn dead_entity(world: &mut World) -> Entity {
    let entity = world.spawn(());
    world.despawn(entity).unwrap();
    entity
}

/// A copy of an entity's component, if it has one.
#[track_caller]
pub fn value<T: Component + Copy>(world: &World, entity: Entity) -> Option<T> {
    world.get::<T>(entity).ok().map(|value| *value)
}

pub fn list<T>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    items.into_iter().collect()
}

/// For results whose order the contract leaves open.
pub fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = list(items);
    items.sort();
    items
}

/// The failures of a run that must have some.
#[track_caller]
pub fn failures(outcome: Result<(), RunError>) -> Vec<Failure> {
    outcome.expect_err("the run should have failed").failures().to_vec()
}

/// What systems and finalizers saw. The test's copy outlives the world.
#[derive(Resource, Clone, Default)]
pub struct Log(Arc<Mutex<Vec<String>>>);

impl Log {
    pub fn of(world: &mut World) -> Self {
        let log = Self::default();
        world.insert_resource(log.clone());
        log
    }

    /// It takes `&mut` so that systems need `ResMut`, which keeps them in order.
    pub fn note(&mut self, line: impl ToString) {
        self.0.lock().unwrap().push(line.to_string());
    }

    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}
