//! Components and indexes that are registered at run time, and reflection on all the others, for
//! editors, scripts and mods.
//!
//! They share storage, the ledger, the rules and the index engine with the static side. A wrong
//! [`Value`] or id is an error, and leaves the world as it was.
//!
//! ```
//! use ecs::dynamic::*;
//! use ecs::prelude::*;
//!
//! let mut world = World::new();
//! let mana = world.register_dynamic(ComponentSpec::new("mana", Schema::F64))?;
//! let wizard = world.spawn(());
//! world.insert_dynamic(wizard, mana, Value::F64(3.0))?;
//!
//! let by_mana = world.declare_index(IndexSpec::new().key([mana]).sorted())?;
//! let found: Vec<Entity> = world.lookup_dynamic(by_mana)?.find(&[Value::F64(3.0)])?.collect();
//! assert_eq!(found, [wizard]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod component;
mod error;
mod id;
mod index;
mod listing;
mod lookup;
mod query;
mod reflect;
mod space;
mod totals;

pub use crate::index::IndexId;
pub use crate::key::{Schema, Value, ValueError, Variant};
pub use crate::rules::IndexError;
pub use component::ComponentSpec;
pub use error::DynamicError;
pub use id::ComponentId;
pub use index::IndexSpec;
pub use listing::{IndexInfo, PartInfo, TypeInfo};
pub use lookup::DynamicLookup;
pub use query::{ReadTicket, WriteTicket};
pub use reflect::Reflected;
pub use space::DynamicAmong;
pub use totals::DynamicGroup;
