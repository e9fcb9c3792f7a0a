//! Attributes' options: a [`Grammar`] reads them into [`Options`].

mod grammar;
mod parts;

pub use grammar::{Grammar, Takes};
pub use parts::Part;

use crate::errors::Errors;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{DeriveInput, ExprPath, Ident, LitStr, Type};

/// The options that were given, each once and with the kind of value that it takes.
#[derive(Default)]
pub struct Options(Vec<(Ident, Given)>);

enum Given {
    Nothing,
    Parts(Vec<Part>),
    Text(LitStr),
    Path(ExprPath),
}

impl Options {
    fn find(&self, name: &str) -> Option<&(Ident, Given)> {
        self.0.iter().find(|option| option.0 == name)
    }

    /// Where the option is, if it was given.
    pub fn flag(&self, name: &str) -> Option<Span> {
        self.find(name).map(|option| option.0.span())
    }

    pub fn parts(&self, name: &str) -> Option<&[Part]> {
        if let (_, Given::Parts(parts)) = self.find(name)? { Some(parts) } else { None }
    }

    pub fn types(&self, name: &str) -> Vec<&Type> {
        self.parts(name).into_iter().flatten().map(|part| &part.component).collect()
    }

    pub fn text(&self, name: &str) -> Option<&LitStr> {
        if let (_, Given::Text(text)) = self.find(name)? { Some(text) } else { None }
    }

    pub fn path(&self, name: &str) -> Option<&ExprPath> {
        if let (_, Given::Path(path)) = self.find(name)? { Some(path) } else { None }
    }

    pub fn ecs(&self) -> Crate {
        Crate(self.path("crate").map_or_else(|| quote!(::ecs), ToTokens::to_token_stream))
    }
}

/// Where keyed-ecs is: `crate = path`, or `::ecs`.
pub struct Crate(TokenStream);

impl Crate {
    /// Of a derive that has no other option.
    pub fn of(attribute: &'static str, input: &DeriveInput, errors: &mut Errors) -> Self {
        let grammar = Grammar { attribute, place: "", options: &[("crate", Takes::Path)] };
        grammar.read_type(input, errors).ecs()
    }

    /// The module that expansions use.
    pub fn private(&self) -> TokenStream {
        quote!(#self::__private)
    }

    /// Calls that module `__ecs` for the rest of a block, and brings in its fallbacks. The time of
    /// `cargo check` follows the number of tokens.
    pub fn import(&self) -> TokenStream {
        quote!(use #self::__private::{self as __ecs, Otherwise as _};)
    }
}

impl ToTokens for Crate {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.0.to_tokens(tokens);
    }
}
