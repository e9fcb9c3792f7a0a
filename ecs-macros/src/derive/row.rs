//! `#[derive(Row)]` forwards to the tuple of its fields' types.

use super::{borrowing, checked_types, struct_fields};
use crate::errors::Errors;
use crate::options::Crate;
use crate::syntax::{mentions, nested};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::{DeriveInput, Fields, GenericArgument, Ident, PathArguments, Type};

pub fn row(input: &DeriveInput, errors: &mut Errors) -> TokenStream {
    let ecs = Crate::of("row", input, errors);
    let Some(fields) = struct_fields(input, "Row", errors) else { return TokenStream::new() };
    let is_static = |ty: &&Type| matches!(ty, Type::Reference(reference) if reference.lifetime.as_ref().is_some_and(|own| own.ident == "static"));
    if let Some(ty) = fields.iter().map(|field| &field.ty).find(is_static) {
        errors.add(ty, "a row borrows its query: give the struct a lifetime `'a`, and use that in place of `'static`");
        return TokenStream::new();
    }
    let (checks, types) = checked_types(input, fields, &ecs.private(), quote!(is_row));
    let (ident, tuple) = (&input.ident, nested(types.iter()));
    let (parameters, arguments, predicates) = input.generics.split_for_impl();

    if input.generics.params.is_empty() || fields.iter().all(|field| looks_read_only(&field.ty)) {
        let own = implement(input, fields, &ecs, (ident, ident), &tuple);
        // The spelling only chooses the form. This proves it.
        return quote! {
            #checks
            #own
            unsafe impl #parameters #ecs::ReadOnlyRow for #ident #arguments #predicates {}
            fn __reads_only #parameters () #predicates {
                fn check<Q: #ecs::ReadOnlyRow>() {}
                check::<#tuple>();
            }
        };
    }

    let twin = format_ident!("{ident}ReadOnly", span = Span::call_site());
    let visibility = &input.vis;
    let generics = &input.generics;
    let twin_fields = fields.iter().zip(&types).map(|(field, ty)| {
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
    let own = implement(input, fields, &ecs, (ident, &twin), &tuple);
    let read_only =
        implement(input, fields, &ecs, (&twin, &twin), &quote!(<#tuple as #ecs::Row>::ReadOnly));
    quote! {
        #checks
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
fn field_value(ty: &Type, item: TokenStream) -> TokenStream {
    match (ty, optional(ty)) {
        (Type::Group(group), _) => field_value(&group.elem, item),
        (Type::Tuple(tuple), _) if mentions(ty, &|word| word == "Has") => {
            let values = tuple.elems.iter().zip((0..).map(syn::Index::from));
            let values = values.map(|(ty, at)| field_value(ty, quote!(#item.#at)));
            quote!((#(#values,)*))
        }
        (_, Some(inner)) if mentions(inner, &|word| word == "Has") => {
            let value = field_value(inner, quote!(__some));
            quote!(#item.map(|__some| #value))
        }
        _ => quote!(::core::convert::From::from(#item)),
    }
}

/// The cursor has a struct of its own, so that a public row can hold private components.
fn implement(
    input: &DeriveInput,
    fields: &Fields,
    ecs: &Crate,
    (ident, read_only): (&Ident, &Ident),
    tuple: &TokenStream,
) -> TokenStream {
    let generics = &input.generics;
    let private = ecs.private();
    let visibility = &input.vis;
    let (parameters, arguments, predicates) = generics.split_for_impl();
    let (item, members): (_, Vec<_>) =
        (borrowing(ident, input, "'__row"), fields.members().collect());
    let bindings: Vec<_> =
        (0..fields.len()).map(|number| format_ident!("__field{number}")).collect();
    let pattern = nested(bindings.iter());
    let values =
        fields.iter().zip(&bindings).map(|(field, item)| field_value(&field.ty, quote!(#item)));
    quote! {
        const _: () = {
            #[doc(hidden)]
            #visibility struct __Cursor #generics (<#tuple as #ecs::Row>::Cursor) #predicates;

            impl #parameters ::core::marker::Copy for __Cursor #arguments #predicates {}

            #[automatically_derived]
            impl #parameters ::core::clone::Clone for __Cursor #arguments #predicates {
                fn clone(&self) -> Self {
                    *self
                }
            }

            #[automatically_derived]
            unsafe impl #parameters #ecs::Row for #ident #arguments #predicates {
                type Item<'__row> = #item;
                type ReadOnly = #read_only #arguments;
                type Cursor = __Cursor #arguments;
                const ACCESS: #private::Access = <#tuple as #ecs::Row>::ACCESS;
                const TERMS: ::core::primitive::usize = <#tuple as #ecs::Row>::TERMS;

                fn plan(__builder: &mut #ecs::PlanBuilder<'_>) {
                    <#tuple as #ecs::Row>::plan(__builder);
                }

                #[inline(always)]
                unsafe fn is_in(__columns: &mut #private::Columns<'_>) -> ::core::primitive::bool {
                    unsafe { <#tuple as #ecs::Row>::is_in(__columns) }
                }

                #[inline(always)]
                unsafe fn enter(__columns: &mut #private::Columns<'_>) -> Self::Cursor {
                    __Cursor(unsafe { <#tuple as #ecs::Row>::enter(__columns) })
                }

                #[inline(always)]
                unsafe fn item<'__row>(__cursor: Self::Cursor, __row: ::core::primitive::usize) -> Self::Item<'__row> {
                    let #pattern = unsafe { <#tuple as #ecs::Row>::item::<'__row>(__cursor.0, __row) };
                    let __item = #ident { #(#members: #values),* };
                    // A field that is read only through the twin is not dead code.
                    #(let _ = &__item.#members;)*
                    __item
                }
            }
        };
    }
}
