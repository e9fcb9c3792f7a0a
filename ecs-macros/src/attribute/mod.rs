//! The attribute macros. Each hands its input to the runtime's rules as a constant, and raises the
//! verdict at the item that is to blame.

mod index;
mod relation;
mod schedule;
mod system;

pub use index::index;
pub use relation::relation;
pub use schedule::schedule;
pub use system::{finalizer, initializer, observer, system};

use crate::names::Names;
use crate::syntax::call_at;
use proc_macro2::TokenStream;
use quote::quote;

/// Statements that fail the build at the item that `refusal` blames, if it is `Some`. An empty item is
/// never to blame.
fn raise(
    names: &Names,
    refusal: TokenStream,
    items: impl Iterator<Item = TokenStream>,
) -> TokenStream {
    let (ecs, verdict) = (&names.ecs, names.own("refusal"));
    let raises = items.enumerate().filter(|(_, item)| !item.is_empty()).map(|(number, item)| {
        call_at(&item, quote!(#ecs::__private::Refusal::raise), quote!(&#verdict, #number))
    });
    quote! {
        let #verdict = #refusal;
        #(#raises;)*
    }
}
