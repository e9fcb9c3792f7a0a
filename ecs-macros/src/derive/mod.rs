//! The derives. Each reads its input, notes the mistakes, and expands what it could understand.

mod bundle;
mod encoding;
mod fields;
mod handles;
mod key;
mod not_component;
mod outline;
mod param;
mod repr;
mod row;
mod saved_fields;
mod stored;

pub use bundle::bundle;
pub use handles::map_entities;
pub use key::key;
pub use param::param;
pub use row::row;
pub use stored::{component, resource};

use crate::errors::Errors;
use proc_macro2::TokenStream;
use quote::quote;
use syn::DeriveInput;

pub fn expand(
    input: proc_macro::TokenStream,
    derive: fn(&DeriveInput, &mut Errors) -> TokenStream,
) -> proc_macro::TokenStream {
    let mut errors = Errors::default();
    let items = errors.keep(syn::parse(input)).map(|input| derive(&input, &mut errors));
    quote!(#errors const _: () = { #items };).into()
}
