//! Reading attributes' options. darling does the rest once names and types are taken care of.

use darling::FromMeta;
use darling::ast::NestedMeta;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Expr, Ident, Meta, Path, Result, Token, Type, parenthesized, token};

/// The options of one attribute.
pub trait Options: FromMeta + Default {
    const NAMES: &[&str];
    /// Those that take types.
    const OF_TYPES: &[&str] = &[];
}

/// The mistakes found so far. Expansion goes on with what could be understood.
#[derive(Default)]
pub struct Errors(Vec<Error>);

impl Errors {
    pub fn add(&mut self, at: impl ToTokens, message: impl std::fmt::Display) {
        self.0.push(Error::new_spanned(at, message));
    }

    pub fn keep<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.0.push(error)).ok()
    }

    /// The options of `#[attribute(tokens)]`. `None` if they cannot be understood.
    pub fn options<O: Options>(&mut self, attribute: &str, tokens: TokenStream) -> Option<O> {
        let mut unknown = Errors::default();
        let list =
            (|input: ParseStream<'_>| split::<O>(input, attribute, &mut unknown)).parse2(tokens);
        self.0.append(&mut unknown.0);
        let first = |errors: darling::Error| {
            errors
                .into_iter()
                .next()
                .map_or_else(|| Error::new(Span::call_site(), "bad options"), Error::from)
        };
        self.keep(list.and_then(|list| O::from_list(&list).map_err(first)))
    }

    /// The options of all the attributes with this name.
    pub fn of_attributes<O: Options>(&mut self, name: &str, attributes: &[Attribute]) -> O {
        let mut lists = Vec::new();
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident(name)) {
            match &attribute.meta {
                Meta::List(list) => lists.push(&list.tokens),
                other => self.add(
                    other,
                    format!("write `#[{name}(option, ..)]`: the options are {}", listed(O::NAMES)),
                ),
            }
        }
        self.options(name, quote!(#(#lists),*)).unwrap_or_default()
    }

    /// Takes the errors, as something that stands for a type and silences later errors about it.
    pub fn take_as_type(&mut self) -> TokenStream {
        self.0.pop().map_or(quote!(()), Error::into_compile_error)
    }
}

impl ToTokens for Errors {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(self.0.iter().map(Error::to_compile_error));
    }
}

fn listed(names: &[&str]) -> String {
    names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}

/// Splits at the commas between options. A type is not an expression, so it travels verbatim. A
/// mistyped name is reported, and then read as the one that was probably meant.
fn split<O: Options>(
    input: ParseStream<'_>,
    attribute: &str,
    errors: &mut Errors,
) -> Result<Vec<NestedMeta>> {
    let mut list = Vec::new();
    while !input.is_empty() {
        if input.parse::<Option<Token![,]>>()?.is_some() {
            continue;
        }
        let options = format!("the options of `#[{attribute}]` are {}", listed(O::NAMES));
        let written = Ident::parse_any(input)
            .map_err(|error| Error::new(error.span(), format!("expected an option: {options}")))?;
        let similarity =
            |name: &&str| (strsim::jaro_winkler(name, &written.to_string()) * 1000.0) as u32;
        let synonym = O::NAMES.iter().copied().find(|&name| name == "not" && written == "without");
        let meant = synonym.or(O::NAMES
            .iter()
            .copied()
            .max_by_key(similarity)
            .filter(|name| similarity(name) > 750));
        match meant {
            Some(name) if written == name => {}
            Some(name) => errors.add(
                &written,
                format!("unknown option `{written}`: did you mean `{name}`?\n{options}"),
            ),
            None => {
                return Err(Error::new(
                    written.span(),
                    format!("unknown option `{written}`\n{options}"),
                ));
            }
        }
        let name = meant.unwrap_or_default();
        let path = Path::from(Ident::new(name, written.span()));
        let takes_types = O::OF_TYPES.contains(&name);
        list.push(NestedMeta::Meta(match input.parse()? {
            Some(eq_token) => {
                let value = if takes_types {
                    Expr::Verbatim(verbatim::<Parts>(input)?)
                } else {
                    input.parse()?
                };
                Meta::NameValue(syn::MetaNameValue { path, eq_token, value })
            }
            None if takes_types => {
                return Err(Error::new(
                    written.span(),
                    format!("`{name}` takes a type: write `{name} = ..`"),
                ));
            }
            None => Meta::Path(path),
        }));
        if !input.is_empty() && !input.peek(Token![,]) {
            return Err(input.error(format!("expected `,` after the option `{name}`")));
        }
    }
    Ok(list)
}

/// The tokens of the next `T`.
fn verbatim<T: Parse>(input: ParseStream<'_>) -> Result<TokenStream> {
    let (ahead, mut tokens) = (input.fork(), TokenStream::new());
    ahead.parse::<T>()?;
    while input.cursor() < ahead.cursor() {
        tokens.extend([input.parse::<proc_macro2::TokenTree>()?]);
    }
    Ok(tokens)
}

/// `crate = path`.
#[derive(Clone)]
pub struct Crate(Path);

impl Crate {
    /// The module that expansions use.
    pub fn private(&self) -> TokenStream {
        quote!(#self::__private)
    }
}

impl Default for Crate {
    fn default() -> Self {
        Self(syn::parse_quote!(::ecs))
    }
}

impl FromMeta for Crate {
    fn from_expr(expr: &Expr) -> darling::Result<Self> {
        Path::from_expr(expr).map(Self)
    }
}

impl ToTokens for Crate {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.0.to_tokens(tokens);
    }
}

/// Of a derive that has no other option.
#[derive(Default, FromMeta)]
#[darling(default)]
pub struct OnlyCrate {
    #[darling(rename = "crate")]
    pub ecs: Crate,
}

impl Options for OnlyCrate {
    const NAMES: &[&str] = &["crate"];
}

/// `A`, `A as B`, or either inside `desc(..)`.
pub struct Part {
    pub component: Type,
    pub computed: Option<Type>,
    pub descending: bool,
    /// All of it, as written.
    pub tokens: TokenStream,
}

impl Part {
    pub fn plain(component: Type) -> Self {
        Self { tokens: component.to_token_stream(), component, computed: None, descending: false }
    }

    pub fn value(&self) -> &Type {
        self.computed.as_ref().unwrap_or(&self.component)
    }
}

impl Parse for Part {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        if input.peek(Ident) && input.peek2(token::Paren) {
            let (name, content): (Ident, _);
            name = input.parse()?;
            let parentheses = parenthesized!(content in input);
            if name != "desc" {
                return Err(Error::new(
                    name.span(),
                    format!("unknown wrapper `{name}`: write `desc(Type)` or a plain type"),
                ));
            }
            let inner: Self = content.parse()?;
            if inner.descending || !content.is_empty() || input.peek(Token![as]) {
                return Err(Error::new(
                    name.span(),
                    "`desc` wraps one whole part: write `desc(A)` or `desc(A as B)`",
                ));
            }
            let mut tokens = name.into_token_stream();
            parentheses.surround(&mut tokens, |tokens| inner.tokens.to_tokens(tokens));
            return Ok(Self { descending: true, tokens, ..inner });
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
        }
        Ok(part)
    }
}

/// One part, or a list in parentheses.
#[derive(Default)]
pub struct Parts(pub Vec<Part>);

impl Parse for Parts {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        if !input.peek(token::Paren) {
            return Ok(Self(vec![input.parse()?]));
        }
        let content;
        parenthesized!(content in input);
        Ok(Self(Punctuated::<Part, Token![,]>::parse_terminated(&content)?.into_iter().collect()))
    }
}

impl FromMeta for Parts {
    fn from_expr(expr: &Expr) -> darling::Result<Self> {
        Ok(syn::parse2(expr.to_token_stream())?)
    }
}

/// One type, or a list in parentheses.
#[derive(Default)]
pub struct Types(pub Vec<Type>);

impl FromMeta for Types {
    fn from_expr(expr: &Expr) -> darling::Result<Self> {
        let plain = |part: Part| match part.descending || part.computed.is_some() {
            true => Err(Error::new_spanned(
                part.tokens,
                "`as` and `desc` apply only to a key part: write a plain type here",
            )),
            false => Ok(part.component),
        };
        Ok(Self(Parts::from_expr(expr)?.0.into_iter().map(plain).collect::<Result<_>>()?))
    }
}
