use super::{is_packed, struct_fields};
use crate::errors::Errors;
use crate::options::Crate;
use crate::syntax::has_type_or_const_params;
use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, parse_quote};

pub fn bundle(input: &DeriveInput, errors: &mut Errors) -> TokenStream {
    let ecs = Crate::of("bundle", input, errors);
    let (ident, private) = (&input.ident, ecs.private());
    if is_packed(input) {
        errors.add(
            ident,
            "a bundle cannot be packed, as its components must be aligned: remove `packed`",
        );
    }
    let fields = struct_fields(input, "Bundle", errors).unwrap_or(&syn::Fields::Unit);
    let (types, members): (Vec<_>, _) =
        (fields.iter().map(|field| &field.ty).collect(), fields.members());

    let mut generics = input.generics.clone();
    let predicates = &mut generics.make_where_clause().predicates;
    if has_type_or_const_params(&input.generics) {
        predicates.extend(
            types.iter().map(|ty| -> syn::WherePredicate { parse_quote!(#ty: #ecs::Bundle) }),
        );
    }
    predicates.push(parse_quote!(Self: 'static));
    let (parameters, arguments, predicates) = generics.split_for_impl();
    quote! {
        #[automatically_derived]
        unsafe impl #parameters #ecs::Bundle for #ident #arguments #predicates {
            #[inline(always)]
            fn each(
                __base: ::core::primitive::usize,
                __visit: &mut impl ::core::ops::FnMut(&'static #private::Descriptor, ::core::primitive::usize),
            ) {
                #(<#types as #ecs::Bundle>::each(__base + ::core::mem::offset_of!(Self, #members), __visit);)*
            }
        }
    }
}
