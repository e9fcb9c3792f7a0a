//! `#[derive(Component)]` and `#[derive(Resource)]`.

use crate::errors::Errors;
use crate::options::{Grammar, Options, Takes};
use crate::syntax::{call_at, has_type_or_const_params, spelled};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Data, DeriveInput, Ident, parse_quote};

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
    let keyed = |describe| quote!(__ecs::with_abilities(#describe, __ecs::Type::<Self>::KEYED, __ecs::Type::<Self>::COPIED));
    let mut items = expand(input, &options, quote!(Component), keyed);
    if !matches!(input.data, Data::Union(_)) {
        items.extend(super::key::implement(input, &super::key::read(input, errors), errors));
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

fn read(input: &DeriveInput, attribute: &'static str, errors: &mut Errors) -> Options {
    let options = Grammar { attribute, place: "", options: OPTIONS }.read_type(input, errors);
    let names = ["thread", "name"].into_iter().filter_map(|option| options.text(option));
    for name in names.filter(|name| name.value().is_empty() || name.value().contains('\0')) {
        errors.add(name, "a name cannot be empty or hold a NUL");
    }
    options
}

fn expand(
    input: &DeriveInput,
    options: &Options,
    kind: TokenStream,
    finish: impl FnOnce(TokenStream) -> TokenStream,
) -> TokenStream {
    let ecs = options.ecs();
    let import = ecs.import();
    let ident = &input.ident;
    let name = spelled(ident);
    let generic = has_type_or_const_params(&input.generics);
    let (constructor, thread, mut bounds) = match options.text("thread") {
        None => ("anywhere", None, quote!(+ ::core::marker::Send + ::core::marker::Sync)),
        Some(thread) if thread.value() == "world" => ("local", None, quote!()),
        Some(thread) => ("pinned", Some(thread), quote!(+ ::core::marker::Send)),
    };
    let constructor = Ident::new(constructor, ident.span());
    let mut describe = call_at(
        ident,
        quote!(__ecs::#constructor::<Self>),
        quote!(#name, ::core::module_path!(), #generic, #thread),
    );
    if let Some(span) = options.flag("clone") {
        bounds.extend(quote!(+ ::core::clone::Clone));
        describe.extend(quote_spanned!(span=> .cloned()));
    }
    if options.flag("transient").is_some() {
        describe.extend(quote!(.transient()));
    }
    describe.extend(options.text("name").map(|name| quote!(.named(#name))));
    if let Some(span) = options.flag("save") {
        bounds.extend(quote!(+ __ecs::Serialize + __ecs::DeserializeOwned));
        let saved = quote_spanned!(span=> #describe.saved());
        let refused = quote_spanned!(span=> ::core::compile_error!("`save` needs the feature `serde` of keyed-ecs: turn it on in Cargo.toml"));
        describe = quote!(#ecs::__if_serde!({ #saved } else { #refused }));
    }
    let describe = finish(describe);

    let mut generics = input.generics.clone();
    if !generics.params.is_empty() {
        generics.make_where_clause().predicates.push(parse_quote!(Self: 'static #bounds));
    }
    let (parameters, arguments, predicates) = generics.split_for_impl();
    quote! {
        #import
        #[automatically_derived]
        impl #parameters #ecs::Stored for #ident #arguments #predicates {
            const DESCRIBE: __ecs::Describe<Self> = #describe;
        }
        #[automatically_derived]
        impl #parameters #ecs::#kind for #ident #arguments #predicates {}
        #[automatically_derived]
        impl #parameters #ecs::Mutable for #ident #arguments #predicates {}
    }
}
