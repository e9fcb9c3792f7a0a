//! What `run` and `add_systems` take, flattened to a list.

use super::named_lists::ScheduleInfo;
use crate::component::StateValue;
use crate::support::for_each_tuple;
use crate::system::{ErasedSystem, System};

/// One item of a list of systems. `F` stands for a function, `S` for a schedule, and `V` for the
/// value of a state. `x.run_if(a.and(b))` is `a`, `If`, `b`, `And`, `If`, `x`, `EndIf`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ListItem<F = ErasedSystem, S = ScheduleInfo, V = StateValue> {
    System(F),
    SyncPoint,
    Schedule(S),
    Condition(F),
    /// Negates the condition before it.
    Not,
    /// Puts the items up to its `EndIf` under the condition before it.
    If,
    /// An `If` whose condition is that a state has this value.
    InState(V),
    EndIf,
    /// An `EndIf` after a condition, which makes one of that and the `If`'s.
    And,
}

/// An item that a world has met, with the positions of what it stands for.
pub(crate) type KnownItem = ListItem<usize, usize, usize>;

impl KnownItem {
    pub(crate) fn state(&self) -> Option<usize> {
        if let Self::System(state) | Self::Condition(state) = *self { Some(state) } else { None }
    }
}

/// A system, a [`SyncPoint`], a [`#[schedule]`](macro@crate::schedule), a [`SystemList`], or a
/// nested tuple or `Vec` of them. `M` is inferred. It is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system, a schedule, or a tuple of them",
    note = "put `#[system]` on each function to see which parameter is wrong",
    note = "a system is `Send + 'static` (so a closure needs `move`), and its parameters have types"
)]
pub trait Systems<M> {
    #[doc(hidden)]
    fn list(self, items: &mut Vec<ListItem>);
}

pub struct One<M>(M);

impl<M, S: System<M>> Systems<One<M>> for S {
    fn list(self, items: &mut Vec<ListItem>) {
        list_system(items, self.erase());
    }
}

/// The push is compiled once, and not for each system.
#[inline(never)]
fn list_system(items: &mut Vec<ListItem>, system: ErasedSystem) {
    items.push(ListItem::System(system));
}

/// The name of a schedule. [`#[schedule]`](macro@crate::schedule) implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a schedule",
    note = "declare one with `#[schedule] struct Physics;`"
)]
pub trait ScheduleLabel: Systems<Labelled> + 'static {
    /// Whether its systems keep their states through `restore` and `load`.
    const TRANSIENT: bool;
}

/// Marks the `Systems` of a schedule.
pub struct Labelled;

/// Nothing outside this crate can make an item.
pub type Entries = Vec<ListItem>;

/// For `#[schedule]`. A blanket implementation would blur the errors about systems.
pub fn list_schedule<L: ScheduleLabel>(items: &mut Entries) {
    items.push(ListItem::Schedule(ScheduleInfo::of::<L>(L::TRANSIENT)));
}

/// In a tuple of systems: the commands issued so far are applied here.
#[derive(Clone, Copy, Debug, Default)]
pub struct SyncPoint;

#[diagnostic::do_not_recommend]
impl Systems<SyncPoint> for SyncPoint {
    fn list(self, items: &mut Vec<ListItem>) {
        items.push(ListItem::SyncPoint);
    }
}

#[diagnostic::do_not_recommend]
impl<M, S: Systems<M>> Systems<Vec<M>> for Vec<S> {
    fn list(self, items: &mut Vec<ListItem>) {
        self.into_iter().for_each(|systems| systems.list(items));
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
            fn list(self, items: &mut Vec<ListItem>) {
                $(self.$position.list(items);)*
            }
        }
    };
}
for_each_tuple!(tuple);

/// Any [`Systems`] as one type, to return from a function or to build at run time.
///
/// ```
/// # use ecs::prelude::*;
/// # fn integrate() {}
/// # fn collide() {}
/// # fn check_energy() {}
/// fn physics(checked: bool) -> SystemList {
///     let mut systems = SystemList::new((integrate, collide));
///     if checked {
///         systems.push(check_energy);
///     }
///     systems
/// }
///
/// World::new().run(vec![physics(false), physics(true)])?;
/// # Ok::<(), RunError>(())
/// ```
#[derive(Debug, Default)]
#[must_use = "give it to `run` or `add_systems`"]
pub struct SystemList(pub(crate) Vec<ListItem>);

impl SystemList {
    /// These systems, in their order.
    pub fn new<M>(systems: impl Systems<M>) -> Self {
        let mut list = Self::default();
        list.push(systems);
        list
    }

    /// Appends more.
    pub fn push<M>(&mut self, systems: impl Systems<M>) {
        systems.list(&mut self.0);
    }
}

#[diagnostic::do_not_recommend]
impl Systems<SystemList> for SystemList {
    fn list(mut self, items: &mut Vec<ListItem>) {
        items.append(&mut self.0);
    }
}
