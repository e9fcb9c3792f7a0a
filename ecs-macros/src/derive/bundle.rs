//! `#[derive(Bundle)]` lists each field at its offset.

use super::fields::Struct;
use super::repr::is_packed;
use crate::errors::Errors;
use crate::names::Names;
use crate::syntax::has_type_or_const_params;
use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, WherePredicate, parse_quote};

pub fn bundle(input: &DeriveInput, errors: &mut Errors) -> TokenStream {
    let bundle = Struct::read(input, "bundle", "Bundle", errors);
    let Struct { fields, names, types, .. } = &bundle;
    let Names { ecs, private, .. } = names;
    let ident = &input.ident;
    if is_packed(input) {
        errors.add(
            ident,
            "a bundle cannot be packed, as its components must be aligned: remove `packed`",
        );
    }

    let mut generics = input.generics.clone();
    let predicates = &mut generics.make_where_clause().predicates;
    if has_type_or_const_params(&input.generics) {
        let written = fields.iter().map(|field| &field.ty);
        predicates.extend(written.map(|ty| -> WherePredicate { parse_quote!(#ty: #ecs::Bundle) }));
    }
    predicates.push(parse_quote!(Self: 'static));
    let (parameters, arguments, predicates) = generics.split_for_impl();
    let no_drop = quote!(#private::Type::<#ident #arguments>::refuse_drop::<#ident #arguments>(););
    // After a mistake the build fails, and an empty impl keeps the type's uses from failing too.
    let (proof, types) = match errors.is_empty() {
        true => (bundle.proof(quote!(is_bundle), no_drop), &types[..]),
        false => (names.import(), &[][..]),
    };
    let members = fields.members();
    quote! {
        #proof
        #[automatically_derived]
        unsafe impl #parameters #ecs::Bundle for #ident #arguments #predicates {
            const FIELDS: &'static [(::core::primitive::usize, &'static #private::BundleTree)] = &[
                #((::core::mem::offset_of!(Self, #members), <#types as #ecs::Bundle>::TREE)),*
            ];
        }
    }
}
