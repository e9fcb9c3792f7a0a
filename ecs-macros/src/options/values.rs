//! darling's readers of plain values, for `#[darling(with = ..)]`, with messages that show the
//! right form.

use darling::util::{Flag, path_to_string};
use darling::{Error, FromMeta, Result};
use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{ExprPath, LitStr, Meta};

pub fn flag(item: &Meta) -> Result<Flag> {
    let name = path_to_string(item.path());
    let usage = format!("`{name}` takes no value: write it alone, or leave it out");
    Flag::from_meta(item).map_err(|_| Error::custom(usage).with_span(item.path()))
}

pub fn text(item: &Meta) -> Result<Option<LitStr>> {
    FromMeta::from_meta(item).map_err(|_| misuse(item, "a string", &["\"..\""]))
}

pub fn path(item: &Meta) -> Result<Option<ExprPath>> {
    FromMeta::from_meta(item).map_err(|_| misuse(item, "a path", &["some::path"]))
}

/// The option was not given the value that it `takes`, of which these are `examples`.
pub(super) fn misuse(item: &Meta, takes: &str, examples: &[&str]) -> Error {
    let name = path_to_string(item.path());
    let examples: Vec<_> = examples.iter().map(|value| format!("`{name} = {value}`")).collect();
    let error = Error::custom(format!("`{name}` takes {takes}: write {}", examples.join(" or ")));
    match value_of(item) {
        Some(value) => error.with_span(&value),
        None => error.with_span(item.path()),
    }
}

/// What follows the `=`, if anything does.
pub(super) fn value_of(item: &Meta) -> Option<TokenStream> {
    let value = item.require_name_value().ok()?.value.to_token_stream();
    (!value.is_empty()).then_some(value)
}
