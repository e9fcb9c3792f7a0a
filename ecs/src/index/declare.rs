//! What an index is, as the constants that `#[index]` writes.

use super::spec::Layout;
use crate::component::{Descriptor, Reader};
use crate::rules::{Access, Declaration, Mode, Purpose};

/// A type that is declared with [`#[index]`](macro@crate::index).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an index",
    note = "declare one with `#[index(key = ..)] struct Name;`, or put `#[index]` on the component"
)]
pub trait Index: 'static {
    /// A `DeclaredKey`.
    #[doc(hidden)]
    type Key;
    #[doc(hidden)]
    const DECLARED: Declared;
    /// Its `with` and `not`.
    #[doc(hidden)]
    const FILTER: Access = Access::NONE;
}

/// One part of a declared key. A `None` stands for a mistake that the rules have reported.
#[allow(missing_docs)]
#[derive(Clone, Copy)]
pub struct Part {
    pub components: &'static [Option<&'static Descriptor>],
    pub reader: Option<Reader>,
    pub descending: bool,
}

/// The options of `#[index]`.
#[allow(missing_docs)]
#[derive(Clone, Copy)]
pub struct Declared {
    pub name: &'static str,
    /// With `sum`, the last is the amount.
    pub key: &'static [Part],
    pub with: &'static [Option<&'static Descriptor>],
    pub not: &'static [Option<&'static Descriptor>],
    pub allow: &'static [&'static Descriptor],
    pub relation: bool,
    pub sorted: bool,
    pub unique: bool,
    pub spatial: bool,
    pub sum: bool,
}

impl Declared {
    /// With no options.
    pub const PLAIN: Self = Self {
        name: "",
        key: &[],
        with: &[],
        not: &[],
        allow: &[],
        relation: false,
        sorted: false,
        unique: false,
        spatial: false,
        sum: false,
    };

    pub(crate) const fn layout(&self) -> Layout {
        let mut layout = Layout::new(self.sorted, self.unique);
        let mut parts = self.key;
        while let [part, rest @ ..] = parts {
            if let (Some(reader), true) = (&part.reader, self.sum && rest.is_empty()) {
                layout = layout.summing(reader.facts);
            } else if let Some(reader) = &part.reader {
                layout = layout.with_part(reader.facts, part.descending, reader.each);
                if self.spatial && rest.is_empty() {
                    layout = layout.spatial(reader.facts);
                }
            }
            parts = rest;
        }
        layout
    }

    /// Why `due` cannot follow this index.
    pub(crate) const fn refusal_of_due(&self) -> Option<&'static str> {
        let layout = self.layout();
        Some(match self.key.first() {
            // The declaration has an error of its own.
            Some(Part { reader: None, .. }) => return None,
            Some(Part { reader: Some(reader), descending: false, .. })
                if reader.facts.starts_with_tick =>
            {
                if self.sorted && !self.spatial && layout.each.is_none() {
                    return None;
                }
                "`due` needs a `sorted` index with one key for each member\n\
                 add `sorted` to its `#[index(..)]`, and take out `spatial` or `each(..)`"
            }
            _ => {
                "`due` needs an index whose key starts with a `Tick`\nput a component such as \
                 `struct Alarm(Tick)` first in its `key`, without `desc(..)`"
            }
        })
    }

    /// The key parts' nodes in an access tree.
    pub(crate) const fn access(
        &self,
        mode: Mode,
        purpose: Purpose,
    ) -> [Access; Declaration::MAX_PARTS] {
        let mut nodes = [Access::NONE; Declaration::MAX_PARTS];
        let (mut parts, mut at) = (self.key, 0);
        while let [Part { components, .. }, later @ ..] = parts {
            let mut components = *components;
            while let [component, rest @ ..] = components {
                if let (Some(component), true) = (component, at < nodes.len()) {
                    nodes[at] = Access::Value(&component.label, mode, purpose);
                }
                (components, at) = (rest, at + 1);
            }
            parts = later;
        }
        nodes
    }
}
