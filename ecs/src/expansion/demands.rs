//! Calls that compile only for the right types. A macro spans each at the user's token, and its
//! bound words the error.

use crate::component::{AnyComponent, Describe, Descriptor, Label, Skipped};
use crate::query::Filter;
use crate::rules::{Access, Effect, Message, Role};
use crate::system::{Due, InOrder, Order, Outcome};

/// `T`, once the constant `PASSED` is known. If that fails to compile, the compiler takes this for
/// a type that it has already complained about, and keeps quiet wherever it is used.
///
/// `Owner` lets an alias of it have parameters that `T` does not use.
pub type Checked<const PASSED: bool, T, Owner = ()> = <Check<PASSED> as Passed<T, Owner>>::Type;

pub struct Check<const PASSED: bool>;

pub trait Passed<T, Owner> {
    type Type;
}

impl<T, Owner> Passed<T, Owner> for Check<true> {
    type Type = T;
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` is not `Send + Sync`, so it must live on one thread",
    label = "holds something that threads cannot share",
    note = "add `thread = \"world\"` to its `#[component(..)]` or `#[resource(..)]`, or replace each \
            `Rc`, cell or pointer in it"
)]
pub trait AnyThread: Send + Sync {}
#[diagnostic::do_not_recommend]
impl<T: Send + Sync> AnyThread for T {}

#[diagnostic::on_unimplemented(
    message = "`{Self}` is not `Send`, so it cannot live on a named thread",
    label = "holds something that cannot leave the world's thread",
    note = "write `thread = \"world\"`, or replace each `Rc` or pointer in it"
)]
pub trait NamedThread: Send {}
#[diagnostic::do_not_recommend]
impl<T: Send> NamedThread for T {}

#[track_caller]
pub const fn anywhere<T: AnyThread + 'static>(
    name: &'static str,
    module: &str,
    generic: bool,
) -> Describe<T> {
    Describe::component(name, module, generic)
}

#[track_caller]
pub const fn pinned<T: NamedThread + 'static>(
    name: &'static str,
    module: &str,
    generic: bool,
    thread: &'static str,
) -> Describe<T> {
    Describe::pinned(name, module, generic, thread)
}

#[track_caller]
pub const fn local<T: 'static>(name: &'static str, module: &str, generic: bool) -> Describe<T> {
    Describe::local(name, module, generic)
}

#[diagnostic::on_unimplemented(
    message = "key part `{T} as {Self}` cannot be computed",
    label = "no conversion from `&{T}`",
    note = "add `impl From<&{T}> for {Self}`"
)]
pub trait ComputedFrom<T> {}
#[diagnostic::do_not_recommend]
impl<T, V: for<'a> From<&'a T>> ComputedFrom<T> for V {}

pub const fn converts<T, V: ComputedFrom<T>>() {}

#[diagnostic::on_unimplemented(
    message = "this key part cannot be computed: `{Self}` is not `From<{T}>`",
    label = "no conversion from references to its components",
    note = "add `impl From<{T}> for {Self}`"
)]
pub trait CombinedFrom<T> {}
#[diagnostic::do_not_recommend]
impl<T, V: From<T>> CombinedFrom<T> for V {}

/// `T` is a tuple of references.
pub const fn combines<T, V: CombinedFrom<T>>() {}

#[diagnostic::on_unimplemented(
    message = "key part `each({T} as {Self})` cannot be computed",
    label = "`&{T}` does not give `{Self}`s",
    note = "add `impl IntoIterator for &{T}`, with `type Item = {Self}`"
)]
pub trait ItemOf<T> {}
#[diagnostic::do_not_recommend]
impl<T, V> ItemOf<T> for V where for<'a> &'a T: IntoIterator<Item = V> {}

pub const fn iterates<T, V: ItemOf<T>>() {}

#[diagnostic::on_unimplemented(
    message = "`{Self}` derives both `Component` and `Key`",
    label = "a component is a key value already",
    note = "remove `Key` from the derives"
)]
pub trait KeyAlone<const IS_COMPONENT: bool> {}
#[diagnostic::do_not_recommend]
impl<T: ?Sized> KeyAlone<false> for T {}

#[diagnostic::on_unimplemented(
    message = "`{Self}` derives both `Component` and `Resource`",
    label = "a type is one or the other",
    note = "remove one derive, and wrap the type in a new struct for the other use"
)]
pub trait ResourceAlone<const IS_COMPONENT: bool> {}
#[diagnostic::do_not_recommend]
impl<T> ResourceAlone<false> for T {}

#[diagnostic::on_unimplemented(
    message = "the bundle `{Self}` cannot implement `Drop`",
    label = "is taken apart when it is inserted, so its `drop` would never run",
    note = "implement `Drop` for one of its components instead"
)]
pub trait BundleWithoutDrop {}

pub const fn is_bundle<B: crate::Bundle>() {}

pub const fn is_target<F: crate::relation::TargetField>() {}

pub const fn is_component<T: crate::Component>() {}

pub const fn is_row<Q: crate::Row>() {}

pub const fn is_param<P: crate::Param>() {}

#[diagnostic::on_unimplemented(
    message = "a system cannot return `{Self}`",
    note = "return `()`, or `Result<(), E>` where `E` implements `Display`; a condition returns `bool`"
)]
pub trait SystemOutput {
    const ROLE: Role;
}

#[diagnostic::do_not_recommend]
impl<R: Outcome> SystemOutput for R {
    const ROLE: Role = Role::System;
}

#[diagnostic::do_not_recommend]
impl SystemOutput for bool {
    const ROLE: Role = Role::Condition;
}

/// Of a `#[system]` that returns `R`.
pub const fn role<R: SystemOutput>() -> Role {
    R::ROLE
}

/// What `with` takes: a component. A change filter there is told of its own option.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    note = "add `#[derive(Component)]` to it; a resource is reached with `Res` or `ResMut`"
)]
pub trait WithOption {
    const LABEL: &'static Label;
    const INSTEAD: Option<&'static str> = None;
}

#[diagnostic::do_not_recommend]
impl<T: AnyComponent> WithOption for T {
    const LABEL: &'static Label = Access::label::<T>();
}

macro_rules! change_options {
    ($($option:ident $filter:ident [$($bounds:tt)*]),*) => {$(
        pub const fn $option<T: AnyComponent $($bounds)*>() -> Access {
            crate::$filter::<T>::ACCESS
        }

        #[diagnostic::do_not_recommend]
        impl<T: AnyComponent> WithOption for crate::$filter<T> {
            const LABEL: &'static Label = T::LABEL;
            const INSTEAD: Option<&'static str> = Some(stringify!($option));
        }
    )*};
}
change_options!(added Added [], changed Changed [+ Clone + PartialEq], touched Touched []);

/// A system's `with`.
#[track_caller]
pub const fn with<T: WithOption>() -> Access {
    let Some(option) = T::INSTEAD else { return Access::With(T::LABEL) };
    let parts =
        ["`with` takes components, not change filters\nwrite `", option, " = ", T::LABEL.name, "`"];
    panic!("{}", Message::of(&parts).as_str())
}

/// A system's `not`.
pub const fn not<T: AnyComponent>() -> Access {
    crate::Without::<T>::ACCESS
}

/// A system's `order`.
pub const fn order<I: crate::index::RowOrder>() -> Access {
    InOrder::<I>::ACCESS
}

/// A system's `due`.
#[track_caller]
pub const fn due<I: crate::Index>() -> Access {
    match I::DECLARED.refusal_of_due() {
        Some(refusal) => panic!("{}", refusal),
        None => Due::<I>::ACCESS,
    }
}

impl Access {
    /// A field of a derived parameter. Soundness rests on it, so it is a method, which no
    /// `crate = path` can replace.
    #[track_caller]
    pub const fn field(name: &'static str, access: &'static Self) -> Self {
        assert!(
            !access.has(Effect::PerRow),
            "a `#[derive(Param)]` struct cannot hold a row's parameter\ngive it to the function itself, or use a `Query`"
        );
        Self::Named(name, access)
    }
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be required: that takes a component with a default value",
    label = "needs `Component` and `Default`",
    note = "add `#[derive(Component, Default)]` to it, or give its value, as in `requires = (Health = Health(3))`"
)]
pub trait Requirable: crate::Component + Default {}
#[diagnostic::do_not_recommend]
impl<T: crate::Component + Default> Requirable for T {}

pub fn required<T: Requirable>() -> crate::component::Required {
    crate::component::Required::of(T::default)
}

pub fn required_as<T: crate::Component>(value: fn() -> T) -> crate::component::Required {
    crate::component::Required::of(value)
}

pub const fn allow<T: Skipped>() -> Access {
    Access::NONE
}

pub const fn allowed<T: Skipped>() -> &'static Descriptor {
    Descriptor::of::<T>()
}
