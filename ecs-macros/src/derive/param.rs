//! `#[derive(Param)]` declares and fetches each field in turn.

use super::fields::Struct;
use crate::errors::Errors;
use crate::names::Names;
use crate::syntax::{call_at, has_type_or_const_params, mentions, spelled, with_lifetime};
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{DeriveInput, GenericParam, Ident, Lifetime, WherePredicate, parse_quote};

pub fn param(input: &DeriveInput, errors: &mut Errors) -> TokenStream {
    let param = Struct::read(input, "param", "Param", errors);
    if !param.is_struct() {
        return TokenStream::new();
    }
    let Struct { fields, names, types, .. } = &param;
    let Names { ecs, private, .. } = names;
    let (ident, members) = (&input.ident, fields.members());
    let (world, needs, source) = (names.lifetime("world"), names.own("needs"), names.own("source"));
    let proof = param.proof(quote!(is_param), quote!());
    let borrowed = types.iter().map(|ty| with_lifetime(ty, &input.generics, &world.to_string()));
    let access = types.iter().zip(*fields).zip(fields.members()).map(|((ty, field), member)| {
        let name = format!("field `{}`", spelled(&member));
        call_at(
            &field.ty,
            quote!(#private::Access::field),
            quote!(#name, &<#ty as #ecs::Param>::ACCESS),
        )
    });
    // An associated constant is checked only where it is used.
    let evaluate = (!has_type_or_const_params(&input.generics)).then(|| {
        let concrete = param.borrowing(ident, &Lifetime::new("'static", Span::call_site()));
        quote!(const _: #private::Access = <#concrete as #ecs::Param>::ACCESS;)
    });

    let mut generics = input.generics.clone();
    let mut item_arguments = Vec::new();
    for parameter in &input.generics.params {
        item_arguments.push(match parameter {
            GenericParam::Lifetime(_) => quote!(#world),
            GenericParam::Type(syn::TypeParam { ident, .. }) if is_a_param(&param, ident) => {
                generics.make_where_clause().predicates.push(parse_quote!(#ident: #ecs::Param));
                quote!(<#ident as #ecs::Param>::Item<#world>)
            }
            GenericParam::Type(syn::TypeParam { ident, .. })
            | GenericParam::Const(syn::ConstParam { ident, .. }) => quote!(#ident),
        });
    }
    let (parameters, arguments, predicates) = generics.split_for_impl();
    quote! {
        #proof
        #evaluate
        #[automatically_derived]
        unsafe impl #parameters #ecs::Param for #ident #arguments #predicates {
            type Item<#world> = #ident<#(#item_arguments),*>;
            type Row = ();
            const ACCESS: #private::Access = #private::Access::All(&[#(#access),*]);

            fn declare(#needs: &mut #private::Needs<'_>) {
                #(<#types as #ecs::Param>::declare(#needs);)*
            }

            #[inline(always)]
            unsafe fn fetch<#world>(#source: &mut #private::Source<#world>) -> Self::Item<#world> {
                #ident { #(#members: unsafe { <#borrowed as #ecs::Param>::fetch(#source) }),* }
            }
        }
    }
}

/// Whether a type parameter stands for a system parameter, and so borrows the world itself: it is
/// bounded by `Param`, or is a field's type.
fn is_a_param(Struct { input, fields, .. }: &Struct<'_>, parameter: &Ident) -> bool {
    let is_it = |ty: &syn::Type| spelled(ty) == spelled(parameter);
    let inline = input.generics.type_params().filter(|declared| declared.ident == *parameter);
    let predicates = input.generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let in_clause = predicates.filter_map(|predicate| match predicate {
        WherePredicate::Type(declared) if is_it(&declared.bounded_ty) => Some(&declared.bounds),
        _ => None,
    });
    let mut bounds = inline.map(|declared| &declared.bounds).chain(in_clause);
    bounds.any(|bounds| mentions(bounds, &|word| word == "Param"))
        || fields.iter().any(|field| is_it(&field.ty))
}
