//! `#[derive(Row)]` forwards to the tuple of its fields' types.

use super::fields::Struct;
use crate::errors::Errors;
use crate::names::Names;
use crate::syntax::{mentions, nested, spelled};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::{DeriveInput, Fields, GenericArgument, Ident, PathArguments, Type};

pub fn row(input: &DeriveInput, errors: &mut Errors) -> TokenStream {
    let row = Struct::read(input, "row", "Row", errors);
    if !row.is_struct() {
        return TokenStream::new();
    }
    let Struct { fields, names, types, .. } = &row;
    let is_static = |ty: &&Type| matches!(ty, Type::Reference(reference) if reference.lifetime.as_ref().is_some_and(|own| own.ident == "static"));
    if let Some(ty) = fields.iter().map(|field| &field.ty).find(is_static) {
        errors.add(ty, "a row borrows its query: give the struct a lifetime `'a`, and use that in place of `'static`");
        return TokenStream::new();
    }
    let (ecs, proof) = (&names.ecs, row.proof(quote!(is_row), quote!()));
    let (ident, tuple) = (&input.ident, nested(types.iter()));
    let (parameters, arguments, predicates) = input.generics.split_for_impl();

    if input.generics.params.is_empty() || fields.iter().all(|field| looks_read_only(&field.ty)) {
        let own = implement(&row, (ident, ident), &tuple);
        let (reads_only, check) = (names.own("reads_only"), names.own("check"));
        // The spelling only chooses the form. This proves it.
        return quote! {
            #proof
            #own
            unsafe impl #parameters #ecs::ReadOnlyRow for #ident #arguments #predicates {}
            fn #reads_only #parameters () #predicates {
                fn #check<#check: #ecs::ReadOnlyRow>() {}
                #check::<#tuple>();
            }
        };
    }

    let twin = format_ident!("{}", names.shown(&format!("{}ReadOnly", spelled(ident))));
    let visibility = &input.vis;
    let generics = &input.generics;
    let twin_fields = fields.iter().zip(types).map(|(field, ty)| {
        let name = field.ident.clone().map(|mut name| {
            name.set_span(name.span().located_at(Span::call_site()));
            quote!(#name:)
        });
        let visibility = &field.vis;
        quote!(#visibility #name <#ty as #ecs::Row>::ReadOnly)
    });
    let body = match fields {
        Fields::Named(_) => quote!(#predicates { #(#twin_fields),* }),
        _ => quote!((#(#twin_fields),*) #predicates;),
    };
    let own = implement(&row, (ident, &twin), &tuple);
    let read_only = implement(&row, (&twin, &twin), &quote!(<#tuple as #ecs::Row>::ReadOnly));
    quote! {
        #proof
        #[doc(hidden)]
        #visibility struct #twin #generics #body
        #own
        #read_only
        unsafe impl #parameters #ecs::ReadOnlyRow for #twin #arguments #predicates {}
    }
}

/// Whether a field is spelled as one that cannot write. If all are, the struct needs no twin.
fn looks_read_only(ty: &Type) -> bool {
    match ty {
        Type::Reference(reference) => reference.mutability.is_none(),
        Type::Group(group) => looks_read_only(&group.elem),
        Type::Tuple(tuple) => tuple.elems.iter().all(looks_read_only),
        Type::Path(path) => match optional(ty) {
            Some(inner) => looks_read_only(inner),
            None => path
                .path
                .segments
                .last()
                .is_some_and(|last| last.ident == "Entity" || last.ident == "Has"),
        },
        _ => false,
    }
}

/// The `T` of a type that is spelled `Option<T>`.
fn optional(ty: &Type) -> Option<&Type> {
    let Type::Path(path) = ty else { return None };
    let last = path.path.segments.last().filter(|last| last.ident == "Option")?;
    let PathArguments::AngleBracketed(arguments) = &last.arguments else { return None };
    let Some(GenericArgument::Type(inner)) = arguments.args.first() else { return None };
    Some(inner)
}

/// Makes a field of the item that its type yields. They differ only at a `Has`, which yields a
/// `bool`.
fn field_value(ty: &Type, item: TokenStream, names: &Names) -> TokenStream {
    match (ty, optional(ty)) {
        (Type::Group(group), _) => field_value(&group.elem, item, names),
        (Type::Tuple(tuple), _) if mentions(ty, &|word| word == "Has") => {
            let values = tuple.elems.iter().zip((0..).map(syn::Index::from));
            let values = values.map(|(ty, at)| field_value(ty, quote!(#item.#at), names));
            quote!((#(#values,)*))
        }
        (_, Some(inner)) if mentions(inner, &|word| word == "Has") => {
            let some = names.own("some");
            let value = field_value(inner, quote!(#some), names);
            quote!(#item.map(|#some| #value))
        }
        _ => quote!(::core::convert::From::from(#item)),
    }
}

/// The cursor has a struct of its own, so that a public row can hold private components.
fn implement(
    row: &Struct<'_>,
    (ident, read_only): (&Ident, &Ident),
    tuple: &TokenStream,
) -> TokenStream {
    let Struct { input, fields, names, .. } = row;
    let Names { ecs, private, .. } = names;
    let DeriveInput { vis, generics, .. } = input;
    let (parameters, arguments, predicates) = generics.split_for_impl();
    let [cursor, builder, columns, at, number, item] =
        ["Cursor", "builder", "columns", "cursor", "row", "item"].map(|name| names.own(name));
    let lifetime = names.lifetime("row");
    let borrowed = row.borrowing(ident, &lifetime);
    let members: Vec<_> = fields.members().collect();
    let bindings = names.bindings(fields.len());
    let pattern = nested(bindings.iter());
    let values = fields
        .iter()
        .zip(&bindings)
        .map(|(field, item)| field_value(&field.ty, quote!(#item), names));
    quote! {
        const _: () = {
            #[doc(hidden)]
            #vis struct #cursor #generics (<#tuple as #ecs::Row>::Cursor) #predicates;

            impl #parameters ::core::marker::Copy for #cursor #arguments #predicates {}

            #[automatically_derived]
            impl #parameters ::core::clone::Clone for #cursor #arguments #predicates {
                fn clone(&self) -> Self {
                    *self
                }
            }

            #[automatically_derived]
            unsafe impl #parameters #ecs::Row for #ident #arguments #predicates {
                type Item<#lifetime> = #borrowed;
                type ReadOnly = #read_only #arguments;
                type Cursor = #cursor #arguments;
                const ACCESS: #private::Access = <#tuple as #ecs::Row>::ACCESS;
                const TERMS: ::core::primitive::usize = <#tuple as #ecs::Row>::TERMS;

                fn plan(#builder: &mut #ecs::PlanBuilder<'_>) {
                    <#tuple as #ecs::Row>::plan(#builder);
                }

                #[inline(always)]
                unsafe fn is_in(#columns: &mut #private::Columns<'_>) -> ::core::primitive::bool {
                    unsafe { <#tuple as #ecs::Row>::is_in(#columns) }
                }

                #[inline(always)]
                unsafe fn enter(#columns: &mut #private::Columns<'_>) -> Self::Cursor {
                    #cursor(unsafe { <#tuple as #ecs::Row>::enter(#columns) })
                }

                #[inline(always)]
                fn prefetch(#at: Self::Cursor, #number: ::core::primitive::usize) {
                    <#tuple as #ecs::Row>::prefetch(#at.0, #number);
                }

                #[inline(always)]
                unsafe fn item<#lifetime>(#at: Self::Cursor, #number: ::core::primitive::usize) -> Self::Item<#lifetime> {
                    let #pattern = unsafe { <#tuple as #ecs::Row>::item::<#lifetime>(#at.0, #number) };
                    let #item = #ident { #(#members: #values),* };
                    // A field that is read only through the twin is not dead code.
                    #(let _ = &#item.#members;)*
                    #item
                }
            }
        };
    }
}
