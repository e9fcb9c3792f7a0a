//! The code that describes and encodes a key value's fields.

use crate::names::Names;
use crate::syntax::{call_at, ends, spelled};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{DataEnum, ExprPath, Generics, Ident, Member, Type, parse_quote};

/// A field that is not skipped.
pub struct Field<'a> {
    pub member: Member,
    pub binding: Ident,
    pub ty: &'a Type,
    pub with: Option<ExprPath>,
}

/// The three items of the impl, for a whole type or for some fields.
pub struct Encoding {
    pub facts: TokenStream,
    pub schema: TokenStream,
    pub encode: TokenStream,
}

pub struct Expander<'a> {
    pub names: &'a Names,
    /// The parameter of `encode`.
    pub sink: Ident,
    pub packed: bool,
}

impl Expander<'_> {
    /// In a packed struct the field is read from `self`, and elsewhere from its binding.
    fn field(&self, number: usize, Field { member, binding, ty, with }: &Field<'_>) -> Encoding {
        let (private, sink) = (&self.names.private, &self.sink);
        if let Some(with) = with {
            let ask = quote!(#private::returned::<#ty, _>);
            let mut value = self.names.own("value");
            value.set_span(ends(with).0);
            // The same call each time, so that the compiler reports a mistake once.
            let returned = call_at(with, ask, quote!(&|#value| #with(#value)));
            let field = if self.packed { quote!(&{ self.#member }) } else { quote!(#binding) };
            return Encoding {
                facts: quote!(#returned.0),
                schema: quote!(#returned.1()),
                encode: quote!({ let #value = #field; let #value = #with(#value); #private::Key::encode(&#value, #sink) }),
            };
        }
        let (questions, encode) = match self.packed {
            true => (
                quote!(Unaligned),
                quote!(#private::Unaligned::<#ty>::encode_field::<#number, _>(self, #sink)),
            ),
            false => (quote!(Type), quote!(#private::Type::<#ty>::encode(#binding, #sink))),
        };
        let name = spelled(member);
        let facts = quote!(#private::field_facts(#name, #private::#questions::<#ty>::KEY_FACTS, #private::Type::<#ty>::IS_ARC));
        Encoding { facts, schema: quote!(#private::#questions::<#ty>::schema()), encode }
    }

    /// The schemas come as an array.
    fn fields(&self, fields: &[Field<'_>]) -> Encoding {
        let private = &self.names.private;
        let each: Vec<_> =
            fields.iter().enumerate().map(|(number, field)| self.field(number, field)).collect();
        let facts = each.iter().map(|own| &own.facts);
        let schemas = each.iter().map(|own| &own.schema);
        let encodes = each.iter().map(|own| &own.encode);
        Encoding {
            facts: quote!(#private::Facts::of_fields(&[#(#facts),*])),
            schema: quote!([#(#schemas),*]),
            encode: quote!(#(#encodes;)*),
        }
    }

    /// Copies each field of a packed struct out, if it is `Copy`.
    pub fn packed_fields(
        &self,
        ident: &Ident,
        generics: &Generics,
        fields: &[Field<'_>],
    ) -> TokenStream {
        let (private, sink) = (&self.names.private, &self.sink);
        let plain = fields.iter().enumerate().filter(|(_, field)| field.with.is_none());
        let copy = |(number, Field { member, ty, .. }): (usize, &Field<'_>)| {
            let bound = (*ty, quote!(#private::Key + ::core::marker::Copy));
            let encode = quote! {
                #[inline]
                fn encode_copy(&self, #sink: &mut impl #private::Sink) {
                    #private::Key::encode(&{ self.#member }, #sink);
                }
            };
            impl_if(ident, generics, self.names, bound, quote!(PackedField<#number>), encode)
        };
        plain.map(copy).collect()
    }

    /// A wrapper has the elements of its field, if that has any.
    pub fn elements(
        &self,
        ident: &Ident,
        generics: &Generics,
        Field { member, ty, .. }: &Field<'_>,
    ) -> TokenStream {
        let (private, sink, element) = (&self.names.private, &self.sink, self.names.own("Element"));
        let (field, bound) = match self.packed {
            true => (quote!({ self.#member }), quote!(#private::Elements + ::core::marker::Copy)),
            false => (quote!(self.#member), quote!(#private::Elements)),
        };
        let items = quote! {
            const FACTS: #private::Facts = <#ty as #private::Elements>::FACTS;

            fn schema() -> #private::Schema {
                <#ty as #private::Elements>::schema()
            }

            fn encode_each(&self, #sink: &mut impl #private::Sink) {
                #private::Elements::encode_each(&#field, #sink);
            }
        };
        let mut impls = impl_if(ident, generics, self.names, (ty, bound), quote!(Elements), items);
        let mut wider = generics.clone();
        wider.params.push(parse_quote!(#element));
        wider
            .make_where_clause()
            .predicates
            .push(parse_quote!(#ty: #private::ElementsOf<#element>));
        let ((parameters, _, predicates), arguments) =
            (wider.split_for_impl(), generics.split_for_impl().1);
        impls.extend(quote! {
            #[automatically_derived]
            impl #parameters #private::ElementsOf<#element> for #ident #arguments #predicates {}
        });
        impls
    }

    fn pattern(fields: &[Field<'_>]) -> TokenStream {
        let bindings = fields.iter().map(|Field { member, binding, .. }| quote!(#member: #binding));
        quote!({ #(#bindings,)* .. })
    }

    pub fn of_struct(&self, fields: &[Field<'_>]) -> Encoding {
        let private = &self.names.private;
        let Encoding { facts, schema, encode } = self.fields(fields);
        let pattern = Self::pattern(if self.packed { &[] } else { fields });
        Encoding {
            facts: if fields.is_empty() { quote!(#private::Facts::NOT_DATA) } else { facts },
            schema: quote!(#private::struct_schema(#schema)),
            encode: quote!(let Self #pattern = self; #encode),
        }
    }

    /// `ranks` names the constant of the discriminants, if any is written out.
    pub fn of_enum(
        &self,
        data: &DataEnum,
        variants: &[Vec<Field<'_>>],
        ranks: Option<&Ident>,
    ) -> Encoding {
        let (private, sink) = (&self.names.private, &self.sink);
        let (count, whole) = (variants.len(), self.names.own("facts"));
        let mut all_facts = Vec::new();
        let mut schemas = Vec::new();
        let mut arms = Vec::new();
        for (number, (variant, fields)) in data.variants.iter().zip(variants).enumerate() {
            let Encoding { facts, schema, encode } = self.fields(fields);
            let pattern = Self::pattern(fields);
            let (ident, name) = (&variant.ident, spelled(&variant.ident));
            let rank = if let Some(ranks) = ranks {
                quote!(const { #private::variant_rank(&#ranks, #number) })
            } else {
                quote!(#number)
            };
            schemas.push(quote!((#rank, #private::Variant::new(#name, #schema))));
            arms.push(quote! {
                Self::#ident #pattern => #private::encode_variant(#sink, (#whole, #count), (const { #facts }, #rank), |#sink| { #encode }),
            });
            all_facts.push(facts);
        }
        let facts = quote!(#private::Facts::of_variants(&[#(#all_facts),*]));
        // `Self::FACTS` would give a second error where `Key` is derived beside `Component`.
        let encode = quote!(let #whole = const { #facts }; match self { #(#arms)* });
        Encoding {
            facts,
            schema: quote!(#private::enum_schema([#(#schemas),*])),
            encode: if count == 0 { quote!() } else { encode },
        }
    }
}

/// Implements `implemented` with `items`, provided that `field` meets `bound`. The binder keeps a
/// bound that is false from being an error.
pub fn impl_if(
    ident: &Ident,
    generics: &Generics,
    names: &Names,
    (field, bound): (&Type, TokenStream),
    implemented: TokenStream,
    items: TokenStream,
) -> TokenStream {
    let (private, any) = (&names.private, names.lifetime("any"));
    let mut generics = generics.clone();
    generics.make_where_clause().predicates.push(parse_quote!(for<#any> #field: #bound));
    let (parameters, arguments, predicates) = generics.split_for_impl();
    quote! {
        #[automatically_derived]
        impl #parameters #private::#implemented for #ident #arguments #predicates { #items }
    }
}
