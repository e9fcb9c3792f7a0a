//! One function as a system, a hook or a condition: its type is erased, and then it is called.

mod erased;
mod function;
mod options;
mod outcome;
mod prepare_call_finish;
mod state;
mod typed_call;

pub use erased::ErasedSystem;
pub(crate) use erased::SystemInfo;
pub(crate) use erased::{SystemBody, Verdict};
pub use function::Observer;
pub use function::{Finalizer, Function, Initializer, Params, System};
pub use options::{Due, Observing};
pub use options::{
    Finalizing, InOrder, Initializing, Options, Order, Parallel, RowOptions, Serial, Unordered,
};
pub use outcome::{Done, Outcome};
pub(crate) use state::SystemState;
