//! An entity component system with declared indexes.
//!
//! ```
//! use ecs::prelude::*;
//!
//! #[derive(Component)] struct Pos { x: i32, y: i32 }
//! #[derive(Component)] struct Health(u32);
//!
//! #[index(key = Pos, unique)]
//! struct Tiles;
//!
//! #[system]
//! fn walk(pos: &mut Pos) {
//!     pos.x += 1;
//! }
//!
//! let mut world = World::new();
//! world.spawn((Pos { x: 0, y: 0 }, Health(5)));
//! world.run(walk)?;
//! assert_eq!(world.lookup::<Tiles, &Health>().get(Pos { x: 1, y: 0 }).unwrap().0, 5);
//! # Ok::<(), RunError>(())
//! ```
//!
//! | To | See |
//! |---|---|
//! | store entities and resources | [`World`], [`Component`](derive@Component), [`Resource`](derive@Resource) |
//! | find entities by value | [`#[index]`](macro@index), [`Lookup`], [`cmp`], [`bounds`] |
//! | keep sums | [`Lookup::total`], [`Lookup::groups`] |
//! | find what is near | [`Lookup::near`], [`Lookup::nearest`], [`Lookup::pairs`], [`space`] |
//! | point at other entities | [`#[relation]`](macro@relation) |
//! | run logic | [`#[system]`](macro@system), [`Query`], [`Commands`], [`#[schedule]`](macro@schedule), [`#[finalizer]`](macro@finalizer) |
//! | react to changes | [`Changed`], [`Removed`], [`EventReader`] |
//! | have a menu, timers and instant reactions | [`State`], [`Tick`], [`when`], [`#[observer]`](macro@observer) |
//! | split a world into rooms | [`World::set_parent`], [`Scope`] |
//! | register types at run time | [`dynamic`] |
//! | copy entities | [`Scene`], [`World::clone_entity`] |
//! | save and roll back | `World::save_as`, [`World::snapshot`] |
//!
//! # Features
//!
//! | Feature | Gives |
//! |---|---|
//! | `parallel` (default) | threads. Without it the API is the same, and everything runs on one |
//! | `rollback` | [`World::snapshot`] and [`World::restore`] |
//! | `scenes` | [`Scene`], [`World::clone_entity`] and [`World::move_to`] |
//! | `unloading` | those two, [`World::unload`] and [`World::reload`] |
//! | `dynamic` | the module [`dynamic`] |
//! | `serde` | those four, and files: `World::save_as` in `Format::Binary`, and `World::save` in any serde format |
//! | `json`, `ron` | `Format::Json` and `Format::Ron` |
//! | `glam`, `uuid` | those crates' vectors and ids as key values |
//! | `tracing` | a span for each system and each index upkeep |
//! | `web-time` | the times of systems in a browser |

// The lower modules serve all features, so only a build with all of them can tell what is unused.
#![cfg_attr(not(feature = "serde"), allow(dead_code, unused_imports))]

// Each module uses only those above it, except that those from `command` on name the type `World`.
mod support;

mod entity;

mod key;

#[cfg(feature = "serde")]
mod input;

#[cfg(feature = "serde")]
mod binary;

pub mod space;

mod component;

mod rules;

mod storage;

mod borrow;

mod query;

mod index;

mod failure;

mod command;

mod param;

mod system;

mod schedule;
pub mod when;

mod hook;

mod relation;

mod world;

#[cfg(feature = "dynamic")]
pub mod dynamic;

#[cfg(any(feature = "rollback", feature = "scenes"))]
mod save;

#[cfg(feature = "rollback")]
mod rollback;

#[cfg(feature = "scenes")]
mod scene;

#[cfg(feature = "unloading")]
mod unloading;

#[cfg(feature = "serde")]
pub mod mirror;

#[doc(hidden)]
#[path = "expansion.rs"]
#[allow(missing_docs)]
pub mod __private;

pub use borrow::{ClaimInfo, Claims};
pub use component::{
    AnyComponent, Bundle, Component, DespawnOnExit, Disabled, Global, Mutable, Parent, Resource,
    Skipped, State, Stored, Transient,
};
pub use ecs_macros::{
    Bundle, Component, Key, MapEntities, Param, Resource, Row, finalizer, index, initializer,
    observer, relation, schedule, system,
};
pub use entity::{Entity, EntityError, MapEntities};
pub use index::{
    Among, Distance, Group, Index, IndexStats, Lookup, Matches, Nearby, Ordered, Point, Probe,
    Rekey, RekeyError, Sorted, Spatial, Summed, Total, Unfiltered, Unique, bounds, cmp,
};
#[cfg(feature = "scenes")]
pub use scene::Scene;
// The signatures of `Lookup` and `Rekey` name these.
pub use command::{Commands, ParCommands};
pub use failure::{Failure, RunError};
#[doc(hidden)]
pub use index::{KeyClaim, ReadKeys, WriteKeys};
pub use key::Key;
pub use param::{
    Cause, EventReader, EventWriter, Hierarchy, Local, On, Param, Removed, Res, ResMut, Rewindable,
    Scratch, Single, Tick,
};
pub use query::{
    Added, Allow, Changed, Filter, Has, Iter, Or, PlainFilter, PlanBuilder, Planned, PlannedRow,
    Query, QueryOne, ReadOnlyRow, Ref, RefMut, Row, SingleError, SliceRow, Ticket, Touched, With,
    Within, Without,
};
pub use relation::Relation;
#[cfg(feature = "rollback")]
pub use rollback::Snapshot;
pub use rules::Mode;
#[cfg(any(feature = "rollback", feature = "scenes"))]
pub use save::SaveError;
#[cfg(feature = "serde")]
pub use save::{Difference, Format};
pub use schedule::{
    Condition, Conditional, ItemKind, RunIf, Schedule, ScheduleItem, ScheduleLabel, SyncPoint,
    SystemList, Systems,
};
pub use system::{Done, Finalizer, Initializer, Observer, Outcome, System};
#[cfg(feature = "unloading")]
pub use unloading::{ReloadError, Unloaded};
pub use world::{Scope, World};

/// What nearly every program uses: `use ecs::prelude::*;`.
pub mod prelude {
    #[cfg(any(feature = "rollback", feature = "scenes"))]
    pub use crate::SaveError;
    #[cfg(feature = "scenes")]
    pub use crate::Scene;
    #[cfg(feature = "rollback")]
    pub use crate::Snapshot;
    #[cfg(feature = "unloading")]
    pub use crate::Unloaded;
    pub use crate::{
        Added, Allow, Bundle, Cause, Changed, Commands, Component, Condition, DespawnOnExit,
        Disabled, Entity, EntityError, EventReader, EventWriter, Failure, Global, Has, Hierarchy,
        IndexStats, Key, Local, Lookup, MapEntities, On, Or, ParCommands, Param, Parent, Query,
        QueryOne, Ref, RefMut, Rekey, RekeyError, Removed, Res, ResMut, Resource, Row, RunError,
        RunIf, Scope, Scratch, Single, SingleError, SyncPoint, SystemList, Touched, Transient,
        With, Within, Without, World,
    };
    #[cfg(feature = "serde")]
    pub use crate::{Difference, Format};
    pub use ecs_macros::{finalizer, index, initializer, observer, relation, schedule, system};
}
