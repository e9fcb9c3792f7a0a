//! `#[relation]`: the component becomes its own index, by its target field.

use super::index::{is_also, stub};
use crate::errors::Errors;
use crate::names::Names;
use crate::options::{self, Options, Site, options};
use crate::syntax::{call_at, spelled};
use darling::FromMeta;
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, ExprPath, Fields, Ident, Member, Meta, Type};

options! {
    #[derive(Default, FromMeta)]
    #[darling(default)]
    struct RelationOptions {
        #[darling(with = policy)]
        on_despawn: Option<Ident>,
        #[darling(rename = "crate", with = options::path)]
        ecs: Option<ExprPath>,
    }
}

/// The variant of `OnDespawn`.
fn policy(item: &Meta) -> darling::Result<Option<Ident>> {
    let value = item.require_name_value().map(|pair| &pair.value);
    match value.as_ref().map(spelled).as_deref() {
        Ok("remove") => Ok(None),
        Ok("despawn") => Ok(Some(syn::parse_quote!(Despawn))),
        _ => {
            let message = "`on_despawn` says what becomes of an entity whose target is despawned\n\
                           write `on_despawn = remove` or `on_despawn = despawn`";
            let error = darling::Error::custom(message);
            Err(if let Ok(value) = value { error.with_span(value) } else { error.with_span(item) })
        }
    }
}

pub fn relation(tokens: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let options = RelationOptions::read(Site::of("relation"), tokens.clone(), &mut errors);
    let names = Names::new(options.ecs.as_ref(), &quote!(#tokens #item));
    let Ok(mut input) = syn::parse2::<DeriveInput>(item.clone()) else {
        errors.add(quote!(#[relation]), "`#[relation]` goes on a struct that derives `Component`");
        return quote!(#item #errors);
    };
    let target = take_target(&mut input, &mut errors);
    if !input.generics.params.is_empty() {
        errors.add(
            &input.generics,
            "a relation cannot be generic, as it is an index\ndeclare a struct for each instance",
        );
        return quote!(#input #errors);
    }
    if is_also(&input, "index", &mut errors) {
        return quote!(#input #errors);
    }
    let implementation = match target.filter(|_| errors.is_empty()) {
        Some(target) => expand(&input.ident, &target, &options, &names),
        None => stub(&input.ident, &names, &errors),
    };
    let import = names.import();
    quote!(#input const _: () = { #import #implementation };)
}

/// Finds the target field, and takes every `#[target]` away.
fn take_target(input: &mut DeriveInput, errors: &mut Errors) -> Option<(Member, Type)> {
    let mut marked = Vec::new();
    let mut take = |fields: &mut Fields| {
        for (member, field) in fields.members().collect::<Vec<_>>().into_iter().zip(fields) {
            let marks = field.attrs.extract_if(.., |own| own.path().is_ident("target"));
            marked.extend(marks.map(|mark| (mark, member.clone(), field.ty.clone())));
        }
    };
    let fields = match &mut input.data {
        Data::Struct(data) => &mut data.fields,
        other => {
            if let Data::Enum(data) = other {
                data.variants.iter_mut().for_each(|variant| take(&mut variant.fields));
            }
            errors.add(&input.ident, "a relation is a struct, so that its target is always in one field\nfor a target that may be absent, use `Option<Entity>`");
            return None;
        }
    };
    take(fields);
    match (&marked[..], fields.len()) {
        ([(mark, ..)], _) if !matches!(mark.meta, Meta::Path(_)) => errors.add(mark, "`#[target]` takes no options\nthose go in `#[relation(..)]`"),
        ([(_, member, ty)], _) => return Some((member.clone(), ty.clone())),
        ([], 1) => return fields.members().zip(fields.iter().map(|only| only.ty.clone())).next(),
        ([], 0) => errors.add(&input.ident, "a relation needs a field for its target\nadd an `Entity`, or an `Option` or `Vec` of one"),
        ([], _) => errors.add(&input.ident, "this relation has several fields\nmark the one that holds its target with `#[target]`"),
        ([_, (second, ..), ..], _) => errors.add(second, "a relation has one `#[target]`\nuse a `Vec<Entity>`, or a component for each"),
    }
    None
}

fn expand(
    ident: &Ident,
    (member, ty): &(Member, Type),
    options: &RelationOptions,
    names: &Names,
) -> TokenStream {
    let Names { ecs, private, .. } = names;
    let (name, passed) = (spelled(ident), names.own("PASSED"));
    let policy = options.on_despawn.as_ref().map_or(quote!(Remove), |policy| quote!(#policy));
    let field = call_at(ty, quote!(#private::is_target::<#ty>), quote!());

    let component = call_at(ident, quote!(#private::is_component::<#ident>), quote!());
    quote! {
        const #passed: ::core::primitive::bool = { #field; #component; true };
        #[automatically_derived]
        impl #private::Relates for #ident {
            type Field = #private::Checked<#passed, #ty>;
            const ON_DESPAWN: #private::OnDespawn = #private::OnDespawn::#policy;

            #[inline]
            fn field(&self) -> &Self::Field {
                &self.#member
            }

            #[inline]
            fn field_mut(&mut self) -> &mut Self::Field {
                &mut self.#member
            }
        }
        #[automatically_derived]
        impl #ecs::Index for #ident {
            type Key = #private::DeclaredKey<Self, false, false, false, true, ()>;
            const DECLARED: #private::Declared = #private::Declared {
                name: #name,
                key: &[#private::Part {
                    components: &[#private::Type::<Self>::COMPONENT],
                    reader: ::core::option::Option::Some(#private::Related::<Self>::READER),
                    descending: false,
                }],
                relation: true,
                ..#private::Declared::PLAIN
            };
        }
        #[automatically_derived]
        impl #private::KeyValues<(#ecs::Entity, ()), #ecs::Entity> for #ident {}
        #[automatically_derived]
        impl #private::PlaceValue<()> for #ident {}
    }
}
