//! Whether a lookup reads or writes the key parts.

use crate::rules::Mode;

/// How a lookup claims its key parts: [`ReadKeys`] or [`WriteKeys`].
#[doc(hidden)]
pub trait KeyClaim: sealed::Sealed + 'static {
    const MODE: Mode;
}

pub(super) mod sealed {
    pub trait Sealed {}
    impl Sealed for super::ReadKeys {}
    impl Sealed for super::WriteKeys {}
}

/// The last parameter of a [`Rekey`](crate::Rekey), which a plain lookup does not have.
#[diagnostic::on_unimplemented(
    message = "a `Lookup` only reads the key parts, so it cannot `set` them",
    label = "needs a `Rekey`",
    note = "take a `Rekey` in its place, or call `world.rekey`"
)]
pub trait Writes {}
#[diagnostic::do_not_recommend]
impl Writes for WriteKeys {}

/// What a `Lookup` does.
#[doc(hidden)]
#[derive(Debug)]
pub enum ReadKeys {}

/// What a `Rekey` does.
#[doc(hidden)]
#[derive(Debug)]
pub enum WriteKeys {}

impl KeyClaim for ReadKeys {
    const MODE: Mode = Mode::Read;
}

impl KeyClaim for WriteKeys {
    const MODE: Mode = Mode::Write;
}
