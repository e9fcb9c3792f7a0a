//! Relations: components that point at entities, and what becomes of them when those go.
//!
//! A relation is an ordinary component with an ordinary index. All that is added here is the
//! cleaning up. The entity that has the component is the *source*, and those that it points at are
//! its *targets*.

mod cleanup;
mod declare;
mod departure;
mod lists;
#[cfg(feature = "rollback")]
mod rewind;
#[cfg(feature = "rollback")]
mod to_transient;
mod tracker;

pub(crate) use cleanup::{Fallout, Relations};
pub use declare::{OnDespawn, Related, Relates, Relation, TargetField};
