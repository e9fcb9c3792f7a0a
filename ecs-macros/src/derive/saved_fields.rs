//! The list of a saved type's fields, for edits through reflection.

use super::repr::is_packed;
use crate::names::Names;
use crate::syntax::{mentions, spelled};
use proc_macro2::TokenStream;
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{Attribute, Data, DeriveInput, Fields, Meta, Token, parse_quote};

/// The impl of `ListFields`. It follows the import of `names`.
pub(super) fn list_fields(input: &DeriveInput, names: &Names) -> TokenStream {
    let (ecs, private, ident) = (&names.ecs, &names.private, &input.ident);
    // Such a conversion decides on every field, whatever their own attributes say.
    let is_converted = has_serde_option(&input.attrs, &["from", "try_from"]);
    let entry = |name: String, attributes: &[Attribute], ty: TokenStream, value: TokenStream| {
        let is_skipped = !is_converted
            && has_serde_option(attributes, &["skip", "skip_serializing", "skip_deserializing"]);
        let as_serialize = match has_serde_option(attributes, &["with", "serialize_with"]) {
            true => quote!(::core::option::Option::None),
            false => quote!(#private::Type::<#ty>::AS_SERIALIZE),
        };
        quote!(#private::FieldMut::new(#name, #is_skipped, #value, #as_serialize, #private::Type::<#ty>::AS_DEBUG))
    };
    let arm = |path: TokenStream, prefix: String, fields: &Fields| {
        let (members, bindings) = (fields.members(), names.bindings(fields.len()));
        let entries = fields.iter().zip(fields.members()).zip(&bindings).map(
            |((syn::Field { attrs, ty, .. }, member), binding)| {
                entry(
                    format!("{prefix}.{}", spelled(&member)),
                    attrs,
                    quote!(#ty),
                    quote!(#binding),
                )
            },
        );
        quote!(#path { #(#members: ref mut #bindings,)* .. } => ::std::vec![#(#entries),*],)
    };
    let arms = match &input.data {
        Data::Struct(data) if !is_packed(input) => arm(quote!(Self), spelled(ident), &data.fields),
        Data::Enum(data) => {
            let variant = |syn::Variant { ident, fields, .. }: &_| {
                arm(quote!(Self::#ident), spelled(ident), fields)
            };
            data.variants.iter().map(variant).collect()
        }
        _ => {
            let whole = entry(spelled(ident), &[], quote!(Self), quote!(self));
            quote!(_ => ::std::vec![#whole],)
        }
    };
    let holds_hash_set = holds_hash_set(input).then(|| {
        quote!(
            const HOLDS_HASH_SET: ::core::primitive::bool = true;
        )
    });
    let mut generics = input.generics.clone();
    if !generics.params.is_empty() {
        generics.make_where_clause().predicates.push(parse_quote!(Self: 'static));
    }
    let (parameters, arguments, predicates) = generics.split_for_impl();
    quote!(#ecs::__if_serde! {{
        impl #parameters #private::ListFields for #ident #arguments #predicates {
            #holds_hash_set
            fn fields(&mut self) -> ::std::vec::Vec<#private::FieldMut<'_>> { match *self { #arms } }
        }
    } else {}})
}

fn holds_hash_set(input: &DeriveInput) -> bool {
    let is_written = |attributes: &[Attribute]| {
        !has_serde_option(
            attributes,
            &["skip", "skip_serializing", "with", "serialize_with", "into"],
        )
    };
    let holds = |fields: &Fields| {
        let mut written = fields.iter().filter(|field| is_written(&field.attrs));
        written.any(|field| mentions(&field.ty, &|word| word == "HashSet"))
    };
    is_written(&input.attrs)
        && match &input.data {
            Data::Struct(data) => holds(&data.fields),
            Data::Enum(data) => {
                data.variants.iter().any(|one| is_written(&one.attrs) && holds(&one.fields))
            }
            Data::Union(_) => false,
        }
}

/// Whether a `#[serde(..)]` has one of these. Its mistakes are for serde to report.
fn has_serde_option(attributes: &[Attribute], wanted: &[&str]) -> bool {
    let lists = attributes.iter().filter(|attribute| attribute.path().is_ident("serde"));
    let options = lists.filter_map(|list| {
        list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated).ok()
    });
    options.flatten().any(|option| wanted.iter().any(|name| option.path().is_ident(name)))
}
