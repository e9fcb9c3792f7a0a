//! The `Key` impl of `#[derive(Key)]` and `#[derive(Component)]`.
//!
//! A field that is no key value does not fail here. It makes the type's facts say so, and an index
//! that uses the type is refused.

use super::encoding::{Encoding, Expander, Field, impl_if};
use super::handles::is_number;
use super::not_component::unless_component;
use super::repr::{discriminants, is_packed};
use crate::errors::Errors;
use crate::names::Names;
use crate::options::{self, Options, Site, options};
use crate::syntax::mentions;
use darling::FromMeta;
use darling::util::Flag;
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, ExprPath, Fields, Generics, Ident, Member, parse_quote};

const ON_TYPE: Site = Site { attribute: "key", place: " on a type" };
const ON_FIELD: Site = Site { attribute: "key", place: " on a field" };

options! {
    #[derive(Default, FromMeta)]
    #[darling(default)]
    struct KeyOptions {
        #[darling(with = options::flag)]
        unordered: Flag,
        #[darling(rename = "crate", with = options::path)]
        ecs: Option<ExprPath>,
    }
}

options! {
    #[derive(Default, FromMeta)]
    #[darling(default)]
    struct FieldOptions {
        #[darling(with = options::flag)]
        skip: Flag,
        #[darling(with = options::path)]
        with: Option<ExprPath>,
    }
}

fn keyed_fields<'a>(fields: &'a Fields, names: &Names, errors: &mut Errors) -> Vec<Field<'a>> {
    let keyed = |((field, member), binding): ((&'a syn::Field, Member), Ident)| {
        let earlier = errors.count();
        let FieldOptions { skip, with } = Options::read_all(ON_FIELD, &field.attrs, errors);
        // Whatever was meant, the field raises no other error if it is skipped.
        if errors.count() > earlier {
            return None;
        }
        let skip = skip.is_present();
        if let Some(with) = with.as_ref().filter(|_| skip) {
            errors.add(
                with,
                "a field with `skip` is not keyed, so `with` would do nothing: remove one",
            );
        }
        (!skip).then(|| Field { member, binding, ty: &field.ty, with })
    };
    fields
        .iter()
        .zip(fields.members())
        .zip(names.bindings(fields.len()))
        .filter_map(keyed)
        .collect()
}

pub fn key(input: &DeriveInput, errors: &mut Errors) -> TokenStream {
    let options = KeyOptions::read_all(ON_TYPE, &input.attrs, errors);
    let names = Names::new(options.ecs.as_ref(), input);
    let generics = unless_component(input, &names, quote!(KeyAlone), quote!(IS_COMPONENT));
    let handles = super::handles::map_fields(input, &generics, &names, errors);
    [names.import(), handles, implement(input, generics, &options, &names, errors)]
        .into_iter()
        .collect()
}

/// It follows the import of `names`.
pub(super) fn of_component(input: &DeriveInput, names: &Names, errors: &mut Errors) -> TokenStream {
    let options = KeyOptions::read_all(ON_TYPE, &input.attrs, errors);
    implement(input, input.generics.clone(), &options, names, errors)
}

/// Whether no field has `skip` or `with`.
pub(super) fn keys_every_field(input: &DeriveInput) -> bool {
    let is_keyed = |field: &syn::Field| !field.attrs.iter().any(|one| one.path().is_ident("key"));
    match &input.data {
        Data::Enum(data) => data.variants.iter().flat_map(|variant| &variant.fields).all(is_keyed),
        Data::Struct(data) => data.fields.iter().all(is_keyed),
        Data::Union(_) => false,
    }
}

fn implement(
    input: &DeriveInput,
    mut generics: Generics,
    options: &KeyOptions,
    names: &Names,
    errors: &mut Errors,
) -> TokenStream {
    let private = &names.private;
    let expander = Expander { names, sink: names.own("sink"), packed: is_packed(input) };
    let ident = &input.ident;
    let mut constants = None;
    let (variants, mut encoding);
    match &input.data {
        Data::Struct(data) => {
            variants = vec![keyed_fields(&data.fields, names, errors)];
            encoding = expander.of_struct(&variants[0]);
        }
        Data::Enum(data) => {
            for misplaced in data
                .variants
                .iter()
                .flat_map(|variant| &variant.attrs)
                .filter(|own| own.path().is_ident("key"))
            {
                errors.add(
                    misplaced,
                    "`#[key(..)]` goes on a field or on the type, not on a variant",
                );
            }
            variants = data
                .variants
                .iter()
                .map(|variant| keyed_fields(&variant.fields, names, errors))
                .collect();
            let ranks = names.own("DISCRIMINANTS");
            constants = discriminants(input, data, &ranks);
            encoding = expander.of_enum(data, &variants, constants.is_some().then_some(&ranks));
        }
        Data::Union(data) => {
            errors.add(data.union_token, "`#[derive(Key)]` takes a struct or an enum");
            return TokenStream::new();
        }
    }
    let (is_whole, is_unordered) = (keys_every_field(input), options.unordered.is_present());
    if !is_whole || is_unordered {
        let facts = encoding
            .facts
            .get_or_insert_with(|| quote!(#private::struct_facts(<Self as #private::Key>::FIELDS)));
        facts.extend((!is_whole).then(|| quote!(.in_part())));
        facts.extend(is_unordered.then(|| quote!(.without_order())));
    }
    if is_unordered {
        let of_struct = || quote!(#private::Schema::of_fields(#private::schemas_of(<Self as #private::Key>::FIELDS)));
        let schema = encoding.schema.unwrap_or_else(of_struct);
        encoding.schema = Some(quote!(#private::unordered_schema(#schema)));
    }

    let mut conditional = TokenStream::new();
    if let (Data::Struct(_), [fields]) = (&input.data, &variants[..]) {
        // A number is no string, and has no elements.
        if let [ref field @ Field { with: None, ty, .. }] = fields[..]
            && !is_number(ty)
        {
            // A wrapper is a string if its field is.
            conditional = impl_if(
                ident,
                &generics,
                names,
                (ty, quote!(#private::Text)),
                quote!(Text),
                quote!(),
            );
            conditional.extend(expander.elements(ident, &generics, field));
        }
        if expander.packed {
            conditional.extend(expander.packed_fields(ident, &generics, fields));
        }
    }

    // The fallback is chosen before a type parameter is known, so such a field needs a bound.
    let is_parameter =
        |word: &Ident| input.generics.type_params().any(|parameter| parameter.ident == *word);
    let copy = expander.packed.then(|| quote!(+ ::core::marker::Copy));
    for Field { ty, .. } in variants.iter().flatten().filter(|field| {
        !input.generics.params.is_empty()
            && field.with.is_none()
            && mentions(field.ty, &is_parameter)
    }) {
        generics.make_where_clause().predicates.push(parse_quote!(#ty: #private::Key #copy));
    }
    let (sink, sink_type) = (&expander.sink, names.own("Sink"));
    let Encoding { fields, facts, schema, encode } = encoding;
    let fields = fields.map(|fields| quote!(const FIELDS: #private::Fields = &[#fields];));
    let facts = facts.map(|facts| quote!(const FACTS: #private::Facts = #facts;));
    let schema = schema.map(|schema| quote!(fn schema() -> #private::Schema { #schema }));
    let (parameters, arguments, predicates) = generics.split_for_impl();
    quote! {
        #constants
        impl #parameters #private::Key for #ident #arguments #predicates {
            #fields #facts #schema

            #[inline]
            fn encode<#sink_type: #private::Sink>(&self, #sink: &mut #sink_type) {
                #encode
            }
        }
        #conditional
    }
}
