//! Runs the examples in the README and in `docs/` as doctests. The tutorial's are in `examples/tutorial`.
//!
//! Doctests share one binary, and so the names of their saved types. One that loads a file into a new
//! world is marked `standalone_crate`.

/// Stands in for `#[test]` when the suite runs on the web.
#[cfg(target_family = "wasm")]
pub use wasm_bindgen_test::wasm_bindgen_test as test;

#[cfg(doctest)]
macro_rules! pages {
    ($($name:ident $path:literal)*) => {$(
        #[doc = include_str!($path)]
        mod $name {}
    )*};
}

#[cfg(doctest)]
pages! {
    readme "../README.md"
    bevy "../docs/bevy.md"
    borrowing "../docs/borrowing.md"
    changes "../docs/changes.md"
    cookbook "../docs/cookbook.md"
    dynamic "../docs/dynamic.md"
    entities "../docs/entities.md"
    getting_started "../docs/getting-started.md"
    hierarchy "../docs/hierarchy.md"
    indexes "../docs/indexes.md"
    relations "../docs/relations.md"
    rollback "../docs/rollback.md"
    saving "../docs/saving.md"
    schedules "../docs/schedules.md"
    space "../docs/space.md"
    scenes "../docs/scenes.md"
    systems "../docs/systems.md"
    totals "../docs/totals.md"
    observers "../docs/observers.md"
    states "../docs/states.md"
    time "../docs/time.md"
    threads "../docs/threads.md"
}
