//! Which options an attribute has, and what to tell a user who gets one wrong.

use super::{Given, Options, parts};
use crate::errors::Errors;
use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use syn::ext::IdentExt;
use syn::parse::discouraged::Speculative;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Data, DeriveInput, Error, Ident, LitStr, Meta, Result, Token};

/// What follows an option's name.
#[derive(Clone, Copy, PartialEq)]
pub enum Takes {
    Nothing,
    Parts,
    Types,
    Text,
    Path,
}

pub struct Grammar {
    pub attribute: &'static str,
    /// Such as " on a field", if the attribute has other options elsewhere.
    pub place: &'static str,
    pub options: &'static [(&'static str, Takes)],
}

impl Grammar {
    /// The options among `tokens` that can be understood. Only the first mistake is reported, as
    /// the others may follow from it.
    pub fn read(&self, tokens: TokenStream, errors: &mut Errors) -> Options {
        if tokens.is_empty() {
            return Options::default();
        }
        let (mut list, mut mistakes) = (Options::default(), Vec::new());
        let all = |input: ParseStream<'_>| {
            while !input.is_empty() {
                if input.parse::<Option<Token![,]>>()?.is_none() {
                    mistakes.extend(self.option(input, &mut list).err());
                    while !at_end(input) {
                        input.parse::<TokenTree>()?;
                    }
                }
            }
            Ok(())
        };
        let parsed = all.parse2(tokens);
        errors.keep(mistakes.into_iter().next().map_or(parsed, Err));
        list
    }

    /// The options of all the attributes with this name.
    pub fn read_all(&self, all: &[Attribute], errors: &mut Errors) -> Options {
        let mut lists = Vec::new();
        for attribute in all.iter().filter(|own| own.path().is_ident(self.attribute)) {
            match &attribute.meta {
                Meta::List(list) => lists.push(&list.tokens),
                other => errors.add(
                    other,
                    format!("write `#[{}(option, ..)]`\n{}", self.attribute, self.listing()),
                ),
            }
        }
        self.read(quote!(#(#lists),*), errors)
    }

    /// The options of a derive's attribute that has no meaning inside the type.
    pub fn read_type(&self, input: &DeriveInput, errors: &mut Errors) -> Options {
        let inner: Vec<_> = match &input.data {
            Data::Struct(data) => data.fields.iter().flat_map(|field| &field.attrs).collect(),
            Data::Union(data) => data.fields.named.iter().flat_map(|field| &field.attrs).collect(),
            Data::Enum(data) => (data.variants.iter())
                .flat_map(|own| own.fields.iter().flat_map(|field| &field.attrs).chain(&own.attrs))
                .collect(),
        };
        for misplaced in inner.iter().filter(|own| own.path().is_ident(self.attribute)) {
            let Self { attribute, .. } = self;
            errors.add(misplaced, format!("`#[{attribute}(..)]` goes on the type, not inside it"));
        }
        self.read_all(&input.attrs, errors)
    }

    /// Adds the next option to `list`. Where the user's meaning is plain it does so despite a
    /// mistake, so that no other error follows.
    fn option(&self, input: ParseStream<'_>, list: &mut Options) -> Result<()> {
        let written = Ident::parse_any(input).map_err(|error| {
            Error::new(error.span(), format!("expected an option\n{}", self.listing()))
        })?;
        let refuse = |message: String| Error::new(written.span(), message);
        let unknown =
            |hint: &str| refuse(format!("unknown option `{written}`{hint}\n{}", self.listing()));
        let Some((name, takes)) = self.closest(&written.to_string()) else {
            return Err(match list.0.last() {
                Some((option, Given::Parts(_))) if is_type_name(&written) && at_end(input) => {
                    unknown(&format!(": a list goes in parentheses, as `{option} = (A, B)`"))
                }
                _ => unknown(""),
            });
        };
        if list.find(name).is_some() {
            let remedy = match takes {
                Takes::Parts | Takes::Types => &format!("write one list, `{name} = (A, B)`"),
                _ => "remove one",
            };
            return Err(refuse(format!("the option `{name}` is listed twice: {remedy}")));
        }

        let added = add(input, Ident::new(name, written.span()), takes, list);
        if written != name {
            return Err(unknown(&format!(": did you mean `{name}`?")));
        }
        added?;
        match at_end(input) {
            true => Ok(()),
            false => Err(input.error(format!("expected `,` after the option `{name}`"))),
        }
    }

    /// The option that was probably meant.
    fn closest(&self, written: &str) -> Option<(&'static str, Takes)> {
        let meant = match written {
            "without" => "not",
            "ordered" => "sorted",
            "ignore" => "skip",
            other => other,
        };
        let likeness = |name| strsim::jaro_winkler(name, meant);
        let alike = self.options.iter().copied().filter(|option| likeness(option.0) > 0.8);
        alike.max_by(|one, other| likeness(one.0).total_cmp(&likeness(other.0)))
    }

    fn listing(&self) -> String {
        let names: Vec<_> = self.options.iter().map(|(name, _)| format!("`{name}`")).collect();
        format!("the options of `#[{}]`{} are {}", self.attribute, self.place, names.join(", "))
    }
}

fn at_end(input: ParseStream<'_>) -> bool {
    input.is_empty() || input.peek(Token![,])
}

fn is_type_name(word: &Ident) -> bool {
    word.to_string().starts_with(char::is_uppercase)
}

/// Reads what follows the option's name, and adds both to `list`.
fn add(input: ParseStream<'_>, name: Ident, takes: Takes, list: &mut Options) -> Result<()> {
    let usage = match takes {
        Takes::Nothing => format!("`{name}` takes no value: write it alone, or leave it out"),
        Takes::Parts | Takes::Types => {
            format!("`{name}` takes types: write `{name} = A` or `{name} = (A, B)`")
        }
        Takes::Text => format!("`{name}` takes a string: write `{name} = \"..\"`"),
        Takes::Path => format!("`{name}` takes a path: write `{name} = some::path`"),
    };
    let misuse = Error::new(name.span(), &usage);
    let has_value = input.parse::<Option<Token![=]>>()?.is_some();
    if takes == Takes::Nothing {
        list.0.push((name, Given::Nothing));
        return if has_value { Err(misuse) } else { Ok(()) };
    }
    if !has_value || at_end(input) {
        return Err(misuse);
    }
    let misuse = Error::new(input.span(), usage);
    let ahead = input.fork();
    let given = match takes {
        Takes::Parts => Given::Parts(parts::parts(&ahead)?),
        Takes::Types => Given::Parts(parts::types(&ahead)?),
        Takes::Text if input.peek(Ident) => {
            let word: Ident = input.parse()?;
            list.0.push((name, Given::Text(LitStr::new(&word.to_string(), word.span()))));
            return Err(misuse);
        }
        Takes::Text => Given::Text(ahead.parse().or(Err(misuse))?),
        _ => Given::Path(ahead.parse().or(Err(misuse))?),
    };
    input.advance_to(&ahead);
    list.0.push((name, given));
    Ok(())
}
