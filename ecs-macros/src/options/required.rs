//! The option `requires`, for `#[darling(with = ..)]`.

use super::values::{misuse, value_of};
use crate::syntax::spelled;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Error, Expr, Meta, Result, Token, Type, parenthesized, token};

/// `A` or `A = value`.
pub struct Requirement {
    pub component: Type,
    pub value: Option<Expr>,
}

impl Parse for Requirement {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let ahead = input.fork();
        let is_whole = |ty: &Type| {
            matches!(ty, Type::Path(_) | Type::Group(_))
                && (ahead.is_empty() || ahead.peek(Token![,]) || ahead.peek(Token![=]))
        };
        if ahead.parse().is_ok_and(|ty| is_whole(&ty)) {
            let component = input.parse()?;
            let has_value = input.parse::<Option<Token![=]>>()?.is_some();
            return Ok(Self { component, value: has_value.then(|| input.parse()).transpose()? });
        }
        let value: Expr = input.parse()?;
        let path = match &value {
            Expr::Call(call) => spelled(&call.func),
            Expr::Struct(literal) => spelled(&literal.path),
            _ => String::new(),
        };
        let example = match path.is_empty() || path.contains("::") {
            true => "Health = Health(3), Vel".into(),
            false => format!("{path} = {}", spelled(&value)),
        };
        let message = "`requires` lists types, each of which may be given a value";
        Err(Error::new_spanned(value, format!("{message}\nwrite `requires = ({example})`")))
    }
}

pub fn requirements(item: &Meta) -> darling::Result<Vec<Requirement>> {
    let list = |input: ParseStream<'_>| {
        if !input.peek(token::Paren) {
            return Ok(vec![input.parse()?]);
        }
        let content;
        parenthesized!(content in input);
        Ok(content.parse_terminated(Requirement::parse, Token![,])?.into_iter().collect())
    };
    let value = value_of(item).ok_or_else(|| misuse(item, "types", &["A", "(A, B = B(3))"]))?;
    Ok(list.parse2(value)?)
}
