//! `#[derive(Component)]` and `#[derive(Resource)]`.

use super::handles::is_number;
use super::not_component::unless_component;
use super::outline::outline;
use super::saved_fields::list_fields;
use crate::errors::Errors;
use crate::names::Names;
use crate::options::{self, Options, Requirement, options};
use crate::syntax::{call_at, has_type_or_const_params, spelled};
use darling::FromMeta;
use darling::util::Flag;
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Data, DeriveInput, ExprPath, Generics, Ident, LitStr, Meta, Type, parse_quote};

options! {
    #[derive(Default, FromMeta)]
    #[darling(default)]
    struct StoredOptions {
        #[darling(with = options::flag)]
        save: Flag,
        #[darling(with = options::flag)]
        clone: Flag,
        #[darling(with = options::flag)]
        transient: Flag,
        #[darling(with = options::flag)]
        sparse: Flag,
        #[darling(with = options::flag)]
        state: Flag,
        #[darling(with = options::flag)]
        label: Flag,
        #[darling(with = audience)]
        replicate: Option<Audience>,
        #[darling(with = options::flag)]
        replica: Flag,
        #[darling(with = options::requirements)]
        requires: Vec<Requirement>,
        #[darling(with = options::types)]
        was: Vec<Type>,
        #[darling(with = a_name)]
        name: Option<LitStr>,
        #[darling(with = a_name)]
        thread: Option<LitStr>,
        #[darling(rename = "crate", with = options::path)]
        ecs: Option<ExprPath>,
    }
}

/// The option `replicate`, and whether it has the value `"owner"`.
struct Audience {
    option: syn::Path,
    is_private: bool,
}

fn audience(item: &Meta) -> darling::Result<Option<Audience>> {
    let is_private = !matches!(item, Meta::Path(_));
    if is_private && !String::from_meta(item).is_ok_and(|value| value == "owner") {
        let usage = "write `replicate` for all who see the entity, or `replicate = \"owner\"` for its owner";
        return Err(darling::Error::custom(usage).with_span(item));
    }
    Ok(Some(Audience { option: item.path().clone(), is_private }))
}

fn a_name(item: &Meta) -> darling::Result<Option<LitStr>> {
    match options::text(item)? {
        Some(name) if name.value().is_empty() || name.value().contains('\0') => {
            Err(darling::Error::custom("a name cannot be empty or hold a NUL").with_span(&name))
        }
        name => Ok(name),
    }
}

pub fn component(input: &DeriveInput, errors: &mut Errors) -> TokenStream {
    let (options, names) = read(input, "component", errors);
    for (flag, option) in [(options.state, "state"), (options.replica, "replica")] {
        if flag.is_present() {
            let message = format!(
                "`{option}` is an option of a resource\nderive `Resource`, or remove the option"
            );
            errors.add(Ident::new(option, flag.span()), message);
        }
    }
    let private = &names.private;
    let mut generics = input.generics.clone();
    let describe = describe(input, &options, &names, &mut generics, true);
    let is_union = matches!(input.data, Data::Union(_));
    let key = (is_union || !input.generics.params.is_empty())
        .then(|| quote!(#private::Type::<Self>::KEYED));
    // A question costs `cargo check` time, so these are not asked of a struct of numbers.
    let may_wrap = matches!(&input.data, Data::Struct(data) if !data.fields.iter().all(|field| is_number(&field.ty)));
    let wrapped = may_wrap.then(|| quote!(.with_elements(#private::Each::<Self>::KEYED).related(#private::Type::<Self>::RELATED)));
    let keyed = Ident::new(if key.is_some() { "with_key" } else { "keyed" }, Span::call_site());
    let keyed = cfg!(any(feature = "dynamic", feature = "rollback")).then(|| quote!(.#keyed(#key)));
    let handles =
        cfg!(feature = "scenes").then(|| quote!(.with_handles(#private::Type::<Self>::MAPPED)));
    let describe = quote!(#describe #keyed #handles #wrapped);
    let mut items = implement(&input.ident, &generics, &names, &describe, "Component");
    items.extend(super::handles::map_fields(input, &input.generics, &names, errors));
    items.extend(options.save.is_present().then(|| saved_items(input, &names)));
    items.extend(replicated_items(input, &options, &names));
    if !is_union {
        items.extend(super::key::of_component(input, &names, errors));
    }
    items
}

pub fn resource(input: &DeriveInput, errors: &mut Errors) -> TokenStream {
    let (options, names) = read(input, "resource", errors);
    if options.label.is_present() {
        let message = "a `label` names an entity, and a resource is on none\nremove the option";
        errors.add(quote_spanned!(options.label.span()=> label), message);
    }
    if options.sparse.is_present() || !options.requires.is_empty() {
        let at = options
            .requires
            .first()
            .map(|first| &first.component)
            .map_or_else(|| quote_spanned!(options.sparse.span()=> sparse), |ty| quote!(#ty));
        errors.add(at, "`sparse` and `requires` are options of a component, and a resource is on no entity\nremove the option");
    }
    if let Some(Audience { option, is_private: true }) = &options.replicate {
        errors.add(option, "a resource has no owner\nwrite `replicate`, or make it a component of the owner's entity");
    }
    let mut generics =
        unless_component(input, &names, quote!(ResourceAlone), quote!(DERIVES_COMPONENT));
    let describe = describe(input, &options, &names, &mut generics, false);
    let mut describe = quote!(#describe.resource());
    let mut items = TokenStream::new();
    if options.state.is_present() {
        describe.extend(quote!(.state()));
        items = state(input, &options, &names, &mut generics);
    }
    items.extend(implement(&input.ident, &generics, &names, &describe, "Resource"));
    items.extend(options.save.is_present().then(|| saved_items(input, &names)));
    items.extend(replicated_items(input, &options, &names));
    items
}

/// What a type that is marked `save` has beside its description.
fn saved_items(input: &DeriveInput, names: &Names) -> TokenStream {
    let ident = &input.ident;
    let submission = input.generics.params.is_empty().then(|| submission(quote!(#ident), names));
    let fields = list_fields(input, names);
    quote!(#fields #submission)
}

/// Lets protocols find a type that is marked `replicate`.
fn replicated_items(
    input: &DeriveInput,
    options: &StoredOptions,
    names: &Names,
) -> Option<TokenStream> {
    let (Names { ecs, private, .. }, ident) = (names, &input.ident);
    let marked = quote!(#private::ReplicatedType(#private::Descriptor::of::<#ident>()));
    (options.replicate.is_some() && input.generics.params.is_empty())
        .then(|| quote!(#ecs::__if_serde! {{ #private::submit!(#marked); } else {}}))
}

/// Lets files find a type without its registration.
fn submission(ty: TokenStream, Names { ecs, private, .. }: &Names) -> TokenStream {
    let saved = quote!(#private::SavedType(#private::Descriptor::of::<#ty>()));
    quote!(#ecs::__if_serde! {{ #private::submit!(#saved); } else {}})
}

/// The `impl State`, whose bounds are added to `generics`.
fn state(
    input: &DeriveInput,
    options: &StoredOptions,
    names: &Names,
    generics: &mut Generics,
) -> TokenStream {
    let (Names { ecs, private, .. }, ident) = (names, &input.ident);
    let mut tie = quote!(#private::Describe::<#ecs::DespawnOnExit<Self>>::DESPAWN_ON_EXIT);
    if generics.params.is_empty() {
        let name = options.name.as_ref().map_or_else(|| spelled(ident), LitStr::value);
        let name = format!("ecs::DespawnOnExit<{name}>");
        tie.extend(quote!(.named(#name)));
    } else {
        let bounds = quote!(::core::clone::Clone + ::core::cmp::PartialEq);
        generics.make_where_clause().predicates.push(parse_quote!(Self: #bounds));
    }
    tie.extend(options.transient.is_present().then(|| quote!(.transient())));
    if options.save.is_present() {
        let was = earlier_forms(&options.was, quote!(of_tie), names, generics);
        tie = quote!(#ecs::__if_serde!({ #tie.saved() #was } else { #tie }));
    }
    let submission = (options.save.is_present() && generics.params.is_empty())
        .then(|| submission(quote!(#ecs::DespawnOnExit<#ident>), names));
    let (parameters, arguments, predicates) = generics.split_for_impl();
    quote! {
        #submission
        #[automatically_derived]
        unsafe impl #parameters #ecs::State for #ident #arguments #predicates {
            const DESPAWN_ON_EXIT: #private::Describe<#ecs::DespawnOnExit<Self>> = #tie;
        }
    }
}

fn read(
    input: &DeriveInput,
    attribute: &'static str,
    errors: &mut Errors,
) -> (StoredOptions, Names) {
    let mut options = StoredOptions::read_type(attribute, input, errors);
    // The mistake may be in `thread`. This one demands nothing of the type, so no error follows.
    if !errors.is_empty() {
        options.thread = Some(parse_quote!("world"));
    }
    if let (Some(form), false) = (options.was.first(), options.save.is_present()) {
        errors.add(form, "`was` lists the forms that files may hold: add `save`");
    }
    let names = Names::new(options.ecs.as_ref(), input);
    (options, names)
}

/// The type's `Describe`, whose bounds are added to `generics`.
fn describe(
    input: &DeriveInput,
    options: &StoredOptions,
    names: &Names,
    generics: &mut Generics,
    derives_key: bool,
) -> TokenStream {
    let Names { ecs, private, .. } = names;
    let ident = &input.ident;
    let name = spelled(ident);
    let generic = has_type_or_const_params(&input.generics);
    let (constructor, thread, mut bounds) = match &options.thread {
        None => ("anywhere", None, quote!(+ ::core::marker::Send + ::core::marker::Sync)),
        Some(thread) if thread.value() == "world" => ("local", None, quote!()),
        Some(thread) => ("pinned", Some(thread), quote!(+ ::core::marker::Send)),
    };
    let constructor = Ident::new(constructor, ident.span());
    let mut describe = call_at(
        ident,
        quote!(#private::#constructor::<Self>),
        quote!(#name, ::core::module_path!(), #generic, #thread),
    );
    if options.clone.is_present() {
        bounds.extend(quote!(+ ::core::clone::Clone));
        describe.extend(quote_spanned!(options.clone.span()=> .cloned()));
    }
    if options.transient.is_present() {
        describe.extend(quote!(.transient()));
    }
    if options.sparse.is_present() {
        describe.extend(quote!(.sparse()));
    }
    if !options.requires.is_empty() {
        let required =
            options.requires.iter().map(|Requirement { component, value }| match value {
                Some(value) => call_at(
                    component,
                    quote!(#private::required_as::<#component>),
                    quote!(|| #value),
                ),
                None => call_at(component, quote!(#private::required::<#component>), quote!()),
            });
        describe.extend(quote!(.requires(|| ::std::vec![#(#required),*])));
    }
    if options.label.is_present() {
        describe.extend(label_text(input, options.label.span(), names));
    }
    describe.extend(options.name.as_ref().map(|name| quote!(.named(#name))));
    // A saved type is reflected through its serde code.
    if !options.save.is_present() {
        describe.extend(
            cfg!(feature = "dynamic").then(|| outline(input, names, derives_key)).flatten(),
        );
    } else {
        let span = options.save.span();
        bounds.extend(quote!(+ #private::Serialize + #private::DeserializeOwned));
        let mut saved = quote_spanned!(span=> #describe.with_fields().saved());
        saved.extend(earlier_forms(&options.was, quote!(of), names, generics));
        let refused = quote_spanned!(span=> ::core::compile_error!("`save` needs the feature `serde` of keyed-ecs: turn it on in Cargo.toml"));
        describe = quote!(#ecs::__if_serde!({ #saved } else { #refused }));
    }

    describe.extend(options.replica.is_present().then(|| quote!(.replica())));
    if let Some(Audience { option, is_private }) = &options.replicate {
        let span = syn::spanned::Spanned::span(option);
        bounds.extend(quote!(+ #private::Serialize + #private::DeserializeOwned));
        let marked = quote_spanned!(span=> #describe.replicated::<#is_private>());
        let refused = quote_spanned!(span=> ::core::compile_error!("`replicate` needs the feature `serde` of keyed-ecs: turn it on in Cargo.toml"));
        describe = quote!(#ecs::__if_serde!({ #marked } else { #refused }));
    }

    if !generics.params.is_empty() {
        generics.make_where_clause().predicates.push(parse_quote!(Self: 'static #bounds));
    }
    describe
}

/// The call that makes a type a label. An error points `at` the option.
fn label_text(input: &DeriveInput, at: Span, Names { private, .. }: &Names) -> TokenStream {
    let field = match &input.data {
        Data::Struct(data) if data.fields.len() == 1 => {
            let member = data.fields.members();
            quote!(|value| #(&value.#member)*)
        }
        _ => quote!(|_| &#private::NoField),
    };
    let text = quote_spanned!(at=> .text());
    quote!(.labelled(|values| {
        #[allow(unused_imports)]
        use #private::LabelsByField as _;
        #private::LabelSource::<Self, _>::new(values, #field) #text
    }))
}

/// The call that lists a type's earlier forms, if it has any. Their bounds are added to `generics`.
/// `last` is the constructor of the last `Form`.
fn earlier_forms(
    was: &[Type],
    last: TokenStream,
    names: &Names,
    generics: &mut Generics,
) -> Option<TokenStream> {
    let (private, own) = (&names.private, parse_quote!(Self));
    let steps = was.iter().zip(was.get(1..)?.iter().chain([&own]));
    let forms = steps.map(|(old, next)| {
        if !generics.params.is_empty() {
            let bounds =
                quote!('static + #private::DeserializeOwned + ::core::convert::Into<#next>);
            generics.make_where_clause().predicates.push(parse_quote!(#old: #bounds));
        }
        let constructor = if std::ptr::eq(next, &own) { last.clone() } else { quote!(of) };
        quote!(#private::Form::#constructor::<#old, #next>())
    });
    Some(quote!(.was(const { &[#(#forms),*] })))
}

/// `kind` is the trait `Component` or `Resource`.
fn implement(
    ident: &Ident,
    generics: &Generics,
    names: &Names,
    describe: &TokenStream,
    kind: &str,
) -> TokenStream {
    let Names { ecs, private, .. } = names;
    let (import, kind) = (names.import(), Ident::new(kind, Span::call_site()));
    let (parameters, arguments, predicates) = generics.split_for_impl();
    quote! {
        #import
        unsafe impl #parameters #ecs::Stored for #ident #arguments #predicates {
            const DESCRIBE: #private::Describe<Self> = #describe;
        }
        impl #parameters #ecs::#kind for #ident #arguments #predicates {}
        impl #parameters #ecs::Mutable for #ident #arguments #predicates {}
    }
}
