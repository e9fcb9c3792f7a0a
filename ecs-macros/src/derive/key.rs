//! The `Key` impl of `#[derive(Key)]` and `#[derive(Component)]`.
//!
//! A field that is no key value does not fail here. It makes the type's facts say so, and an index
//! that uses the type is refused.

use super::{is_packed, repr};
use crate::errors::Errors;
use crate::options::{Grammar, Options, Takes};
use crate::syntax::{call_at, ends, mentions, spelled};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::visit_mut::VisitMut;
use syn::{Data, DataEnum, DeriveInput, ExprPath, Fields, Ident, Member, Type, parse_quote};

const ON_TYPE: Grammar = Grammar {
    attribute: "key",
    place: " on a type",
    options: &[("unordered", Takes::Nothing), ("crate", Takes::Path)],
};

const ON_FIELD: Grammar = Grammar {
    attribute: "key",
    place: " on a field",
    options: &[("skip", Takes::Nothing), ("with", Takes::Path)],
};

/// A field that is not skipped.
struct Field<'a> {
    member: Member,
    binding: Ident,
    ty: &'a Type,
    with: Option<ExprPath>,
}

fn keyed_fields<'a>(fields: &'a Fields, errors: &mut Errors) -> Vec<Field<'a>> {
    let keyed = |(number, (field, member)): (usize, (&'a syn::Field, Member))| {
        let options = ON_FIELD.read_all(&field.attrs, errors);
        let skip = options.flag("skip").is_some();
        let with = options.path("with").cloned();
        if let Some(with) = with.as_ref().filter(|_| skip) {
            errors.add(
                with,
                "a field with `skip` is not keyed, so `with` would do nothing: remove one",
            );
        }
        (!skip).then(|| Field {
            member,
            binding: format_ident!("__field{number}"),
            ty: &field.ty,
            with,
        })
    };
    fields.iter().zip(fields.members()).enumerate().filter_map(keyed).collect()
}

/// The three items of the impl, for a whole type or for some fields.
struct Encoding {
    facts: TokenStream,
    schema: TokenStream,
    encode: TokenStream,
}

struct Expander {
    packed: bool,
}

impl Expander {
    /// In a packed struct the field is read from `self`, and elsewhere from its binding.
    fn field(&self, Field { member, binding, ty, with }: &Field<'_>) -> Encoding {
        if let Some(with) = with {
            let ask = quote!(__ecs::returned::<#ty, _>);
            let value = Ident::new("__value", ends(with).0);
            // The same call each time, so that the compiler reports a mistake once.
            let returned = call_at(with, ask, quote!(&|#value| #with(#value)));
            let field = if self.packed { quote!(&{ self.#member }) } else { quote!(#binding) };
            return Encoding {
                facts: quote!(#returned.0),
                schema: quote!(#returned.1()),
                encode: quote!({ let #value = #field; let #value = #with(#value); __ecs::Key::encode(&#value, __sink) }),
            };
        }
        let (questions, encode) = match self.packed {
            true => (
                quote!(Unaligned),
                quote!(unsafe { __ecs::Unaligned::<#ty>::encode_unaligned(&raw const self.#member, __sink) }),
            ),
            false => (quote!(Type), quote!(__ecs::Type::<#ty>::encode(#binding, __sink))),
        };
        let name = spelled(member);
        let facts = quote!(__ecs::field_facts(#name, __ecs::#questions::<#ty>::KEY_FACTS, __ecs::Type::<#ty>::IS_ARC));
        Encoding { facts, schema: quote!(__ecs::#questions::<#ty>::schema()), encode }
    }

    /// The schemas come as an array.
    fn fields(&self, fields: &[Field<'_>]) -> Encoding {
        let each: Vec<_> = fields.iter().map(|field| self.field(field)).collect();
        let facts = each.iter().map(|own| &own.facts);
        let schemas = each.iter().map(|own| &own.schema);
        let encodes = each.iter().map(|own| &own.encode);
        Encoding {
            facts: quote!(__ecs::Facts::of_fields(&[#(#facts),*])),
            schema: quote!([#(#schemas),*]),
            encode: quote!(#(#encodes;)*),
        }
    }

    fn pattern(fields: &[Field<'_>]) -> TokenStream {
        let bindings = fields.iter().map(|Field { member, binding, .. }| quote!(#member: #binding));
        quote!({ #(#bindings,)* .. })
    }

    fn of_struct(&self, fields: &[Field<'_>]) -> Encoding {
        let Encoding { facts, schema, encode } = self.fields(fields);
        let pattern = Self::pattern(if self.packed { &[] } else { fields });
        Encoding {
            facts: if fields.is_empty() { quote!(__ecs::Facts::NOT_DATA) } else { facts },
            schema: quote!(__ecs::struct_schema(#schema)),
            encode: quote!(let Self #pattern = self; #encode),
        }
    }

    /// `ranked` says that the discriminants are not in the order of declaration.
    fn of_enum(&self, data: &DataEnum, variants: &[Vec<Field<'_>>], ranked: bool) -> Encoding {
        let count = variants.len();
        let mut all_facts = Vec::new();
        let mut schemas = Vec::new();
        let mut arms = Vec::new();
        for (number, (variant, fields)) in data.variants.iter().zip(variants).enumerate() {
            let Encoding { facts, schema, encode } = self.fields(fields);
            let pattern = Self::pattern(fields);
            let (ident, name) = (&variant.ident, spelled(&variant.ident));
            let rank = if ranked {
                quote!(const { __ecs::variant_rank(&__DISCRIMINANTS, #number) })
            } else {
                quote!(#number)
            };
            schemas.push(quote!((#rank, __ecs::Variant::new(#name, #schema))));
            arms.push(quote! {
                Self::#ident #pattern => __ecs::encode_variant(__sink, (<Self as __ecs::Key>::FACTS, #count), (const { #facts }, #rank), |__sink| { #encode }),
            });
            all_facts.push(facts);
        }
        Encoding {
            facts: quote!(__ecs::Facts::of_variants(&[#(#all_facts),*])),
            schema: quote!(__ecs::enum_schema([#(#schemas),*])),
            encode: if count == 0 { quote!() } else { quote!(match self { #(#arms)* }) },
        }
    }
}

/// A constant of all the discriminants, if any is written out.
fn discriminants(input: &DeriveInput, data: &DataEnum) -> Option<TokenStream> {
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
    Some(quote!(const __DISCRIMINANTS: [::core::primitive::i128; #count] = [#(#values),*];))
}

pub fn key(input: &DeriveInput, errors: &mut Errors) -> TokenStream {
    let options = read(input, errors);
    [options.ecs().import(), implement(input, &options, errors)].into_iter().collect()
}

pub(super) fn read(input: &DeriveInput, errors: &mut Errors) -> Options {
    ON_TYPE.read_all(&input.attrs, errors)
}

/// It follows an import of `__ecs`.
pub(super) fn implement(
    input: &DeriveInput,
    options: &Options,
    errors: &mut Errors,
) -> TokenStream {
    let expander = Expander { packed: is_packed(input) };
    let ident = &input.ident;
    let mut constants = None;
    let (variants, mut encoding);
    match &input.data {
        Data::Struct(data) => {
            variants = vec![keyed_fields(&data.fields, errors)];
            encoding = expander.of_struct(&variants[0]);
        }
        Data::Enum(data) => {
            for misplaced in data
                .variants
                .iter()
                .flat_map(|variant| &variant.attrs)
                .filter(|own| own.path().is_ident("key"))
            {
                errors.add(
                    misplaced,
                    "`#[key(..)]` goes on a field or on the type, not on a variant",
                );
            }
            variants =
                data.variants.iter().map(|variant| keyed_fields(&variant.fields, errors)).collect();
            constants = discriminants(input, data);
            encoding = expander.of_enum(data, &variants, constants.is_some());
        }
        Data::Union(data) => {
            errors.add(data.union_token, "`#[derive(Key)]` takes a struct or an enum");
            return TokenStream::new();
        }
    }
    if options.flag("unordered").is_some() {
        let Encoding { facts, schema, .. } = &encoding;
        encoding = Encoding {
            facts: quote!(#facts.without_order()),
            schema: quote!(__ecs::unordered_schema(#schema)),
            ..encoding
        };
    }

    // The fallback is chosen before a type parameter is known, so such a field needs a bound.
    let mut generics = input.generics.clone();
    let is_parameter =
        |word: &Ident| input.generics.type_params().any(|parameter| parameter.ident == *word);
    let copy = expander.packed.then(|| quote!(+ ::core::marker::Copy));
    for Field { ty, .. } in variants
        .iter()
        .flatten()
        .filter(|field| field.with.is_none() && mentions(field.ty, &is_parameter))
    {
        generics.make_where_clause().predicates.push(parse_quote!(#ty: __ecs::Key #copy));
    }
    let text = match (&input.data, &variants[..]) {
        (Data::Struct(_), [fields]) if matches!(fields[..], [Field { with: None, .. }]) => {
            text_impl(input, fields[0].ty)
        }
        _ => quote!(),
    };
    let Encoding { facts, schema, encode } = encoding;
    let (parameters, arguments, predicates) = generics.split_for_impl();
    quote! {
        #constants
        #[automatically_derived]
        impl #parameters __ecs::Key for #ident #arguments #predicates {
            const FACTS: __ecs::Facts = #facts;

            fn schema() -> __ecs::Schema {
                #schema
            }

            #[inline]
            fn encode<__S: __ecs::Sink>(&self, __sink: &mut __S) {
                #encode
            }
        }
        #text
    }
}

/// A wrapper is a string if its field is. The binder keeps a bound that is false from being an
/// error.
fn text_impl(input: &DeriveInput, field: &Type) -> TokenStream {
    let mut generics = input.generics.clone();
    let ident = &input.ident;
    generics.make_where_clause().predicates.push(parse_quote!(for<'__any> #field: __ecs::Text));
    let (parameters, arguments, predicates) = generics.split_for_impl();
    quote! {
        #[automatically_derived]
        impl #parameters __ecs::Text for #ident #arguments #predicates {}
    }
}
