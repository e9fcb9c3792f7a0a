//! Splits an attribute's tokens into darling's items. darling would read each value as an
//! expression, and so end `Slots<u8, 2>` at its comma.

use proc_macro2::{TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::discouraged::Speculative;
use syn::parse::{ParseStream, Parser};
use syn::{Error, Expr, Ident, Meta, MetaNameValue, Result, Token, Type};

/// Each `name`, `name(..)` or `name = value`, or what is wrong with it.
pub fn split(tokens: TokenStream) -> Vec<Result<Meta>> {
    let all = |input: ParseStream<'_>| {
        let mut items = Vec::new();
        while !input.is_empty() {
            if input.parse::<Option<Token![,]>>()?.is_none() {
                items.push(item(input));
                while !at_end(input) {
                    input.parse::<TokenTree>()?;
                }
            }
        }
        Ok(items)
    };
    all.parse2(tokens).unwrap_or_else(|error| vec![Err(error)])
}

fn at_end(input: ParseStream<'_>) -> bool {
    input.is_empty() || input.peek(Token![,])
}

fn item(input: ParseStream<'_>) -> Result<Meta> {
    let name = Ident::parse_any(input)
        .map_err(|error| Error::new(error.span(), "expected the name of an option"))?;
    let item = if let Some(eq_token) = input.parse()? {
        Meta::NameValue(MetaNameValue { path: name.clone().into(), eq_token, value: value(input)? })
    } else if input.peek(syn::token::Paren) {
        let content;
        let delimiter = syn::MacroDelimiter::Paren(syn::parenthesized!(content in input));
        Meta::List(syn::MetaList { path: name.clone().into(), delimiter, tokens: content.parse()? })
    } else {
        Meta::Path(name.clone().into())
    };
    match at_end(input) {
        true => Ok(item),
        false => Err(input.error(format!("expected `,` after the option `{name}`"))),
    }
}

/// A literal or a path, which darling reads, or else verbatim tokens.
fn value(input: ParseStream<'_>) -> Result<Expr> {
    let mut rest = input.cursor();
    while !at_end(input) {
        let ahead = input.fork();
        let is_whole = if ahead.cursor().any_group().is_none() && ahead.parse::<Type>().is_ok() {
            input.advance_to(&ahead);
            true
        } else {
            matches!(input.parse()?, TokenTree::Literal(_) | TokenTree::Group(_))
        };
        // A name that follows is the next option, after a missing comma.
        if is_whole && input.peek(Ident) {
            break;
        }
    }
    let mut tokens = TokenStream::new();
    while let Some((token, next)) = rest.token_tree().filter(|_| rest < input.cursor()) {
        tokens.extend([token]);
        rest = next;
    }
    let literal = syn::parse2(tokens.clone()).map(Expr::Lit);
    Ok(literal
        .or_else(|_| syn::parse2(tokens.clone()).map(Expr::Path))
        .unwrap_or(Expr::Verbatim(tokens)))
}
