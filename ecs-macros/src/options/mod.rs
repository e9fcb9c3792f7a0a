//! Reading attributes' options: a [`Grammar`] checks them, and darling fills in the struct.

mod grammar;
mod parts;

pub use grammar::{Grammar, Takes};
pub use parts::{Part, Parts, Types};

use crate::errors::Errors;
use darling::FromMeta;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{DeriveInput, Expr, Path};

/// `crate = path`.
#[derive(Clone)]
pub struct Crate(Path);

impl Crate {
    /// Of a derive that has no other option.
    pub fn of(attribute: &'static str, input: &DeriveInput, errors: &mut Errors) -> Self {
        #[derive(Default, FromMeta)]
        #[darling(default)]
        struct Options {
            #[darling(rename = "crate")]
            ecs: Crate,
        }
        let grammar = Grammar { attribute, place: "", options: &[("crate", Takes::Path)] };
        grammar.read_type::<Options>(input, errors).ecs
    }

    /// The module that expansions use.
    pub fn private(&self) -> TokenStream {
        quote!(#self::__private)
    }
}

impl Default for Crate {
    fn default() -> Self {
        Self(syn::parse_quote!(::ecs))
    }
}

impl FromMeta for Crate {
    fn from_expr(expr: &Expr) -> darling::Result<Self> {
        Path::from_expr(expr).map(Self)
    }
}

impl ToTokens for Crate {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.0.to_tokens(tokens);
    }
}
