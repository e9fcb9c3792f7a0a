//! The code that reaches the handles in a type's fields.
//!
//! A type's spelling only says how deep to look. What is there is for the compiler to say.

use super::repr::is_packed;
use crate::errors::Errors;
use crate::names::Names;
use crate::options::{self, Options, Site, options};
use crate::syntax::spelled;
use darling::FromMeta;
use darling::util::Flag;
use proc_macro2::TokenStream;
use quote::quote;
use syn::{
    Data, DeriveInput, ExprPath, Fields, GenericArgument, Generics, Ident, Member, PathArguments,
    Type, parse_quote,
};

options! {
    #[derive(Default, FromMeta)]
    #[darling(default)]
    struct MapOptions {
        #[darling(rename = "crate", with = options::path)]
        ecs: Option<ExprPath>,
    }
}

options! {
    #[derive(Default, FromMeta)]
    #[darling(default)]
    struct FieldOptions {
        #[darling(with = options::flag)]
        skip: Flag,
    }
}

pub fn map_entities(input: &DeriveInput, errors: &mut Errors) -> TokenStream {
    let options = MapOptions::read_type("map_entities", input, errors);
    let names = Names::new(options.ecs.as_ref(), input);
    let (ecs, private, import, ident) = (&names.ecs, &names.private, names.import(), &input.ident);
    let mut generics = input.generics.clone();
    for parameter in input.generics.type_params().map(|parameter| &parameter.ident) {
        generics.make_where_clause().predicates.push(parse_quote!(#parameter: #ecs::MapEntities));
    }
    let mapper = Mapper { input, names: &names, open_parameters: false };
    let (method, argument) = (mapper.method(errors), names.own("argument"));
    let (parameters, arguments, predicates) = generics.split_for_impl();
    // `MapFields` may be taken by another derive, so the walk stands in an impl of its own.
    quote! {
        #import
        impl #parameters #private::DerivedMapping for #ident #arguments #predicates { #method }
        #[automatically_derived]
        impl #parameters #ecs::MapEntities for #ident #arguments #predicates {
            fn map_entities(&mut self, #argument: #private::Map<'_>) {
                #private::DerivedMapping::visit_fields(#private::Visit::Value(self, #argument));
            }

            fn survey(#argument: &mut #private::Survey) {
                <Self as #private::DerivedMapping>::visit_fields(#private::Visit::Type(#argument));
            }
        }
    }
}

/// For `Component` and `Key`. It follows the import of `names`.
pub(super) fn map_fields(
    input: &DeriveInput,
    generics: &Generics,
    names: &Names,
    errors: &mut Errors,
) -> TokenStream {
    let (private, ident) = (&names.private, &input.ident);
    let items = Mapper { input, names, open_parameters: true }.method(errors);
    let items = items.map(|method| quote!(const ANY: ::core::primitive::bool = true; #method));
    if generics.params.is_empty() && generics.where_clause.is_none() {
        return quote!(impl #private::MapFields for #ident { #items });
    }
    let mut generics = generics.clone();
    generics.make_where_clause().predicates.push(parse_quote!(Self: 'static));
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
    /// `None` if no field needs a visit.
    fn method(&self, errors: &mut Errors) -> Option<TokenStream> {
        let (mut body, mut misplaced) = (Vec::new(), Vec::from_iter(&self.input.attrs));
        match &self.input.data {
            Data::Struct(data) => body = self.fields(None, &data.fields, errors),
            Data::Union(data) => {
                body = self.fields(None, &Fields::Named(data.fields.clone()), errors)
            }
            Data::Enum(data) => {
                for variant in &data.variants {
                    body.extend(self.fields(Some(&variant.ident), &variant.fields, errors));
                    misplaced.extend(&variant.attrs);
                }
            }
        }
        for attribute in misplaced.iter().filter(|one| one.path().is_ident("entities")) {
            errors.add(attribute, "`#[entities(skip)]` goes on a field");
        }
        body.first()?;
        let (private, visit) = (&self.names.private, self.names.own("visit"));
        Some(quote! {
            #[allow(irrefutable_let_patterns, unused_mut)]
            fn visit_fields(mut #visit: #private::Visit<'_, Self>) {
                use #private::NoParts as _;
                if #visit.enter() { #(#body)* }
            }
        })
    }

    fn fields(
        &self,
        variant: Option<&Ident>,
        fields: &Fields,
        errors: &mut Errors,
    ) -> Vec<TokenStream> {
        let field = |(field, member): (&syn::Field, Member)| {
            let is_skipped = field.attrs.iter().any(|one| one.path().is_ident("entities"))
                && FieldOptions::read_all(Site::of("entities"), &field.attrs, errors)
                    .skip
                    .is_present();
            (!is_skipped && !is_spelled_with(&field.ty, &[]))
                .then(|| self.field(variant, &member, &field.ty))
        };
        fields.iter().zip(fields.members()).filter_map(field).collect()
    }

    fn field(&self, variant: Option<&Ident>, member: &Member, ty: &Type) -> TokenStream {
        let (private, ident) = (&self.names.private, &self.input.ident);
        let (visit, part, inside) =
            (self.names.own("visit"), self.names.own("part"), self.visit(ty));
        let variant = variant.map(|variant| quote!(::#variant));
        let name = format!("{}.{}", spelled(&quote!(#ident #variant)), spelled(member));
        let is_union = matches!(self.input.data, Data::Union(_));
        if !is_union && !is_packed(self.input) {
            return quote! {
                #visit.field(#name, |#part| {
                    if let Self #variant { #member: #part, .. } = #part { ::core::option::Option::Some(#part) }
                    else { ::core::option::Option::None }
                }, |mut #visit| { #inside });
            };
        }
        // An unaligned field can only be copied out and back.
        if !is_union && is_spelled_with(ty, &["Entity", "Option"]) {
            return quote! {
                #visit.copied(#name, |#part| #part.#member, |#part, #visit| #part.#member = #visit, |mut #visit| { #inside });
            };
        }
        quote!(#private::out_of_reach::<_, #ty>(&mut #visit, #name);)
    }

    /// Uses up the variable `visit`, a `Visit` of this type.
    fn visit(&self, ty: &Type) -> TokenStream {
        if let Type::Group(syn::TypeGroup { elem, .. }) | Type::Paren(syn::TypeParen { elem, .. }) =
            ty
        {
            return self.visit(elem);
        }
        let (private, visit) = (&self.names.private, self.names.own("visit"));
        let is_parameter =
            |one: &syn::TypeParam| matches!(ty, Type::Path(ty) if ty.path.is_ident(&one.ident));
        let whole =
            match self.open_parameters && self.input.generics.type_params().any(is_parameter) {
                true => quote!(#private::rank(&#visit).parameter(#visit)),
                false => quote!(#private::rank(&#visit).visit(#visit)),
            };
        // A pointer to a trait object may have an impl of its own, and std's containers of handles do.
        let parts = parts(ty);
        if parts.is_empty()
            || matches!(parts[..], [Type::TraitObject(_)])
            || is_spelled_with(ty, &["Entity", "Option", "Vec", "String"])
        {
            return whole;
        }
        let part = |n: usize| quote!(#private::Parts::<#n, _>(#visit.again()));
        let (first, beyond) = (part(0), part(parts.len()));
        let inside = parts.iter().enumerate().map(|(n, ty)| {
            let (part, inside) = (part(n), self.visit(ty));
            quote!(#part.each(|mut #visit| { #inside });)
        });
        // Behind an alias, a container may have more parts than are spelled, or other ones.
        quote!(if #first.exist() && !#beyond.exist() { #(#inside)* } else { #whole })
    }
}

/// Whether it names only primitive types and these. Most fields are primitive, and then cost
/// `cargo check` nothing.
fn is_spelled_with(ty: &Type, others: &[&str]) -> bool {
    const PRIMITIVE: [&str; 17] = [
        "u32", "f32", "i32", "bool", "u8", "u64", "f64", "usize", "u16", "i64", "i16", "i8",
        "char", "str", "u128", "i128", "isize",
    ];
    let is_known = |word: &Ident| {
        let word = word.to_string();
        PRIMITIVE.contains(&&*word) || others.contains(&&*word)
    };
    match ty {
        Type::Array(array) => is_spelled_with(&array.elem, others),
        Type::Path(path) if path.qself.is_none() => path.path.segments.last().is_some_and(|last| {
            is_known(&last.ident) && parts(ty).into_iter().all(|part| is_spelled_with(part, others))
        }),
        Type::Group(_) | Type::Tuple(_) => {
            parts(ty).into_iter().all(|part| is_spelled_with(part, others))
        }
        _ => false,
    }
}

/// Or a `bool` or a `char`.
pub(super) fn is_number(ty: &Type) -> bool {
    matches!(ty, Type::Path(path) if !path.path.is_ident("str")) && is_spelled_with(ty, &[])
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
