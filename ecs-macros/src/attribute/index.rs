use super::raise;
use crate::errors::Errors;
use crate::names::Names;
use crate::options::{self, Options, Part, Site, options};
use crate::syntax::{call_at, nested, spelled};
use darling::FromMeta;
use darling::util::Flag;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{Data, DeriveInput, ExprPath, Ident, Type};

options! {
    #[derive(Default, FromMeta)]
    #[darling(default)]
    struct IndexOptions {
        #[darling(with = |item| options::parts(item).map(Some))]
        key: Option<Vec<Part>>,
        #[darling(with = options::flag)]
        sorted: Flag,
        #[darling(with = options::flag)]
        unique: Flag,
        #[darling(with = options::types)]
        with: Vec<Type>,
        #[darling(with = options::types)]
        not: Vec<Type>,
        #[darling(rename = "crate", with = options::path)]
        ecs: Option<ExprPath>,
    }
}

pub fn index(tokens: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let options = IndexOptions::read(Site::of("index"), tokens.clone(), &mut errors);
    let names = Names::new(options.ecs.as_ref(), &quote!(#tokens #item));
    match syn::parse2::<DeriveInput>(item.clone()) {
        Ok(input) if input.generics.params.is_empty() => {
            let implementation = match errors.is_empty() {
                true => expand(&input, &options, &names),
                false => stub(&input.ident, &names, &errors),
            };
            let import = names.import();
            return quote!(#item const _: () = { #import #implementation };);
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
fn stub(ident: &Ident, names: &Names, errors: &Errors) -> TokenStream {
    let Names { ecs, private, .. } = names;
    quote! {
        impl #ecs::Index for #ident {
            type Key = #private::Checked<{ #errors }, Self>;
            const DECLARED: #private::Declared =
                #private::Declared { name: "", key: &[], with: &[], not: &[], sorted: true, unique: true };
            const FILTER: #private::Access = #private::Access::NONE;
        }
    }
}

fn expand(input: &DeriveInput, options: &IndexOptions, names: &Names) -> TokenStream {
    let Names { ecs, private, .. } = names;
    let ident = &input.ident;
    let itself = [Part::plain(Type::Verbatim(input.ident.to_token_stream()))];
    let is_unit = matches!(&input.data, Data::Struct(data) if data.fields.is_empty());
    let (key, check);
    match options.key.as_deref() {
        // Only the compiler knows whether a unit struct is a tag, which is refused as its own key.
        None if is_unit => {
            let as_tag = verdict(&itself, options, names);
            let as_name = verdict(&[], options, names);
            key = &[][..];
            check = quote!(if #private::Type::<#ident>::COMPONENT.is_some() { #as_tag } else { #as_name });
        }
        given => {
            key = given.unwrap_or(&itself);
            check = verdict(key, options, names);
        }
    }

    let name = spelled(ident);
    let sorted = options.sorted.is_present();
    let unique = options.unique.is_present();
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
    let (with, not): (Vec<_>, Vec<_>) =
        (options.with.iter().map(component).collect(), options.not.iter().map(component).collect());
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
    quote! {
        #[automatically_derived]
        impl #ecs::Index for #ident {
            type Key = #private::DeclaredKey<Self, #unique, #sorted, #ordered>;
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
        #[automatically_derived]
        impl #private::KeyValues<#values, #shown> for #ident {}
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
fn verdict(key: &[Part], options: &IndexOptions, names: &Names) -> TokenStream {
    let private = &names.private;
    let IndexOptions { with, not, .. } = options;
    let components = key.iter().map(|part| &part.component).chain(with.iter().chain(not));
    let types: Vec<_> =
        components.chain(key.iter().filter_map(|part| part.computed.as_ref())).collect();
    let identity =
        |ty: &Type| quote!(#private::identity(&[#(#private::Same::<#ty, #types>::SAME),*]));
    let mention = |ty: &Type| {
        let (name, identity) = (spelled(ty), identity(ty));
        quote!(#private::mention(#name, #private::Type::<#ty>::COMPONENT, #identity))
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
        quote!(#private::PartFacts {
            component: #component,
            name: #name,
            computed: ::core::option::Option::#computed,
            value: #private::Type::<#value>::KEY_FACTS,
            source: #private::Type::<#ty>::KEY_FACTS,
            thread: #private::thread_of(#private::Type::<#ty>::COMPONENT),
        })
    });
    let with_mentions = with.iter().map(mention);
    let not_mentions = not.iter().map(mention);
    let sorted = options.sorted.is_present();
    let unique = options.unique.is_present();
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
    raise(
        names,
        refusal,
        items.chain(unique.then(|| quote_spanned!(options.unique.span()=> unique))),
    )
}
