use super::{borrowing, checked_types, struct_fields};
use crate::errors::Errors;
use crate::options::Crate;
use crate::syntax::{call_at, has_type_or_const_params, spelled, with_lifetime};
use proc_macro2::TokenStream;
use quote::quote;
use syn::DeriveInput;

pub fn param(input: &DeriveInput, errors: &mut Errors) -> TokenStream {
    let ecs = Crate::of("param", input, errors);
    let Some(fields) = struct_fields(input, "Param", errors) else { return TokenStream::new() };
    let ident = &input.ident;
    let private = ecs.private();
    let item = borrowing(&input.ident, input, "'__world");
    let (checks, types) = checked_types(input, fields, &private, quote!(is_param));
    let members = fields.members();
    let borrowed = types.iter().map(|ty| with_lifetime(ty, &input.generics, "'__world"));
    let access = types.iter().zip(fields).zip(fields.members()).map(|((ty, field), member)| {
        let name = format!("field `{}`", spelled(&member));
        call_at(&field.ty, quote!(#private::field), quote!(#name, &<#ty as #ecs::Param>::ACCESS))
    });
    // An associated constant is checked only where it is used.
    let evaluate = (!has_type_or_const_params(&input.generics)).then(|| {
        let concrete = borrowing(ident, input, "'static");
        quote!(const _: #private::Access = <#concrete as #ecs::Param>::ACCESS;)
    });
    let (parameters, arguments, predicates) = input.generics.split_for_impl();
    quote! {
        #checks
        #evaluate
        #[automatically_derived]
        unsafe impl #parameters #ecs::Param for #ident #arguments #predicates {
            type Item<'__world> = #item;
            type Row = ();
            const ACCESS: #private::Access = #private::Access::All(&[#(#access),*]);

            fn declare(__needs: &mut #private::Needs<'_>) {
                #(<#types as #ecs::Param>::declare(__needs);)*
            }

            #[inline(always)]
            unsafe fn fetch<'__world>(__source: &mut #private::Source<'__world>) -> Self::Item<'__world> {
                #ident { #(#members: unsafe { <#borrowed as #ecs::Param>::fetch(__source) }),* }
            }
        }
    }
}
