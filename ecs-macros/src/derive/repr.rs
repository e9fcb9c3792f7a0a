//! What a type's `#[repr(..)]` says. It only chooses a form or a message: soundness rests on the
//! compiler, which sees the real type.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::visit_mut::VisitMut;
use syn::{DataEnum, DeriveInput, Ident, Meta, Token, parse_quote};

/// The words in the type's `#[repr(..)]`.
fn repr(input: &DeriveInput) -> impl Iterator<Item = Ident> {
    let lists = input.attrs.iter().filter(|attribute| attribute.path().is_ident("repr"));
    let hints = lists.filter_map(|list| {
        list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated).ok()
    });
    hints.flatten().filter_map(|hint| hint.path().get_ident().cloned())
}

pub fn is_packed(input: &DeriveInput) -> bool {
    repr(input).any(|word| word == "packed")
}

/// A constant `name` of all the discriminants, if any is written out.
pub fn discriminants(input: &DeriveInput, data: &DataEnum, name: &Ident) -> Option<TokenStream> {
    struct NameSelf<'a>(&'a Ident);
    impl VisitMut for NameSelf<'_> {
        fn visit_ident_mut(&mut self, ident: &mut Ident) {
            if ident == "Self" {
                ident.clone_from(self.0);
            }
        }
    }
    data.variants.iter().find(|variant| variant.discriminant.is_some())?;
    let integer = repr(input)
        .find(|word| word.to_string().starts_with(['i', 'u']))
        .unwrap_or_else(|| parse_quote!(isize));
    let flip = (integer == "u128").then(|| quote!(^ ::core::primitive::i128::MIN));
    let mut base = quote!(0);
    let mut steps = 0_i128;
    let count = data.variants.len();
    let values = data.variants.iter().map(|variant| {
        if let Some((_, mut value)) = variant.discriminant.clone() {
            NameSelf(&input.ident).visit_expr_mut(&mut value);
            (base, steps) = (value.into_token_stream(), 0);
        }
        steps += 1;
        quote!((::core::convert::identity::<::core::primitive::#integer>(#base) as ::core::primitive::i128 #flip) + (#steps - 1))
    });
    Some(quote!(const #name: [::core::primitive::i128; #count] = [#(#values),*];))
}
