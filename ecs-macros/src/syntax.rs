//! Small tools on syntax trees.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::visit_mut::VisitMut;
use syn::{Generics, Lifetime, Type};

/// Where a message about these tokens points: it starts at the first and ends at the last.
pub fn ends(tokens: &impl ToTokens) -> (Span, Span) {
    let mut spans = tokens.to_token_stream().into_iter().map(|token| token.span());
    let first = spans.next().unwrap_or_else(Span::call_site);
    (first, spans.last().unwrap_or(first))
}

/// A call whose errors point at all of `at`.
pub fn call_at(at: &impl ToTokens, function: TokenStream, arguments: TokenStream) -> TokenStream {
    let (first, last) = ends(at);
    let mut arguments = Group::new(proc_macro2::Delimiter::Parenthesis, arguments);
    arguments.set_span(last);
    let move_to_first = |mut token: TokenTree| {
        token.set_span(first);
        token
    };
    function.into_iter().map(move_to_first).chain([arguments.into()]).collect()
}

/// Tokens as a person would have typed them.
pub fn spelled(tokens: &impl ToTokens) -> String {
    let tight = [
        (" :: ", "::"),
        (":: ", "::"),
        (" < ", "<"),
        (" >", ">"),
        (" ,", ","),
        (" ;", ";"),
        ("& ", "&"),
        ("r#", ""),
    ];
    let text = tokens.to_token_stream().to_string();
    if text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        return text;
    }
    tight.iter().fold(text, |text, (loose, tight)| text.replace(loose, tight))
}

/// Whether any identifier among the tokens is one that `wanted` picks.
pub fn mentions(tokens: &impl ToTokens, wanted: &impl Fn(&Ident) -> bool) -> bool {
    tokens.to_token_stream().into_iter().any(|token| match token {
        TokenTree::Ident(ident) => wanted(&ident),
        TokenTree::Group(group) => mentions(&group.stream(), wanted),
        _ => false,
    })
}

pub fn has_type_or_const_params(generics: &Generics) -> bool {
    generics.lifetimes().count() < generics.params.len()
}

/// The type, with `new` for each lifetime that `generics` declares.
pub fn with_lifetime(ty: &Type, generics: &Generics, new: &str) -> Type {
    struct Replace<'a>(&'a Generics, &'a str);
    impl VisitMut for Replace<'_> {
        fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
            if self.0.lifetimes().any(|declared| declared.lifetime == *lifetime) {
                *lifetime = Lifetime::new(self.1, lifetime.span());
            }
        }
    }
    let mut ty = ty.clone();
    Replace(generics, new).visit_type_mut(&mut ty);
    ty
}

/// `(a, (b, ()))`, as a type or a pattern. Unlike a flat tuple, it has no longest length.
pub fn nested(items: impl DoubleEndedIterator<Item = impl ToTokens>) -> TokenStream {
    items.rfold(quote!(()), |rest, item| quote!((#item, #rest)))
}
