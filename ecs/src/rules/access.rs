//! What a parameter can reach, as a constant tree.

use crate::component::{Descriptor, Label, Stored};

/// Whether a claim reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    /// Shared access.
    Read,
    /// Exclusive access.
    Write,
}

impl Mode {
    /// Whether it is `Write`.
    #[inline]
    pub const fn writes(self) -> bool {
        matches!(self, Self::Write)
    }

    pub(crate) const fn verb(self) -> &'static str {
        if self.writes() { "writes" } else { "reads" }
    }
}

/// Why a value is reached.
#[derive(Clone, Copy, Debug)]
pub enum Purpose {
    /// To hand it out in a row.
    Row,
    /// To hand out a resource.
    Resource,
    /// To keep an index.
    Key,
    /// To compare it, for the `Changed` filter.
    Comparison,
    /// To choose the rows before the system starts.
    Order,
}

/// What a parameter does besides reaching values.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "named for the parameters")]
pub enum Effect {
    /// It makes the function a row system.
    PerRow,
    /// It is an option of a row system.
    RowOption,
    /// It keeps something between runs: a `Local`, or a reader's position.
    State,
    Commands,
    ParCommands,
    SendsEvents,
    /// `&mut World`.
    World,
    /// `&World`.
    SharedWorld,
    Cause,
    /// `On<E>`.
    Trigger,
}

/// A tree of what is reached, and of the conditions that the entities meet.
#[derive(Clone, Copy, Debug)]
pub enum Access {
    /// A value, which the entity therefore has.
    Value(&'static Label, Mode, Purpose),
    /// The entity has it.
    With(&'static Label),
    /// The entity lacks it.
    Without(&'static Label),
    /// See [`Effect`].
    Effect(Effect),
    /// Each holds.
    All(&'static [Access]),
    /// At least one holds.
    Any(&'static [Access]),
    /// It need not hold.
    Optional(&'static Access),
    /// It has entities of its own: no condition outside applies, and none inside applies outside.
    Select(&'static Access),
    /// It is a parameter, or a field of one.
    Named(&'static str, &'static Access),
}

impl Access {
    /// Nothing.
    pub const NONE: Self = Self::All(&[]);

    pub(crate) const fn label<T: Stored>() -> &'static Label {
        &Descriptor::of::<T>().label
    }

    pub(super) const fn children(&self) -> &[Self] {
        match self {
            Self::All(children) | Self::Any(children) => children,
            Self::Optional(child) | Self::Select(child) | Self::Named(_, child) => {
                std::slice::from_ref(child)
            }
            _ => &[],
        }
    }

    /// The number of nodes.
    pub const fn size(&self) -> usize {
        let (mut size, mut children) = (1, self.children());
        while let [child, rest @ ..] = children {
            (size, children) = (size + child.size(), rest);
        }
        size
    }

    /// Whether any node has this effect. A `Select` has none, whatever a hand-written index puts in
    /// it.
    pub const fn has(&self, effect: Effect) -> bool {
        if matches!(self, Self::Select(_)) {
            return false;
        }
        let (mut found, mut children) = (false, self.children());
        while let [child, rest @ ..] = children {
            (found, children) = (found || child.has(effect), rest);
        }
        found || matches!(self, Self::Effect(own) if *own as u8 == effect as u8)
    }

    /// Whether it may name a sparse component.
    pub(crate) const fn is_sparse(&self) -> bool {
        let (mut found, mut children) = (false, self.children());
        while let [child, rest @ ..] = children {
            (found, children) = (found || child.is_sparse(), rest);
        }
        found
            || matches!(self, Self::Value(own, ..) | Self::With(own) | Self::Without(own) if own.sparse)
    }

    pub(crate) const fn takes_world(&self) -> bool {
        self.has(Effect::World) || self.has(Effect::SharedWorld)
    }

    pub(crate) const fn writes(&self) -> bool {
        let (mut found, mut children) = (false, self.children());
        while let [child, rest @ ..] = children {
            (found, children) = (found || child.writes(), rest);
        }
        found || matches!(self, Self::Value(_, Mode::Write, _))
    }
}
