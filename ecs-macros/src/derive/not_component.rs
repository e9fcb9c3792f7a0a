//! One error for `Key` or `Resource` beside `Component`. A derive cannot see the others.

use crate::names::Names;
use crate::syntax::{has_type_or_const_params, with_lifetime};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, Generics, parse_quote};

/// The type's generics, with the bound `demand`, which is false if the `question` finds `Component` derived. Impls
/// under them then give that bound's error, and do not conflict with that derive's.
///
/// No constant can ask this of a generic type, which is left to the compiler's own errors.
pub fn unless_component(
    input: &DeriveInput,
    names: &Names,
    demand: TokenStream,
    question: TokenStream,
) -> Generics {
    let mut generics = input.generics.clone();
    if !has_type_or_const_params(&generics) {
        let (ident, (_, arguments, _)) = (&input.ident, generics.split_for_impl());
        let concrete = with_lifetime(&parse_quote!(#ident #arguments), &generics, "'static");
        let private = &names.private;
        let is_component = quote!({ #private::Type::<#concrete>::#question });
        let bound = parse_quote!(#concrete: #private::#demand<#is_component>);
        generics.make_where_clause().predicates.push(bound);
    }
    generics
}
