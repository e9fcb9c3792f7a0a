//! `#[derive(Component)]` and `#[derive(Resource)]`.

use crate::errors::Errors;
use crate::options::{Crate, Grammar, Takes};
use crate::syntax::{call_at, has_type_or_const_params, spelled};
use darling::FromMeta;
use darling::util::Flag;
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Data, DeriveInput, Ident, LitStr, parse_quote};

#[derive(Default, FromMeta)]
#[darling(default)]
struct StoredOptions {
    save: Flag,
    clone: Flag,
    transient: Flag,
    name: Option<LitStr>,
    thread: Option<LitStr>,
    #[darling(rename = "crate")]
    ecs: Crate,
}

const OPTIONS: &[(&str, Takes)] = &[
    ("save", Takes::Nothing),
    ("clone", Takes::Nothing),
    ("transient", Takes::Nothing),
    ("name", Takes::Text),
    ("thread", Takes::Text),
    ("crate", Takes::Path),
];

pub fn component(input: &DeriveInput, errors: &mut Errors) -> TokenStream {
    let options = read(input, "component", errors);
    let private = options.ecs.private();
    let keyed = |describe| {
        quote!({
            use #private::Otherwise as _;
            #private::with_abilities(#describe, #private::Type::<Self>::KEYED, #private::Type::<Self>::COPIED)
        })
    };
    let mut items = expand(input, &options, quote!(Component), keyed);
    if !matches!(input.data, Data::Union(_)) {
        items.extend(super::key::implement(input, Some(&options.ecs), errors));
    }
    items
}

pub fn resource(input: &DeriveInput, errors: &mut Errors) -> TokenStream {
    expand(
        input,
        &read(input, "resource", errors),
        quote!(Resource),
        |describe| quote!(#describe.resource()),
    )
}

fn read(input: &DeriveInput, attribute: &'static str, errors: &mut Errors) -> StoredOptions {
    let options: StoredOptions =
        Grammar { attribute, place: "", options: OPTIONS }.read_type(input, errors);
    for name in options
        .thread
        .iter()
        .chain(&options.name)
        .filter(|name| name.value().is_empty() || name.value().contains('\0'))
    {
        errors.add(name, "a name cannot be empty or hold a NUL");
    }
    options
}

fn expand(
    input: &DeriveInput,
    options: &StoredOptions,
    kind: TokenStream,
    finish: impl FnOnce(TokenStream) -> TokenStream,
) -> TokenStream {
    let (ecs, private, ident) = (&options.ecs, options.ecs.private(), &input.ident);
    let (name, generic) = (spelled(ident), has_type_or_const_params(&input.generics));
    let (constructor, thread, mut bounds) = match &options.thread {
        None => ("anywhere", None, quote!(+ ::core::marker::Send + ::core::marker::Sync)),
        Some(thread) if thread.value() == "world" => ("local", None, quote!()),
        Some(thread) => ("pinned", Some(thread), quote!(+ ::core::marker::Send)),
    };
    let constructor = Ident::new(constructor, ident.span());
    let site = quote!(
        ::core::concat!(::core::module_path!(), #name, ::core::file!(), ::core::line!(), ":", ::core::column!())
    );
    let mut describe = call_at(
        ident,
        quote!(#private::#constructor::<Self>),
        quote!(#name, #site, #generic, #thread),
    );
    if options.clone.is_present() {
        bounds.extend(quote!(+ ::core::clone::Clone));
        describe.extend(quote_spanned!(options.clone.span()=> .cloned()));
    }
    if options.transient.is_present() {
        describe.extend(quote!(.transient()));
    }
    describe.extend(options.name.iter().map(|name| quote!(.named(#name))));
    if options.save.is_present() {
        bounds.extend(quote!(+ #private::Serialize + #private::DeserializeOwned));
        let saved = quote_spanned!(options.save.span()=> #describe.saved());
        let refused = quote_spanned!(options.save.span()=> ::core::compile_error!("`save` needs the feature `serde` of keyed-ecs: turn it on in Cargo.toml"));
        describe = quote!(#ecs::__if_serde!({ #saved } else { #refused }));
    }
    let describe = finish(describe);

    let mut generics = input.generics.clone();
    if !generics.params.is_empty() {
        generics.make_where_clause().predicates.push(parse_quote!(Self: 'static #bounds));
    }
    let (parameters, arguments, predicates) = generics.split_for_impl();
    quote! {
        #[automatically_derived]
        impl #parameters #ecs::Stored for #ident #arguments #predicates {
            const DESCRIBE: #private::Describe<Self> = #describe;
        }
        #[automatically_derived]
        impl #parameters #ecs::#kind for #ident #arguments #predicates {}
        #[automatically_derived]
        impl #parameters #ecs::Mutable for #ident #arguments #predicates {}
    }
}
