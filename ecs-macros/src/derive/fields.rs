//! What `Bundle`, `Row` and `Param` share: a struct's fields, and the proof that they are real.
//!
//! These derives emit `unsafe`, yet their input proves nothing. A later attribute can rewrite the
//! struct, a macro in a type can expand differently each time, and `crate = path` can name any
//! module. So an `unsafe impl` relies only on [`Struct::proof`], on the items of the trait that it
//! implements, on types that this trait's signatures fix, and on `::core`.

use crate::errors::Errors;
use crate::names::Names;
use crate::options::{self, Options, options};
use crate::syntax::{mentions, with_lifetime};
use darling::FromMeta;
use proc_macro2::TokenStream;
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{Data, DeriveInput, ExprPath, Fields, Ident, Lifetime, Type, parse_quote};

options! {
    #[derive(Default, FromMeta)]
    #[darling(default)]
    struct StructOptions {
        #[darling(rename = "crate", with = options::path)]
        ecs: Option<ExprPath>,
    }
}

pub struct Struct<'a> {
    pub input: &'a DeriveInput,
    pub fields: &'a Fields,
    pub names: Names,
    /// An alias of each field's type, which the proof declares.
    pub types: Vec<Type>,
}

impl<'a> Struct<'a> {
    /// For `#[derive(derive)]`, whose options are in `#[attribute(..)]`. An enum or a union is a
    /// mistake, and has no fields here.
    pub fn read(
        input: &'a DeriveInput,
        attribute: &'static str,
        derive: &str,
        errors: &mut Errors,
    ) -> Self {
        let options = StructOptions::read_type(attribute, input, errors);
        let fields = match &input.data {
            Data::Struct(data) => &data.fields,
            _ => {
                let message = format!(
                    "`#[derive({derive})]` takes a struct, as every field must be there at once"
                );
                errors.add(&input.ident, message);
                &Fields::Unit
            }
        };
        let names = Names::new(options.ecs.as_ref(), input);
        let (_, arguments, _) = input.generics.split_for_impl();
        let aliases = (0..fields.len()).map(|number| alias(&names, number));
        let types = aliases.map(|alias| parse_quote!(#alias #arguments)).collect();
        Self { input, fields, names, types }
    }

    pub fn is_struct(&self) -> bool {
        matches!(self.input.data, Data::Struct(_))
    }

    /// Imports the names, and declares `types`. It compiles only if the real type is a struct with
    /// exactly those fields, each aligned.
    ///
    /// The function `demand` is called on each type, so that a wrong field gives one error, at that
    /// field, and not one for every use. `more` are statements under the struct's generics.
    pub fn proof(&self, demand: TokenStream, more: TokenStream) -> TokenStream {
        let Self { input: DeriveInput { ident, generics, .. }, fields, names, types } = self;
        let (_, arguments, _) = generics.split_for_impl();
        let (import, private) = (names.import(), &names.private);
        let [passed, proof, value, real, declared] =
            ["PASSED", "proof", "value", "real", "declared"].map(|name| names.own(name));
        let whole: Type = parse_quote!(#ident #arguments);
        let mut written: Vec<_> = fields.iter().map(|field| field.ty.clone()).collect();
        written.iter_mut().for_each(|ty| NameSelf(&whole).visit_type_mut(ty));
        let mut named = generics.clone();
        NameSelf(&whole).visit_generics_mut(&mut named);
        let (parameters, _, predicates) = named.split_for_impl();

        let is_open = |word: &Ident| {
            generics.type_params().any(|own| own.ident == *word)
                || generics.const_params().any(|own| own.ident == *word)
        };
        let concrete = written.iter().filter(|ty| !mentions(ty, &is_open));
        let concrete = concrete.map(|ty| with_lifetime(ty, generics, "'_"));
        let aliases = written.iter().enumerate().map(|(number, ty)| {
            let alias = alias(names, number);
            quote! {
                #[allow(type_alias_bounds)]
                type #alias #parameters #predicates = #private::Checked<#passed, #ty, #whole>;
            }
        });
        let (members, bindings) = (fields.members(), names.bindings(fields.len()));
        // Safe code can match no union, and borrow no unaligned field. The pattern has no `..`.
        // Nothing is coerced inside a finished tuple, and `&mut` allows no subtype.
        quote! {
            #import
            const #passed: ::core::primitive::bool = { #(#private::#demand::<#concrete>();)* true };
            #(#aliases)*
            fn #proof #parameters (#value: &mut #whole) #predicates {
                let #ident { #(#members: #bindings),* } = #value;
                let #real = (#(#bindings,)*);
                let #declared: (#(&mut #types,)*) = #real;
                #more
            }
        }
    }

    /// A type with the struct's generics and this name, whose lifetimes are all `lifetime`.
    pub fn borrowing(&self, name: &Ident, lifetime: &Lifetime) -> Type {
        let (_, arguments, _) = self.input.generics.split_for_impl();
        with_lifetime(&parse_quote!(#name #arguments), &self.input.generics, &lifetime.to_string())
    }
}

fn alias(names: &Names, field: usize) -> Ident {
    names.own(&format!("Field{field}"))
}

/// Writes this type for each `Self`, which means nothing outside an `impl`.
struct NameSelf<'a>(&'a Type);

impl VisitMut for NameSelf<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::Path(own) if own.path.is_ident("Self") => ty.clone_from(self.0),
            _ => visit_mut::visit_type_mut(self, ty),
        }
    }

    fn visit_expr_path_mut(&mut self, expr: &mut ExprPath) {
        let mut segments = expr.path.segments.iter();
        if segments.next().is_some_and(|first| first.ident == "Self") && segments.len() > 0 {
            let whole = self.0;
            *expr = parse_quote!(<#whole> #(::#segments)*);
        }
    }
}
