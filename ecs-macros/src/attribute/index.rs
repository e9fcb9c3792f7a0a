use super::raise;
use crate::errors::Errors;
use crate::options::{Crate, Grammar, Part, Parts, Takes, Types};
use crate::syntax::{call_at, nested, spelled};
use darling::FromMeta;
use darling::util::Flag;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{Data, DeriveInput, Ident, Type};

#[derive(Default, FromMeta)]
#[darling(default)]
struct IndexOptions {
    key: Option<Parts>,
    sorted: Flag,
    unique: Flag,
    with: Types,
    not: Types,
    #[darling(rename = "crate")]
    ecs: Crate,
}

const GRAMMAR: Grammar = Grammar {
    attribute: "index",
    place: "",
    options: &[
        ("key", Takes::Types),
        ("sorted", Takes::Nothing),
        ("unique", Takes::Nothing),
        ("with", Takes::Types),
        ("not", Takes::Types),
        ("crate", Takes::Path),
    ],
};

pub fn index(options: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let options: IndexOptions = GRAMMAR.read(options, &mut errors);
    match syn::parse2::<DeriveInput>(item.clone()) {
        Ok(input) if input.generics.params.is_empty() => {
            let implementation = match errors.is_empty() {
                true => expand(&input, options),
                false => stub(&input.ident, &options.ecs, &errors),
            };
            return quote!(#item const _: () = { #implementation };);
        }
        Ok(input) => errors.add(
            &input.generics,
            "an index cannot be generic\ndeclare a unit struct for each instance, as in \
             `#[index(key = Slot<u8>)] struct BySlot;`",
        ),
        Err(_) => errors.add(quote!(#[index]), "`#[index]` goes on a unit struct or a component"),
    }
    quote!(#item #errors)
}

/// An index that answers every call, so that its uses raise no more errors.
fn stub(ident: &Ident, ecs: &Crate, errors: &Errors) -> TokenStream {
    let private = ecs.private();
    quote! {
        impl #ecs::Index for #ident {
            type Key = #private::Checked<{ #errors }, Self>;
            const DECLARED: #private::Declared =
                #private::Declared { name: "", key: &[], with: &[], not: &[], sorted: true, unique: true };
            const FILTER: #private::Access = #private::Access::NONE;
        }
        impl #ecs::Sorted for #ident {}
        impl #ecs::Ordered for #ident {}
        impl #ecs::Unique for #ident {}
    }
}

fn expand(input: &DeriveInput, mut options: IndexOptions) -> TokenStream {
    let (ident, itself) =
        (&input.ident, || vec![Part::plain(Type::Verbatim(input.ident.to_token_stream()))]);
    let is_unit = matches!(&input.data, Data::Struct(data) if data.fields.is_empty());
    let private = options.ecs.private();
    let (key, check);
    match options.key.take() {
        // Only the compiler knows whether a unit struct is a tag, which is refused as its own key.
        None if is_unit => {
            let (as_tag, as_name) = (verdict(&itself(), &options), verdict(&[], &options));
            key = Vec::new();
            check = quote!(if #private::Type::<#ident>::COMPONENT.is_some() { #as_tag } else { #as_name });
        }
        given => {
            key = given.map_or_else(itself, |parts| parts.0);
            check = verdict(&key, &options);
        }
    }

    let (ecs, name, sorted, unique) =
        (&options.ecs, spelled(ident), options.sorted.is_present(), options.unique.is_present());
    let component = |ty: &Type| quote!(#private::Type::<#ty>::COMPONENT);
    let parts = key.iter().map(|Part { component: ty, computed, descending, .. }| {
        let questions = computed.as_ref().map_or(quote!(Type::<#ty>), |value| quote!(Computed::<#ty, #value>));
        let component = component(ty);
        quote!(#private::Part { component: #component, reader: #private::#questions::READER, descending: #descending })
    });
    let conversions = key.iter().filter_map(|Part { component, computed, tokens, .. }| {
        let value = computed.as_ref()?;
        Some(call_at(tokens, quote!(#private::converts::<#component, #value>), quote!()))
    });
    let (with, not): (Vec<_>, Vec<_>) = (
        options.with.0.iter().map(component).collect(),
        options.not.0.iter().map(component).collect(),
    );
    let values = nested(key.iter().map(given_as));
    let abilities = [("Sorted", sorted), ("Ordered", sorted || key.is_empty()), ("Unique", unique)];
    let abilities = abilities
        .into_iter()
        .filter(|ability| ability.1)
        .map(|ability| -> Ident { Ident::new(ability.0, ident.span()) });
    // A unit struct is only ever named, and would be reported as never built.
    let used = is_unit.then(|| quote!(let _ = || #ident {};));
    quote! {
        use #private::Otherwise as _;
        #[automatically_derived]
        impl #ecs::Index for #ident {
            type Key = Self;
            const DECLARED: #private::Declared = #private::Declared {
                name: #name,
                key: &[#(#parts),*],
                with: &[#(#with),*],
                not: &[#(#not),*],
                sorted: #sorted,
                unique: #unique,
            };
            const FILTER: #private::Access =
                #private::Access::All(&[#(#private::filter(#with, true),)* #(#private::filter(#not, false),)*]);
        }
        #(#[automatically_derived] impl #ecs::#abilities for #ident {})*
        #[automatically_derived]
        impl #private::KeyValues<#values> for #ident {}
        #used
        #(#conversions;)*
        #check
    }
}

/// The type that lookups give for a part. A `&str` would fit a `&'static str` in two ways, which
/// the compiler cannot choose between, and a `String` has the same encoding.
fn given_as(part: &Part) -> TokenStream {
    match part.value() {
        Type::Reference(text) if spelled(&text.elem) == "str" => quote!(::std::string::String),
        other => other.to_token_stream(),
    }
}

/// Statements that run the rules.
fn verdict(key: &[Part], options: &IndexOptions) -> TokenStream {
    let (private, with, not) = (options.ecs.private(), &options.with.0, &options.not.0);
    let components = key.iter().map(|part| &part.component).chain(with).chain(not);
    let types: Vec<_> =
        components.chain(key.iter().filter_map(|part| part.computed.as_ref())).collect();
    let identity =
        |ty: &Type| quote!(#private::identity(&[#(#private::Same::<#ty, #types>::SAME),*]));
    let mention = |ty: &Type| {
        let (name, identity) = (spelled(ty), identity(ty));
        quote!(#private::mention(#name, #private::Type::<#ty>::COMPONENT, #identity))
    };
    let parts = key.iter().map(|part| {
        let (ty, value, name, component) =
            (&part.component, part.value(), spelled(&part.tokens), mention(&part.component));
        let computed = part
            .computed
            .as_ref()
            .map(identity)
            .map_or(quote!(None), |identity| quote!(Some(#identity)));
        quote!(#private::PartFacts {
            component: #component,
            name: #name,
            computed: ::core::option::Option::#computed,
            value: #private::Type::<#value>::KEY_FACTS,
            source: #private::Type::<#ty>::KEY_FACTS,
            thread: #private::thread_of(#private::Type::<#ty>::COMPONENT),
        })
    });
    let (with_mentions, not_mentions) = (with.iter().map(mention), not.iter().map(mention));
    let (sorted, unique) = (options.sorted.is_present(), options.unique.is_present());
    let refusal = quote!(#private::Declaration {
        key: &[#(#parts),*],
        with: &[#(#with_mentions),*],
        not: &[#(#not_mentions),*],
        sorted: #sorted,
        unique: #unique,
    }.refusal());
    let items = key
        .iter()
        .map(|part| part.tokens.clone())
        .chain(with.iter().chain(not).map(ToTokens::to_token_stream));
    raise(&private, refusal, items.chain([quote_spanned!(options.unique.span()=> unique)]))
}
