//! Attributes' options. Each attribute declares a darling struct inside [`options!`].

mod list;
mod parts;
mod required;
mod values;

pub use parts::{Part, amount, parts, types};
pub use required::{Requirement, requirements};
pub use values::{flag, path, text};

use crate::errors::Errors;
use darling::FromMeta;
use darling::ast::NestedMeta;
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Attribute, Data, DeriveInput, Error, Meta};

/// Implements [`Options`] for the struct inside. Its field `ecs` is the option `crate`.
macro_rules! options {
    ($(#[$attribute:meta])* $vis:vis struct $name:ident { $($(#[$how:meta])* $field:ident: $ty:ty,)* }) => {
        $(#[$attribute])*
        $vis struct $name { $($(#[$how])* $field: $ty,)* }

        impl $crate::options::Options for $name {
            const FIELDS: &[&str] = &[$(stringify!($field)),*];
        }
    };
}
pub(crate) use options;

/// Which attribute is being read.
#[derive(Clone, Copy)]
pub struct Site {
    pub attribute: &'static str,
    /// Such as " on a field", if the attribute has other options elsewhere.
    pub place: &'static str,
}

impl Site {
    pub const fn of(attribute: &'static str) -> Self {
        Self { attribute, place: "" }
    }
}

pub trait Options: FromMeta + Default {
    /// Only for messages, as darling lists them in none that has a suggestion.
    const FIELDS: &[&str];

    /// The options among `tokens` that can be understood. Only the first mistake is reported, as
    /// the others may follow from it.
    fn read(site: Site, tokens: TokenStream, errors: &mut Errors) -> Self {
        if tokens.is_empty() {
            return Self::default();
        }
        let (mut options, mut understood, mut mistake) = (Self::default(), Vec::new(), None);
        for item in list::split(tokens) {
            let added = item.and_then(|item| {
                let all = [&understood[..], &[NestedMeta::Meta(item.clone())]].concat();
                options = Self::from_list(&all)
                    .map_err(|error| explain::<Self>(site, error, &item, &understood))?;
                understood = all;
                Ok(())
            });
            mistake = mistake.or(added.err());
        }
        errors.keep(mistake.map_or(Ok(()), Err));
        options
    }

    /// The options of all the attributes of the site's name.
    fn read_all(site: Site, all: &[Attribute], errors: &mut Errors) -> Self {
        let mut lists = Vec::new();
        for attribute in all.iter().filter(|own| own.path().is_ident(site.attribute)) {
            match &attribute.meta {
                Meta::List(list) => lists.push(&list.tokens),
                other => errors.add(
                    other,
                    format!("write `#[{}(option, ..)]`\n{}", site.attribute, listing::<Self>(site)),
                ),
            }
        }
        Self::read(site, quote!(#(#lists),*), errors)
    }

    /// The options of a derive's attribute that has no meaning inside the type.
    fn read_type(attribute: &'static str, input: &DeriveInput, errors: &mut Errors) -> Self {
        let inner: Vec<_> = match &input.data {
            Data::Struct(data) => data.fields.iter().flat_map(|field| &field.attrs).collect(),
            Data::Union(data) => data.fields.named.iter().flat_map(|field| &field.attrs).collect(),
            Data::Enum(data) => (data.variants.iter())
                .flat_map(|own| own.fields.iter().flat_map(|field| &field.attrs).chain(&own.attrs))
                .collect(),
        };
        for misplaced in inner.iter().filter(|own| own.path().is_ident(attribute)) {
            errors.add(misplaced, format!("`#[{attribute}(..)]` goes on the type, not inside it"));
        }
        Self::read_all(Site::of(attribute), &input.attrs, errors)
    }
}

fn names<O: Options>() -> impl Iterator<Item = &'static str> {
    O::FIELDS.iter().map(|&field| if field == "ecs" { "crate" } else { field })
}

fn listing<O: Options>(Site { attribute, place }: Site) -> String {
    let names: Vec<_> = names::<O>().map(|name| format!("`{name}`")).collect();
    format!("the options of `#[{attribute}]`{place} are {}", names.join(", "))
}

/// Words darling's refusal of `item`, which follows the items `before`, and adds the remedy.
fn explain<O: Options>(
    site: Site,
    error: darling::Error,
    item: &Meta,
    before: &[NestedMeta],
) -> Error {
    let name = darling::util::path_to_string(item.path());
    let is_known = |name: &str| names::<O>().any(|known| known == name);
    let mut before = before.iter().filter_map(|own| match own {
        NestedMeta::Meta(meta) => Some(meta),
        _ => None,
    });
    let message = if !is_known(&name) {
        let synonyms = [("without", "not"), ("ordered", "sorted"), ("ignore", "skip")];
        let synonym = synonyms.iter().find(|(other, own)| *other == name && is_known(own));
        let list = before.next_back().filter(|last| parts::lists_types(last));
        let hint = match (synonym, error.to_string().split_once("Did you mean"), list) {
            (Some((_, own)), ..) => format!(": did you mean `{own}`?"),
            (_, Some((_, suggestion)), _) => format!(": did you mean{suggestion}"),
            (.., Some(list)) if name.starts_with(char::is_uppercase) => {
                let option = darling::util::path_to_string(list.path());
                format!(": a list goes in parentheses, as `{option} = (A, B)`")
            }
            _ => String::new(),
        };
        format!("unknown option `{name}`{hint}\n{}", listing::<O>(site))
    } else if before.any(|earlier| earlier.path() == item.path()) {
        let remedy = match parts::lists_types(item) {
            true => &format!("write one list, `{name} = (A, B)`"),
            false => "remove one",
        };
        format!("the option `{name}` is listed twice: {remedy}")
    } else {
        return error.into();
    };
    Error::new_spanned(item.path(), message)
}
