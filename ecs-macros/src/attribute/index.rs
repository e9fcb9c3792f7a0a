use super::raise;
use crate::errors::Errors;
use crate::names::Names;
use crate::options::{self, Options, Part, Site, options};
use crate::syntax::{call_at, nested, spelled};
use darling::FromMeta;
use darling::util::Flag;
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{Attribute, Data, DeriveInput, ExprPath, Ident, Type};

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
        #[darling(with = options::flag)]
        spatial: Flag,
        #[darling(with = options::amount)]
        sum: Option<Part>,
        #[darling(with = options::types)]
        with: Vec<Type>,
        #[darling(with = options::types)]
        not: Vec<Type>,
        #[darling(with = options::types)]
        allow: Vec<Type>,
        #[darling(rename = "crate", with = options::path)]
        ecs: Option<ExprPath>,
    }
}

pub fn index(tokens: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let options = IndexOptions::read(Site::of("index"), tokens.clone(), &mut errors);
    let names = Names::new(options.ecs.as_ref(), &quote!(#tokens #item));
    match syn::parse2::<DeriveInput>(item.clone()) {
        Ok(input) if is_also(&input, "relation", &mut errors) => {}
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

/// Refuses `#[other]`, which is `index` or `relation`, if it is yet to make the same type an index.
pub(super) fn is_also(input: &DeriveInput, other: &str, errors: &mut Errors) -> bool {
    let is_other =
        |own: &&Attribute| own.path().segments.last().is_some_and(|last| last.ident == other);
    let message = "a relation is its own index, so it cannot also have `#[index]`\n\
                   declare another on a unit struct, as in `#[index(key = Targets, sorted)] struct ByTarget;`";
    input.attrs.iter().find(is_other).inspect(|second| errors.add(second, message)).is_some()
}

/// An index that answers every call, so that its uses raise no more errors.
pub(super) fn stub(ident: &Ident, names: &Names, errors: &Errors) -> TokenStream {
    let Names { ecs, private, .. } = names;
    quote! {
        impl #ecs::Index for #ident {
            type Key = #private::Checked<{ #errors }, Self>;
            const DECLARED: #private::Declared =
                #private::Declared { sorted: true, unique: true, ..#private::Declared::PLAIN };
        }
        impl #ecs::Summed for #ident {
            type Total = ::core::primitive::i64;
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
    let spatial = options.spatial.is_present();
    let (read, sum) = (key.iter().chain(&options.sum), options.sum.is_some());
    let summed = options.sum.as_ref().map(|amount| {
        let facts = value_facts(amount, names);
        quote! {
            #[automatically_derived]
            impl #ecs::Summed for #ident {
                type Total = <#private::AmountOf<{ #private::amount_kind(#facts) }> as #private::TotalOf>::Total;
            }
        }
    });
    let (readers, demands): (Vec<_>, Vec<_>) = read.clone().map(|part| reader(part, names)).unzip();
    let parts = read.zip(readers).map(|(Part { components, descending, .. }, reader)| {
        let components = components.iter().map(component);
        quote!(#private::Part { components: &[#(#components),*], reader: #reader, descending: #descending })
    });
    let conversions = demands.iter().flatten();
    let (with, not): (Vec<_>, Vec<_>) =
        (options.with.iter().map(component).collect(), options.not.iter().map(component).collect());
    let allow: Vec<_> = options
        .allow
        .iter()
        .map(|ty| call_at(ty, quote!(#private::allowed::<#ty>), quote!()))
        .collect();
    let (place, earlier) = match key.split_last() {
        Some((place, earlier)) if spatial => (Some(place), earlier),
        _ => (None, &[][..]),
    };
    let key_values = [
        values(ident, quote!(KeyValues), key, names),
        values(ident, quote!(EarlierValues), earlier, names),
    ];
    let place_value = place.and_then(Part::value).map_or(quote!(()), Type::to_token_stream);
    let space = place.map_or(quote!(()), |place| {
        let facts = value_facts(place, names);
        let arguments = (0..4).map(syn::Index::from);
        let earlier = earlier.iter().map(|_| quote!(()));
        quote!((#private::DeclaredPlace<#({ #private::place_arguments(#facts).#arguments }),*>, (#(#earlier,)*)))
    });
    let lists = [("with", &with), ("not", &not), ("allow", &allow)]
        .into_iter()
        .filter(|list| !list.1.is_empty());
    let lists = lists.map(|(name, list)| {
        let name = format_ident!("{name}");
        quote!(#name: &[#(#list),*],)
    });
    let flags = [("sorted", sorted), ("unique", unique), ("spatial", spatial), ("sum", sum)]
        .into_iter()
        .filter(|flag| flag.1);
    let flags = flags.map(|(name, _)| format_ident!("{name}")).map(|name| quote!(#name: true,));
    let filter = (!with.is_empty() || !not.is_empty()).then(|| {
        quote! {
            const FILTER: #private::Access =
                #private::Access::All(&[#(#private::filter(#with, true),)* #(#private::filter(#not, false),)*]);
        }
    });
    let each = key.iter().any(|part| part.each);
    let ordered = sorted || key.is_empty();
    // A unit struct is only ever named, and would be reported as never built.
    let used = is_unit.then(|| quote!(let _ = || #ident {};));
    quote! {
        impl #ecs::Index for #ident {
            type Key = #private::DeclaredKey<Self, #unique, #sorted, #ordered, #each, #space>;
            const DECLARED: #private::Declared = #private::Declared {
                name: #name,
                key: &[#(#parts),*],
                #(#lists)* #(#flags)* ..#private::Declared::PLAIN
            };
            #filter
        }
        #summed
        #(#key_values)*
        impl #private::PlaceValue<#place_value> for #ident {}
        #used
        #(#conversions;)*
        #check
    }
}

/// A part's `Option<Reader>`, and a call that says which conversion is missing if that is `None`.
fn reader(
    Part { components, computed, each, tokens, .. }: &Part,
    names: &Names,
) -> (TokenStream, Option<TokenStream>) {
    let private = &names.private;
    let (questions, demand) = match (&components[..], computed, each) {
        ([ty], Some(value), true) => {
            (quote!(EachAs::<#ty, #value>), Some(quote!(iterates::<#ty, #value>)))
        }
        ([ty], Some(value), false) => {
            (quote!(Computed::<#ty, #value>), Some(quote!(converts::<#ty, #value>)))
        }
        (all, Some(value), _) => (
            quote!(Combined::<(#(#all),*), #value>),
            Some(quote!(combines::<(#(&#all),*), #value>)),
        ),
        (ty, None, true) => (quote!(Each::<#(#ty)*>), None),
        (ty, None, false) => (quote!(Type::<#(#ty)*>), None),
    };
    (
        quote!(#private::#questions::READER),
        demand.map(|demand| call_at(tokens, quote!(#private::#demand), quote!())),
    )
}

/// The `Facts` of a part's value, or of one element.
fn value_facts(part: &Part, Names { private, .. }: &Names) -> TokenStream {
    let component = &part.components[0];
    match part.value() {
        Some(value) => quote!(#private::Type::<#value>::KEY_FACTS),
        None => quote!(#private::Each::<#component>::KEY_FACTS),
    }
}

/// The impl that tells which types lookups give for these parts.
fn values(ident: &Ident, implemented: TokenStream, key: &[Part], names: &Names) -> TokenStream {
    let (private, element) = (&names.private, names.own("Element"));
    let shown = |part: &Part| part.value().map_or(quote!(#element), Type::to_token_stream);
    // A `&str` would fit a `&'static str` in two ways, which the compiler cannot choose between,
    // and a `String` has the same encoding.
    let values = nested(key.iter().map(|part| match part.value() {
        Some(Type::Reference(text)) if spelled(&text.elem) == "str" => {
            quote!(::std::string::String)
        }
        _ => shown(part),
    }));
    let shown: Vec<_> = key.iter().map(shown).collect();
    let shown = if let [only] = &shown[..] { only.clone() } else { quote!((#(#shown),*)) };
    let list = key.iter().find(|part| part.value().is_none()).map(|part| &part.components[0]);
    let (parameter, bound) =
        list.map(|list| (&element, quote!(#list: #private::ElementsOf<#element>))).unzip();
    quote! {
        impl<#parameter> #private::#implemented<#values, #shown> for #ident where #bound {}
    }
}

/// Statements that run the rules.
fn verdict(key: &[Part], options: &IndexOptions, names: &Names) -> TokenStream {
    let private = &names.private;
    let IndexOptions { with, not, sum, .. } = options;
    let (key, sum) = ([key, sum.as_slice()].concat(), sum.is_some());
    let components = key.iter().flat_map(|part| &part.components).chain(with.iter().chain(not));
    let types: Vec<_> =
        components.chain(key.iter().filter_map(|part| part.computed.as_ref())).collect();
    let identity =
        |ty: &Type| quote!(#private::identity(&[#(#private::Same::<#ty, #types>::SAME),*]));
    let mention = |ty: &Type| {
        let (name, identity) = (spelled(ty), identity(ty));
        quote!(#private::mention(#name, #private::Type::<#ty>::COMPONENT, #identity))
    };
    let source = |ty: &Type| {
        let component = mention(ty);
        quote!(#private::SourceFacts {
            component: #component,
            facts: #private::Type::<#ty>::KEY_FACTS,
            thread: #private::thread_of(#private::Type::<#ty>::COMPONENT),
        })
    };
    let parts = key.iter().map(|part| {
        let (name, each, value) = (spelled(&part.tokens), part.each, value_facts(part, names));
        let sources = part.components.iter().map(source);
        let computed = part
            .computed
            .as_ref()
            .map(identity)
            .map_or(quote!(None), |identity| quote!(Some(#identity)));
        quote!(#private::PartFacts {
            sources: &[#(#sources),*],
            name: #name,
            computed: ::core::option::Option::#computed,
            each: #each,
            value: #value,
        })
    });
    let with_mentions = with.iter().map(mention);
    let not_mentions = not.iter().map(mention);
    let sorted = options.sorted.is_present();
    let unique = options.unique.is_present();
    let spatial = options.spatial.is_present();
    let refusal = quote!(#private::Declaration {
        key: &[#(#parts),*],
        with: &[#(#with_mentions),*],
        not: &[#(#not_mentions),*],
        sorted: #sorted,
        unique: #unique,
        spatial: #spatial,
        sum: #sum,
    }.refusal());
    let items = key
        .iter()
        .map(|part| part.tokens.clone())
        .chain(with.iter().chain(not).map(ToTokens::to_token_stream));
    let flags = [
        unique.then(|| quote_spanned!(options.unique.span()=> unique)),
        spatial.then(|| quote_spanned!(options.spatial.span()=> spatial)),
    ];
    raise(names, refusal, items.chain(flags.map(Option::unwrap_or_default)))
}
