//! `#[schedule]`.

use crate::errors::Errors;
use crate::names::Names;
use crate::options::{self, Options, Site, options};
use darling::FromMeta;
use darling::util::Flag;
use proc_macro2::TokenStream;
use quote::quote;
use syn::{ExprPath, Fields, ItemStruct};

options! {
    #[derive(Default, FromMeta)]
    #[darling(default)]
    struct ScheduleOptions {
        #[darling(with = options::flag)]
        transient: Flag,
        #[darling(rename = "crate", with = options::path)]
        ecs: Option<ExprPath>,
    }
}

pub fn schedule(tokens: TokenStream, item: TokenStream) -> TokenStream {
    const PLACE: &str = "`#[schedule]` goes on a unit struct, as in `#[schedule] struct Physics;`";
    let mut errors = Errors::default();
    let options = ScheduleOptions::read(Site::of("schedule"), tokens, &mut errors);
    let Ok(ItemStruct { ident, generics, fields, .. }) = syn::parse2(item.clone()) else {
        errors.add(quote!(#[schedule]), PLACE);
        return quote!(#item #errors);
    };
    if !matches!(fields, Fields::Unit) {
        errors.add(fields, PLACE);
    }
    let names = Names::new(options.ecs.as_ref(), &item);
    let (ecs, entries) = (&names.ecs, names.own("entries"));
    let transient = options.transient.is_present();
    let (parameters, arguments, predicates) = generics.split_for_impl();
    quote! {
        #item
        #errors
        impl #parameters #ecs::ScheduleLabel for #ident #arguments #predicates {
            const TRANSIENT: bool = #transient;
        }
        #[diagnostic::do_not_recommend]
        impl #parameters #ecs::Systems<#ecs::__private::Labelled> for #ident #arguments #predicates {
            fn list(self, #entries: &mut #ecs::__private::Entries) {
                #ecs::__private::list_schedule::<Self>(#entries);
            }
        }
    }
}
