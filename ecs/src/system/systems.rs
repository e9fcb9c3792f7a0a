//! What `run` and `add_systems` take, flattened to a list.

use super::step::{Entry, Step};
use super::{Condition, Finalizer, Hook, System};
use crate::support::for_each_tuple;

/// A system, a [`SyncPoint`], or a nested tuple of them. `M` is inferred. It is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system, or a tuple of systems",
    note = "put `#[system]` on each function to see which parameter is wrong",
    note = "a system is `Send + 'static` (so a closure needs `move`), and its parameters have types"
)]
pub trait Systems<M> {
    #[doc(hidden)]
    fn list(self, entries: &mut Vec<Entry>);
}

pub struct One<M>(M);

impl<M, S: System<M>> Systems<One<M>> for S {
    fn list(self, entries: &mut Vec<Entry>) {
        entries.push(Entry::System(self.into_step()));
    }
}

/// In a tuple of systems: the commands issued so far are applied here.
#[derive(Clone, Copy, Debug, Default)]
pub struct SyncPoint;

#[diagnostic::do_not_recommend]
impl Systems<SyncPoint> for SyncPoint {
    fn list(self, entries: &mut Vec<Entry>) {
        entries.push(Entry::SyncPoint);
    }
}

macro_rules! tuple {
    ($($name:ident $position:tt)*) => {
        tuple!(@ [] $($name $position)*; M0 M1 M2 M3 M4 M5 M6 M7 M8 M9 M10 M11 M12 M13 M14 M15);
    };
    (@ [$($done:tt)*] $name:ident $position:tt $($names:ident $positions:tt)*; $marker:ident $($markers:ident)*) => {
        tuple!(@ [$($done)* $name $position $marker] $($names $positions)*; $($markers)*);
    };
    (@ [$($name:ident $position:tt $marker:ident)*]; $($unused:ident)*) => {
        impl<$($marker, $name: Systems<$marker>),*> Systems<($($marker,)*)> for ($($name,)*) {
            #[allow(unused_variables)]
            fn list(self, entries: &mut Vec<Entry>) {
                $(self.$position.list(entries);)*
            }
        }
    };
}
for_each_tuple!(tuple);

/// A system with conditions. See [`RunIf`].
pub struct Conditional(Step);

impl System<Conditional> for Conditional {}
impl Finalizer<Conditional> for Conditional {}

#[diagnostic::do_not_recommend]
impl Hook<Conditional> for Conditional {
    fn into_step(self) -> Step {
        self.0
    }
}

impl std::fmt::Debug for Conditional {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let conditions: Vec<_> =
            self.0.conditions.iter().map(|condition| (condition.info.name)()).collect();
        f.debug_struct("Conditional")
            .field("system", &(self.0.info.name)())
            .field("conditions", &conditions)
            .finish()
    }
}

/// Gives every system `run_if`.
pub trait RunIf<M>: System<M> + Sized {
    /// Skips the system unless `condition`, which only reads, returns true just before it. A
    /// skipped system loses no notices. Several conditions are asked in turn, until one is false.
    fn run_if<N>(self, condition: impl Condition<N>) -> Conditional {
        let mut step = self.into_step();
        step.conditions.push(condition.into_step());
        Conditional(step)
    }
}

impl<M, S: System<M>> RunIf<M> for S {}
