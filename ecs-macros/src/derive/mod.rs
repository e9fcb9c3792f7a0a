//! The derives. Each reads its input, notes the mistakes, and expands what it could understand.

mod bundle;
mod key;
mod param;
mod row;
mod stored;

pub use bundle::bundle;
pub use key::key;
pub use param::param;
pub use row::row;
pub use stored::{component, resource};

use crate::errors::Errors;
use crate::syntax::{mentions, with_lifetime};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Fields, Ident, Type};

pub fn expand(
    input: proc_macro::TokenStream,
    derive: fn(&DeriveInput, &mut Errors) -> TokenStream,
) -> proc_macro::TokenStream {
    let mut errors = Errors::default();
    let items = errors.keep(syn::parse(input)).map(|input| derive(&input, &mut errors));
    quote!(#errors const _: () = { #items };).into()
}

fn struct_fields<'a>(
    input: &'a DeriveInput,
    derive: &str,
    errors: &mut Errors,
) -> Option<&'a Fields> {
    let Data::Struct(data) = &input.data else {
        errors.add(
            &input.ident,
            format!("`#[derive({derive})]` takes a struct, as every field must be there at once"),
        );
        return None;
    };
    Some(&data.fields)
}

/// A constant that calls `check` on each field's type, and those types, to be used in their place.
/// A wrong field then gives one error, at that field, and not one for every use.
fn checked_types(
    input: &DeriveInput,
    fields: &Fields,
    private: &TokenStream,
    check: TokenStream,
) -> (TokenStream, Vec<Type>) {
    let generics = &input.generics;
    let is_open = |word: &Ident| {
        word == "Self"
            || generics.type_params().any(|own| own.ident == *word)
            || generics.const_params().any(|own| own.ident == *word)
    };
    let types = fields.iter().map(|field| &field.ty);
    let checks = types.clone().filter(|ty| !mentions(ty, &is_open)).map(|ty| {
        let ty = with_lifetime(ty, generics, "'_");
        quote!(#private::#check::<#ty>())
    });
    let constant = quote!(const __FIELDS: ::core::primitive::bool = { #(#checks;)* true };);
    (constant, types.map(|ty| syn::parse_quote!(#private::Checked<__FIELDS, #ty>)).collect())
}

/// The words in the type's `#[repr(..)]`.
fn repr(input: &DeriveInput) -> impl Iterator<Item = Ident> {
    let lists = input.attrs.iter().filter(|attribute| attribute.path().is_ident("repr"));
    let tokens = lists
        .filter_map(|attribute| attribute.meta.require_list().ok())
        .flat_map(|list| list.tokens.clone());
    tokens.filter_map(|token| syn::parse2(token.into()).ok())
}

fn is_packed(input: &DeriveInput) -> bool {
    repr(input).any(|word| word == "packed")
}

/// A type with the input's generics and this name, whose lifetimes are all `lifetime`.
fn borrowing(name: &Ident, input: &DeriveInput, lifetime: &str) -> Type {
    let (_, arguments, _) = input.generics.split_for_impl();
    with_lifetime(&syn::parse_quote!(#name #arguments), &input.generics, lifetime)
}
