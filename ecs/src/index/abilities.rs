//! Which calls an index answers, as traits that follow from its declaration.

use super::Index;

/// The declaration of the index `I` as a type, which decides the calls that compile. `Space` is `()`
/// unless it is spatial.
pub struct DeclaredKey<
    I,
    const UNIQUE: bool,
    const SORTED: bool,
    const ORDERED: bool,
    const EACH: bool,
    Space,
>(I, Space);

/// A property of a [`DeclaredKey`], and which have it.
macro_rules! properties {
    ($($name:ident for [$($flags:ident)*] <$($argument:tt),*>;)*) => {$(
        pub trait $name {}
        impl<I, $(const $flags: bool,)* Space> $name for DeclaredKey<I, $($argument,)* Space> {}
    )*};
}
properties! {
    UniqueKey for [S O E] <true, S, O, E>;
    SortedKey for [U O E] <U, true, O, E>;
    OrderedKey for [U S E] <U, S, true, E>;
    WithoutEach for [U S O] <U, S, O, false>;
}

pub trait HasSpace {
    type Space;
}

impl<I, const U: bool, const S: bool, const O: bool, const E: bool, Space> HasSpace
    for DeclaredKey<I, U, S, O, E, Space>
{
    type Space = Space;
}

/// An index that is declared `unique`. It cannot be implemented by hand.
#[diagnostic::on_unimplemented(
    message = "this call needs a `unique` index, and `{Self}` is not one",
    label = "needs `unique`",
    note = "add `unique` to its `#[index(..)]`, or use `find`, which gives every member with the key"
)]
pub trait Unique: Index {}
#[diagnostic::do_not_recommend]
impl<I: Index<Key: UniqueKey>> Unique for I {}

/// An index that is declared `sorted`, with or without `each(..)`.
#[diagnostic::on_unimplemented(
    message = "this needs a `sorted` index, and `{Self}` is not one",
    label = "needs `sorted`",
    note = "add `sorted` to its `#[index(..)]`: a hashed index finds only whole keys, and has no \
            prefixes, comparisons or ranks"
)]
pub trait InKeyOrder: Index {}
#[diagnostic::do_not_recommend]
impl<I: Index<Key: SortedKey>> InKeyOrder for I {}

/// An index that can list all its entries: one that is `sorted`, or has an empty key.
#[diagnostic::on_unimplemented(
    message = "going through all members needs a `sorted` index, and `{Self}` is not one",
    label = "needs `sorted`",
    note = "add `sorted` to its `#[index(..)]`, or use a `Query`"
)]
pub trait Listable: Index {}
#[diagnostic::do_not_recommend]
impl<I: Index<Key: OrderedKey>> Listable for I {}

/// An index that lists each member once.
#[diagnostic::on_unimplemented(
    message = "this needs one key for each member, and the key of `{Self}` has an `each(..)`",
    label = "a member can come more than once",
    note = "read with `find` or `iter`, and write through `find_mut` with a whole key, or `row_mut`"
)]
pub trait OneKey: Index {}
#[diagnostic::do_not_recommend]
impl<I: Index<Key: WithoutEach>> OneKey for I {}

/// An index that is declared `sorted`, and has no `each(..)`. It cannot be implemented by hand.
pub trait Sorted: InKeyOrder + OneKey {}
impl<I: Index<Key: SortedKey + WithoutEach>> Sorted for I {}

/// An index that can list each member once: one that is [`Sorted`], or has an empty key. It cannot be
/// implemented by hand.
pub trait Ordered: Listable + OneKey + RowOrder {}
impl<I: Index<Key: OrderedKey + WithoutEach + RowOrderKey>> Ordered for I {}

/// An index that is not spatial.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is `spatial`, so it is searched by place and not by key",
    label = "needs an index without `spatial`",
    note = "use `near`, `nearest` or `in_box`, after `among(..)` if the key has earlier parts"
)]
pub trait ByKey: Index {}
#[diagnostic::do_not_recommend]
impl<I: Index<Key: HasSpace<Space: NoSpace>>> ByKey for I {}

pub trait NoSpace {}
impl NoSpace for () {}

/// An index that a row system can follow.
#[diagnostic::on_unimplemented(
    message = "`order` needs a `sorted` or `spatial` index without `each(..)`, and `{Self}` is not one",
    label = "has no order of its members",
    note = "add `sorted` to its `#[index(..)]`, and give each member one key"
)]
pub trait RowOrder: Index {}
#[diagnostic::do_not_recommend]
impl<I: Index<Key: RowOrderKey>> RowOrder for I {}

pub trait RowOrderKey {}
impl<I, const U: bool, const S: bool> RowOrderKey for DeclaredKey<I, U, S, true, false, ()> {}
impl<I, const U: bool, const S: bool, const O: bool, const E: bool, A, B> RowOrderKey
    for DeclaredKey<I, U, S, O, E, (A, B)>
{
}

/// The types of an index's parts, as the list `(A, (B, ()))` and as a message shows them. They are
/// parameters because an associated type of a public index could not name private components.
///
/// Soundness does not rest on it: wrong types encode a key that is in no table.
pub trait KeyValues<List, Shown> {}

impl<
    I: KeyValues<List, Shown>,
    List,
    Shown,
    const U: bool,
    const S: bool,
    const O: bool,
    const E: bool,
    Space,
> KeyValues<List, Shown> for DeclaredKey<I, U, S, O, E, Space>
{
}
