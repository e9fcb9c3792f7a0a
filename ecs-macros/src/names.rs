//! The names in an expansion.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use std::hash::{DefaultHasher, Hash, Hasher};
use syn::{ExprPath, Lifetime};

/// How one expansion refers to keyed-ecs, and what it calls its own items and variables.
///
/// No span keeps an item from hiding a user's type, or a unit struct from capturing a variable. So
/// each name ends in a hash of the macro's input, which that input cannot mention.
pub struct Names {
    /// Where keyed-ecs is: `crate = path`, or `::ecs`.
    pub ecs: TokenStream,
    /// Its module `__private`, after [`import`](Self::import).
    pub private: Ident,
    input: String,
    hash: u32,
}

impl Names {
    pub fn new(ecs: Option<&ExprPath>, input: &impl ToTokens) -> Self {
        let input = input.to_token_stream().to_string();
        let mut hasher = DefaultHasher::new();
        input.hash(&mut hasher);
        let hash = hasher.finish() as u32;
        let ecs = ecs.map_or_else(|| quote!(::ecs), ToTokens::to_token_stream);
        Self { ecs, private: suffixed("ecs", hash), input, hash }
    }

    /// Brings in `private` and its fallbacks for the rest of a block. The time of `cargo check`
    /// follows the number of tokens and items, and a `use` with braces is one item more.
    pub fn import(&self) -> TokenStream {
        let Self { ecs, private, .. } = self;
        quote!(use #ecs::__private as #private; use #private::Otherwise as _;)
    }

    /// For an item or a variable.
    pub fn own(&self, name: &str) -> Ident {
        suffixed(name, self.hash)
    }

    /// A variable for each of `count` fields.
    pub fn bindings(&self, count: usize) -> Vec<Ident> {
        (0..count).map(|number| self.own(&format!("field{number}"))).collect()
    }

    /// A lifetime that the input does not have.
    pub fn lifetime(&self, name: &str) -> Lifetime {
        Lifetime::new(&self.shown(&format!("'__{name}")), Span::call_site())
    }

    /// A quick test, which also finds a word inside another.
    pub fn may_mention(&self, word: &str) -> bool {
        self.input.contains(word)
    }

    /// For a type or a lifetime that messages show: `name` itself, unless the input mentions it.
    pub fn shown(&self, name: &str) -> String {
        if self.may_mention(name) { format!("{name}{:x}", self.hash) } else { name.into() }
    }
}

fn suffixed(name: &str, hash: u32) -> Ident {
    format_ident!("__{name}_{hash:x}")
}
