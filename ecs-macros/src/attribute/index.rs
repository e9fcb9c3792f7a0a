use super::raise;
use crate::errors::Errors;
use crate::options::{Crate, Grammar, Options, Part, Takes};
use crate::syntax::{call_at, nested, spelled};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{Data, DeriveInput, Ident, Type};

const GRAMMAR: Grammar = Grammar {
    attribute: "index",
    place: "",
    options: &[
        ("key", Takes::Parts),
        ("sorted", Takes::Nothing),
        ("unique", Takes::Nothing),
        ("with", Takes::Types),
        ("not", Takes::Types),
        ("crate", Takes::Path),
    ],
};

pub fn index(options: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let options = GRAMMAR.read(options, &mut errors);
    match syn::parse2::<DeriveInput>(item.clone()) {
        Ok(input) if input.generics.params.is_empty() => {
            let implementation = match errors.is_empty() {
                true => expand(&input, &options),
                false => stub(&input.ident, &options.ecs(), &errors),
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
    }
}

fn expand(input: &DeriveInput, options: &Options) -> TokenStream {
    let ident = &input.ident;
    let itself = [Part::plain(Type::Verbatim(input.ident.to_token_stream()))];
    let is_unit = matches!(&input.data, Data::Struct(data) if data.fields.is_empty());
    let (key, check);
    match options.parts("key") {
        // Only the compiler knows whether a unit struct is a tag, which is refused as its own key.
        None if is_unit => {
            let as_tag = verdict(&itself, options);
            let as_name = verdict(&[], options);
            key = &[][..];
            check =
                quote!(if __ecs::Type::<#ident>::COMPONENT.is_some() { #as_tag } else { #as_name });
        }
        given => {
            key = given.unwrap_or(&itself);
            check = verdict(key, options);
        }
    }

    let ecs = options.ecs();
    let name = spelled(ident);
    let sorted = options.flag("sorted").is_some();
    let unique = options.flag("unique").is_some();
    let component = |ty: &Type| quote!(__ecs::Type::<#ty>::COMPONENT);
    let parts = key.iter().map(|Part { component: ty, computed, descending, .. }| {
        let questions = computed.as_ref().map_or(quote!(Type::<#ty>), |value| quote!(Computed::<#ty, #value>));
        let component = component(ty);
        quote!(__ecs::Part { component: #component, reader: __ecs::#questions::READER, descending: #descending })
    });
    let conversions = key.iter().filter_map(|Part { component, computed, tokens, .. }| {
        let value = computed.as_ref()?;
        Some(call_at(tokens, quote!(__ecs::converts::<#component, #value>), quote!()))
    });
    let (with, not): (Vec<_>, Vec<_>) = (
        options.types("with").into_iter().map(component).collect(),
        options.types("not").into_iter().map(component).collect(),
    );
    let values = nested(key.iter().map(given_as));
    let shown = match key {
        [part] => part.value().to_token_stream(),
        parts => {
            let values = parts.iter().map(Part::value);
            quote!((#(#values),*))
        }
    };
    let ordered = sorted || key.is_empty();
    // A unit struct is only ever named, and would be reported as never built.
    let used = is_unit.then(|| quote!(let _ = || #ident {};));
    let import = ecs.import();
    quote! {
        #import
        #[automatically_derived]
        impl #ecs::Index for #ident {
            type Key = __ecs::DeclaredKey<Self, #unique, #sorted, #ordered>;
            const DECLARED: __ecs::Declared = __ecs::Declared {
                name: #name,
                key: &[#(#parts),*],
                with: &[#(#with),*],
                not: &[#(#not),*],
                sorted: #sorted,
                unique: #unique,
            };
            const FILTER: __ecs::Access =
                __ecs::Access::All(&[#(__ecs::filter(#with, true),)* #(__ecs::filter(#not, false),)*]);
        }
        #[automatically_derived]
        impl __ecs::KeyValues<#values, #shown> for #ident {}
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
fn verdict(key: &[Part], options: &Options) -> TokenStream {
    let (with, not) = (options.types("with"), options.types("not"));
    let components = key.iter().map(|part| &part.component).chain(with.iter().chain(&not).copied());
    let types: Vec<_> =
        components.chain(key.iter().filter_map(|part| part.computed.as_ref())).collect();
    let identity = |ty: &Type| quote!(__ecs::identity(&[#(__ecs::Same::<#ty, #types>::SAME),*]));
    let mention = |ty: &Type| {
        let (name, identity) = (spelled(ty), identity(ty));
        quote!(__ecs::mention(#name, __ecs::Type::<#ty>::COMPONENT, #identity))
    };
    let parts = key.iter().map(|part| {
        let ty = &part.component;
        let value = part.value();
        let name = spelled(&part.tokens);
        let component = mention(&part.component);
        let computed = part
            .computed
            .as_ref()
            .map(identity)
            .map_or(quote!(None), |identity| quote!(Some(#identity)));
        quote!(__ecs::PartFacts {
            component: #component,
            name: #name,
            computed: ::core::option::Option::#computed,
            value: __ecs::Type::<#value>::KEY_FACTS,
            source: __ecs::Type::<#ty>::KEY_FACTS,
            thread: __ecs::thread_of(__ecs::Type::<#ty>::COMPONENT),
        })
    });
    let with_mentions = with.iter().copied().map(mention);
    let not_mentions = not.iter().copied().map(mention);
    let sorted = options.flag("sorted").is_some();
    let unique = options.flag("unique").is_some();
    let refusal = quote!(__ecs::Declaration {
        key: &[#(#parts),*],
        with: &[#(#with_mentions),*],
        not: &[#(#not_mentions),*],
        sorted: #sorted,
        unique: #unique,
    }.refusal());
    let items = key
        .iter()
        .map(|part| part.tokens.clone())
        .chain(with.iter().chain(&not).map(ToTokens::to_token_stream));
    raise(
        &quote!(__ecs),
        refusal,
        items.chain(options.flag("unique").map(|span| quote_spanned!(span=> unique))),
    )
}
