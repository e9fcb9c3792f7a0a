//! The code that reaches the handles in a type's fields.
//!
//! A type's spelling only says how deep to look. What is there is for the compiler to say.

use super::repr::is_packed;
use crate::errors::Errors;
use crate::names::Names;
use crate::options::{self, Options, options};
use crate::syntax::mentions;
use darling::FromMeta;
use proc_macro2::TokenStream;
use quote::quote;
use syn::{
    Data, DeriveInput, ExprPath, Fields, GenericArgument, Generics, Ident, PathArguments, Type,
    parse_quote,
};

options! {
    #[derive(Default, FromMeta)]
    #[darling(default)]
    struct MapOptions {
        #[darling(rename = "crate", with = options::path)]
        ecs: Option<ExprPath>,
    }
}

pub fn map_entities(input: &DeriveInput, errors: &mut Errors) -> TokenStream {
    let options = MapOptions::read_type("map_entities", input, errors);
    let names = Names::new(options.ecs.as_ref(), input);
    let (ecs, import, ident) = (&names.ecs, names.import(), &input.ident);
    let mut generics = input.generics.clone();
    for parameter in input.generics.type_params().map(|parameter| &parameter.ident) {
        generics.make_where_clause().predicates.push(parse_quote!(#parameter: #ecs::MapEntities));
    }
    let mapper = Mapper { input, names: &names, open_parameters: false };
    let method = mapper.method(quote!(map_entities), &mapper.body());
    let (parameters, arguments, predicates) = generics.split_for_impl();
    quote! {
        #import
        #[automatically_derived]
        impl #parameters #ecs::MapEntities for #ident #arguments #predicates { #method }
    }
}

/// For `Component` and `Key`. It follows the import of `names`.
pub(super) fn map_fields(input: &DeriveInput, generics: &Generics, names: &Names) -> TokenStream {
    let mapper = Mapper { input, names, open_parameters: true };
    let (private, ident, body) = (&names.private, &input.ident, mapper.body());
    let items = (!body.is_empty()).then(|| {
        let method = mapper.method(quote!(map_fields), &body);
        quote!(const ANY: ::core::primitive::bool = true; #method)
    });
    let mut generics = generics.clone();
    if !generics.params.is_empty() {
        generics.make_where_clause().predicates.push(parse_quote!(Self: 'static));
    }
    let (parameters, arguments, predicates) = generics.split_for_impl();
    quote!(impl #parameters #private::MapFields for #ident #arguments #predicates { #items })
}

struct Mapper<'a> {
    input: &'a DeriveInput,
    names: &'a Names,
    /// Whether the type's parameters may be anything.
    open_parameters: bool,
}

impl Mapper<'_> {
    fn method(&self, name: TokenStream, body: &TokenStream) -> TokenStream {
        let (private, map) = (&self.names.private, self.names.own("map"));
        quote! {
            fn #name(&mut self, #map: #private::Map<'_>) {
                use #private::NoHandles as _;
                #body
            }
        }
    }

    fn body(&self) -> TokenStream {
        match &self.input.data {
            Data::Struct(data) if is_packed(self.input) => self.packed(&data.fields),
            Data::Struct(data) => self.variant(quote!(Self), &data.fields),
            Data::Enum(data) => {
                let variant = |syn::Variant { ident, fields, .. }: &_| {
                    self.variant(quote!(Self::#ident), fields)
                };
                data.variants.iter().map(variant).collect()
            }
            Data::Union(data) => {
                data.fields.named.iter().filter_map(|field| self.out_of_reach(&field.ty)).collect()
            }
        }
    }

    fn variant(&self, path: TokenStream, fields: &Fields) -> TokenStream {
        let part = self.names.own("part");
        let field = |(field, member): (&syn::Field, _)| {
            let visit = self.visit(&field.ty)?;
            Some(
                quote!(#[allow(irrefutable_let_patterns)] if let #path { #member: #part, .. } = self { #visit }),
            )
        };
        fields.iter().zip(fields.members()).filter_map(field).collect()
    }

    /// A field can only be copied out and back, so it is reached if it is made of handles alone.
    fn packed(&self, fields: &Fields) -> TokenStream {
        fn is_handles(ty: &Type) -> bool {
            let named = |name| matches!(ty, Type::Path(own) if own.path.segments.last().is_some_and(|last| last.ident == name));
            let is_copied = named("Option") || matches!(ty, Type::Array(_) | Type::Group(_));
            named("Entity") || is_copied && parts(ty).into_iter().all(is_handles)
        }
        let (part, copy) = (self.names.own("part"), self.names.own("copy"));
        let field = |(field, member): (&syn::Field, syn::Member)| {
            if !is_handles(&field.ty) {
                return self.out_of_reach(&field.ty);
            }
            let visit = self.visit(&field.ty)?;
            Some(
                quote!(let mut #copy = self.#member; let #part = &mut #copy; #visit self.#member = #copy;),
            )
        };
        fields.iter().zip(fields.members()).filter_map(field).collect()
    }

    fn out_of_reach(&self, ty: &Type) -> Option<TokenStream> {
        let private = &self.names.private;
        (!is_plain(ty)).then(|| quote!(#private::Type::<#ty>::out_of_reach();))
    }

    /// Maps the variable `part`, a `&mut` of this type.
    fn visit(&self, ty: &Type) -> Option<TokenStream> {
        if is_plain(ty) {
            return None;
        }
        if let Type::Group(syn::TypeGroup { elem, .. }) | Type::Paren(syn::TypeParen { elem, .. }) =
            ty
        {
            return self.visit(elem);
        }
        let (private, part, map) =
            (&self.names.private, self.names.own("part"), self.names.own("map"));
        let field = |n: usize| quote!(#private::Field::<#n, _>(&mut *#part));
        let (whole, parts) = (field(0), parts(ty));
        let opaque = quote!(#private::opaque(&*#part).map(#part, #map););
        // Behind an alias, a container may have more parts than are spelled, or other ones.
        let container = (!parts.is_empty()).then(|| {
            let beyond = field(parts.len());
            let inside = parts.iter().enumerate().map(|(n, ty)| {
                let (holder, visit) = (field(n), self.visit(ty).unwrap_or_else(|| opaque.clone()));
                quote!(#holder.each_part(|#part| { #visit });)
            });
            quote!(if #whole.has_part() && !#beyond.has_part() { #(#inside)* } else)
        });
        let is_parameter =
            |own: &syn::TypeParam| matches!(ty, Type::Path(ty) if ty.path.is_ident(&own.ident));
        let is_open = self.open_parameters && self.input.generics.type_params().any(is_parameter);
        let open = is_open.then(|| quote!(|| #whole.if_entity(#map)));
        Some(quote! {
            if #whole.by_impl(#map) || #whole.by_derive(#map) #open {} else #container { #opaque }
        })
    }
}

/// Most fields are plainly without handles of their own, and then cost `cargo check` nothing.
fn is_plain(ty: &Type) -> bool {
    const PLAIN: [&str; 21] = [
        "bool", "char", "str", "String", "f32", "f64", "u8", "u16", "u32", "u64", "u128", "usize",
        "i8", "i16", "i32", "i64", "i128", "isize", "Option", "Vec", "Box",
    ];
    matches!(ty, Type::Reference(_) | Type::Ptr(_))
        || !mentions(ty, &|word: &Ident| !PLAIN.iter().any(|plain| word == plain))
}

/// The types that a type is spelled with.
fn parts(ty: &Type) -> Vec<&Type> {
    match ty {
        Type::Array(syn::TypeArray { elem, .. })
        | Type::Slice(syn::TypeSlice { elem, .. })
        | Type::Group(syn::TypeGroup { elem, .. }) => vec![elem],
        Type::Tuple(tuple) => tuple.elems.iter().collect(),
        Type::Path(path) => match path.path.segments.last().map(|last| &last.arguments) {
            Some(PathArguments::AngleBracketed(list)) => {
                let types = list.args.iter().filter_map(|argument| match argument {
                    GenericArgument::Type(ty) => Some(ty),
                    _ => None,
                });
                types.collect()
            }
            _ => Vec::new(),
        },
        _ => Vec::new(),
    }
}
