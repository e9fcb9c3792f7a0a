//! One function as a system, a hook or a condition: its type is erased, and then it is called.

mod erased;
mod function;
mod options;
mod outcome;
mod prepare_call_finish;
mod state;
mod typed_call;

pub use erased::ErasedSystem;
pub(crate) use erased::{KeptBody, Verdict, try_lock};
pub use function::{Finalizer, Function, Initializer, Observer, Params, System};
pub use options::{
    Due, Finalizing, InOrder, Initializing, Observing, Options, Order, Parallel, RowOptions,
    Serial, Unordered,
};
pub use outcome::{Done, Outcome};
pub(crate) use state::SystemState;
