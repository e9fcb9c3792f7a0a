//! The list of a stored type's fields, for reflection.

use super::key::keys_every_field;
use super::repr::is_packed;
use crate::names::Names;
use crate::syntax::spelled;
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Fields};

/// A call on the type's `Describe`. `None` where fields cannot be borrowed.
pub fn outline(input: &DeriveInput, names: &Names, derives_key: bool) -> Option<TokenStream> {
    let is_plain_struct = matches!(input.data, Data::Struct(_)) && input.generics.params.is_empty();
    if derives_key && is_plain_struct && keys_every_field(input) && !is_packed(input) {
        return Some(quote!(.outlined_by_key()));
    }
    let (private, values) = (&names.private, names.own("values"));
    let arm = |path: TokenStream, variant: TokenStream, fields: &Fields| {
        let (members, bindings) = (fields.members(), names.bindings(fields.len()));
        let labels = fields.members().map(|member| spelled(&member));
        let types = fields.iter().map(|field| &field.ty);
        quote! {
            #path { #(#members: ref #bindings,)* .. } => #private::outline(
                ::core::option::Option::#variant,
                &[#((#labels, #private::Type::<#types>::key_value(#bindings))),*],
            ),
        }
    };
    let arms = match &input.data {
        Data::Struct(data) if !is_packed(input) => arm(quote!(Self), quote!(None), &data.fields),
        Data::Enum(data) => {
            let arms = data.variants.iter().map(|variant| {
                let (ident, name) = (&variant.ident, spelled(&variant.ident));
                arm(quote!(Self::#ident), quote!(Some(#name)), &variant.fields)
            });
            arms.collect()
        }
        _ => return None,
    };
    Some(quote!(.outlined(|#values| match *#private::first::<Self>(#values) { #arms })))
}
