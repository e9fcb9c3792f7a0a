//! The code that describes and encodes a key value's fields.

use super::handles::is_number;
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

/// The items of the impl. Without `facts` and `schema`, those follow from the list of `fields`.
#[derive(Default)]
pub struct Encoding {
    pub fields: Option<TokenStream>,
    pub facts: Option<TokenStream>,
    pub schema: Option<TokenStream>,
    pub encode: TokenStream,
}

pub struct Expander<'a> {
    pub names: &'a Names,
    /// The parameter of `encode`.
    pub sink: Ident,
    pub packed: bool,
}

impl Expander<'_> {
    /// Appends a field to the list of them, and to the statements that `encode` them. A struct's field is
    /// read from `self`, and a variant's from its binding.
    fn field(
        &self,
        (number, field): (usize, &Field<'_>),
        is_bound: bool,
        [list, encode]: &mut [TokenStream; 2],
    ) {
        let (Field { member, binding, ty, with }, private, sink) =
            (field, &self.names.private, &self.sink);
        let name = spelled(member);
        let borrowed = || match (is_bound, self.packed) {
            (true, _) => quote!(#binding),
            (_, true) => quote!(&{ self.#member }),
            _ => quote!(&self.#member),
        };
        if let Some(with) = with {
            let (ask, borrowed) = (quote!(#private::returned::<#ty, _>), borrowed());
            let mut value = self.names.own("value");
            value.set_span(ends(with).0);
            // The same call each time, so that the compiler reports a mistake once.
            let returned = call_at(with, ask, quote!(&|#value| #with(#value)));
            list.extend(quote!((#name, #returned),));
            return encode.extend(quote!({ let #value = #borrowed; let #value = #with(#value); #private::Key::encode(&#value, #sink) };));
        }
        let shared = (!is_number(ty)).then(|| quote!(.shared_if(#private::Type::<#ty>::IS_ARC)));
        let (item, statement) = match (self.packed, &shared) {
            (true, _) => (
                quote!((#name, #private::Unaligned::<#ty>::FIELD #shared),),
                quote!(#private::Unaligned::<#ty>::encode_field::<#number, _>(self, #sink);),
            ),
            (_, None) if !is_bound => (
                quote!((#name, #private::Type::<#ty>::FIELD),),
                quote!(#private::encode(&self.#member, #sink);),
            ),
            _ => {
                let borrowed = borrowed();
                (
                    quote!((#name, #private::Type::<#ty>::FIELD #shared),),
                    quote!(#private::Type::<#ty>::encode(#borrowed, #sink);),
                )
            }
        };
        list.extend([item]);
        encode.extend([statement]);
    }

    /// The items of their list, and the statements that encode them.
    fn fields(&self, fields: &[Field<'_>], are_bound: bool) -> [TokenStream; 2] {
        let mut both = Default::default();
        fields.iter().enumerate().for_each(|field| self.field(field, are_bound, &mut both));
        both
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
        let [list, encode] = self.fields(fields, false);
        Encoding { fields: Some(list), encode, ..Encoding::default() }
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
            let [list, encode] = self.fields(fields, true);
            let facts = quote!(#private::facts_of(&[#list]));
            let pattern = Self::pattern(fields);
            let (ident, name) = (&variant.ident, spelled(&variant.ident));
            let rank = if let Some(ranks) = ranks {
                quote!(const { #private::variant_rank(&#ranks, #number) })
            } else {
                quote!(#number)
            };
            schemas.push(quote!((#rank, #name, const { &[#list] })));
            arms.push(quote! {
                Self::#ident #pattern => {
                    #private::begin_variant(#sink, #count, #rank);
                    #encode
                    #private::end_variant(#sink, (#whole, #count), const { #facts });
                }
            });
            all_facts.push(facts);
        }
        let facts = quote!(#private::Facts::of_variants(&[#(#all_facts),*]));
        // `Self::FACTS` would give a second error where `Key` is derived beside `Component`.
        let encode = quote!(let #whole = const { #facts }; match self { #(#arms)* });
        Encoding {
            fields: None,
            facts: Some(facts),
            schema: Some(quote!(#private::enum_schema(&mut [#(#schemas),*]))),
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
