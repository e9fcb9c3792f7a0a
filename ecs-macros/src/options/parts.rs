//! The options that take types, for `#[darling(with = ..)]`.

use super::values::{misuse, value_of};
use crate::syntax::mentions;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Error, Ident, Meta, Result, Token, Type, parenthesized, token};

/// `A`, `A as B` or `(A, B) as C`, which `each(..)` may wrap, and then `desc(..)`.
#[derive(Clone)]
pub struct Part {
    /// One, unless it is computed.
    pub components: Vec<Type>,
    pub computed: Option<Type>,
    pub each: bool,
    pub descending: bool,
    /// All of it, as written.
    pub tokens: TokenStream,
}

impl Part {
    pub fn plain(component: Type) -> Self {
        let tokens = component.to_token_stream();
        Self { tokens, components: vec![component], computed: None, each: false, descending: false }
    }

    /// `None` for `each(A)`, where only the compiler knows it.
    pub fn value(&self) -> Option<&Type> {
        self.computed.as_ref().or(self.components.first().filter(|_| !self.each))
    }

    /// `desc(..)` or `each(..)`.
    fn wrapped(input: ParseStream<'_>) -> Result<Self> {
        let (name, content): (Ident, _);
        name = input.parse()?;
        let parentheses = parenthesized!(content in input);
        let refuse = |text: String| Err(Error::new(name.span(), text));
        if name != "desc" && name != "each" {
            return refuse(format!(
                "unknown wrapper `{name}`: write `desc(Type)`, `each(Type)` or a plain type"
            ));
        }
        let inner: Self = content.parse()?;
        let is_whole = !inner.descending && content.is_empty() && !input.peek(Token![as]);
        let mut tokens = name.to_token_stream();
        parentheses.surround(&mut tokens, |tokens| inner.tokens.to_tokens(tokens));
        match name == "each" {
            true if is_whole && !inner.each && inner.components.len() == 1 => {
                Ok(Self { each: true, tokens, ..inner })
            }
            false if is_whole => Ok(Self { descending: true, tokens, ..inner }),
            _ => refuse(format!(
                "`{name}` wraps one whole part: write `{name}(A)` or `{name}(A as B)`"
            )),
        }
    }
}

impl Parse for Part {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        if input.peek(Ident) && input.peek2(token::Paren) {
            return Self::wrapped(input);
        }
        if input.peek(Token![&]) {
            return Err(input.error("name the component itself: remove the `&`"));
        }
        let a_type = || {
            input.parse::<Type>().map_err(|error| {
                Error::new(error.span(), "expected a type, or a list of types in parentheses")
            })
        };
        let mut part = Self::plain(a_type()?);
        if let Some(keyword) = input.parse::<Option<Token![as]>>()? {
            let computed = a_type()?;
            part.tokens.extend(quote!(#keyword #computed));
            part.computed = Some(computed);
            match &part.components[0] {
                Type::Tuple(list) if !list.elems.is_empty() => {
                    part.components = list.elems.iter().cloned().collect()
                }
                Type::Paren(one) => part.components = vec![(*one.elem).clone()],
                _ => {}
            }
        }
        Ok(part)
    }
}

/// One part, or a list in parentheses.
fn list(input: ParseStream<'_>) -> Result<Vec<Part>> {
    if input.peek(token::Bracket) {
        return Err(input.error("a list goes in parentheses: write `(A, B)`"));
    }
    if !input.peek(token::Paren) || input.peek2(Token![as]) {
        return Ok(vec![input.parse()?]);
    }
    let content;
    parenthesized!(content in input);
    Ok(Punctuated::<Part, Token![,]>::parse_terminated(&content)?.into_iter().collect())
}

/// An option that takes key parts.
pub fn parts(item: &Meta) -> darling::Result<Vec<Part>> {
    let value = value_of(item).ok_or_else(|| misuse(item, "types", &["A", "(A, B)"]))?;
    Ok(list.parse2(value)?)
}

/// An option that takes `A`, `A as B` or `(A, B) as C`.
pub fn amount(item: &Meta) -> darling::Result<Option<Part>> {
    match parts(item) {
        Ok(parts) if matches!(&parts[..], [one] if !one.each && !one.descending) => {
            Ok(parts.into_iter().next())
        }
        _ => Err(misuse(item, "one amount", &["A", "A as B"])),
    }
}

/// An option that takes plain types.
pub fn types(item: &Meta) -> darling::Result<Vec<Type>> {
    let plain = |mut part: Part| match part.descending || part.each || part.computed.is_some() {
        true => Err(darling::Error::custom(
            "`as`, `desc` and `each` apply only to a key part: write a plain type here",
        )
        .with_span(&part.tokens)),
        false => Ok(part.components.remove(0)),
    };
    parts(item)?.into_iter().map(plain).collect()
}

/// Whether an option's value looks like types, and so not like the path of a crate or a function.
pub(super) fn lists_types(item: &Meta) -> bool {
    let is_type_name = |word: &Ident| word.to_string().starts_with(char::is_uppercase);
    parts(item).is_ok_and(|parts| parts.iter().any(|part| mentions(&part.tokens, &is_type_name)))
}
