//! `#[system]` and `#[finalizer]`.

use super::raise;
use crate::errors::Errors;
use crate::options::{Crate, Grammar, Takes, Types};
use crate::syntax::{call_at, has_type_or_const_params, mentions, nested, spelled, with_lifetime};
use darling::FromMeta;
use darling::util::Flag;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{FnArg, ItemFn, Pat, ReturnType, Signature, Type, parse_quote};

const MOST_PARAMETERS: usize = 16;

#[derive(Default, FromMeta)]
#[darling(default)]
struct SystemOptions {
    with: Types,
    not: Types,
    order: Types,
    parallel: Flag,
    #[darling(rename = "crate")]
    ecs: Crate,
}

const SYSTEM: Grammar = Grammar {
    attribute: "system",
    place: "",
    options: &[
        ("with", Takes::Types),
        ("not", Takes::Types),
        ("order", Takes::Types),
        ("parallel", Takes::Nothing),
        ("crate", Takes::Path),
    ],
};

const FINALIZER: Grammar = Grammar {
    attribute: "finalizer",
    place: "",
    options: &[("with", Takes::Types), ("not", Takes::Types), ("crate", Takes::Path)],
};

pub fn system(options: TokenStream, item: TokenStream) -> TokenStream {
    expand(&SYSTEM, options, item)
}

pub fn finalizer(options: TokenStream, item: TokenStream) -> TokenStream {
    expand(&FINALIZER, options, item)
}

fn expand(grammar: &Grammar, options: TokenStream, item: TokenStream) -> TokenStream {
    let (mut errors, attribute) = (Errors::default(), grammar.attribute);
    let options: SystemOptions = grammar.read(options, &mut errors);
    let Ok(mut function) = syn::parse2::<ItemFn>(item.clone()) else {
        errors.add(quote!(#[system]), format!("`#[{attribute}]` goes on a function"));
        return quote!(#item #errors);
    };
    let (ecs, private, items) = (&options.ecs, options.ecs.private(), option_items(&options));
    errors.keep(validate(&function.sig, &options, !items.is_empty()));
    if !errors.is_empty() {
        return quote!(#item #errors);
    }
    let is_finalizer = attribute == FINALIZER.attribute;
    let check =
        is_concrete(&function.sig).then(|| check(&function.sig, &options, &items, is_finalizer));

    let body = &function.block;
    function.block = if items.is_empty() {
        let statements = &body.stmts;
        let mut block: syn::Block = parse_quote!({ #check #(#statements)* });
        block.brace_token = body.brace_token;
        block.into()
    } else {
        let (with, not) = (
            options.with.0.iter().map(|ty| quote!(#ecs::With<#ty>)),
            options.not.0.iter().map(|ty| quote!(#ecs::Without<#ty>)),
        );
        let filter = nested(with.chain(not));
        let order = options
            .order
            .0
            .first()
            .map_or(quote!(#private::Unordered), |index| quote!(#private::InOrder<#index>));
        let way = if options.parallel.is_present() { quote!(Parallel) } else { quote!(Serial) };
        let (carried, output) =
            (quote!(#private::Options<#filter, #order, #private::#way>), returned(&function.sig));
        function.sig.output = parse_quote!(-> <#output as #ecs::Outcome>::With<#carried>);
        parse_quote!({ #check #ecs::Outcome::with((move || -> #output #body)()) })
    };
    // So that a row loop in another crate or codegen unit can take the body in, and vectorise.
    if !function.attrs.iter().any(|attribute| attribute.path().is_ident("inline")) {
        function.attrs.push(parse_quote!(#[inline]));
    }
    function.into_token_stream()
}

fn validate(signature: &Signature, options: &SystemOptions, has_options: bool) -> syn::Result<()> {
    let refuse = |at: &dyn ToTokens, message: &str| Err(syn::Error::new_spanned(at, message));
    if let Some(keyword) = &signature.asyncness {
        return refuse(keyword, "a system cannot be `async`: it runs to its end within one run");
    }
    if let Some(receiver) = signature.receiver() {
        return refuse(
            receiver,
            "a system cannot take `self`: keep its state in a `Local` or a resource",
        );
    }
    if let Some(extra) = signature.inputs.iter().nth(MOST_PARAMETERS) {
        return refuse(
            extra,
            "a system has at most 16 parameters: group some in a `#[derive(Param)]` struct",
        );
    }
    let output = returned(signature);
    if has_options && spelled(&output) == "bool" {
        return refuse(&output, "a condition takes no options: put its filter in a `Query`");
    }
    if has_options && mentions(&output, &|word| word == "impl") {
        return refuse(
            &output,
            "a system with options cannot return an `impl`: name the error's type",
        );
    }
    match options.order.0.get(1) {
        Some(second) => {
            refuse(second, "`order` takes one index: declare one with both parts in its key")
        }
        None => Ok(()),
    }
}

fn returned(signature: &Signature) -> Type {
    match &signature.output {
        ReturnType::Type(_, ty) if !matches!(**ty, Type::Never(_)) => (**ty).clone(),
        _ => parse_quote!(()),
    }
}

/// Whether a constant can name all its types. If not, the first run does the same check.
fn is_concrete(signature: &Signature) -> bool {
    let is_open = |word: &syn::Ident| word == "impl" || word == "Self" || word == "cfg";
    !(has_type_or_const_params(&signature.generics)
        || mentions(&signature.inputs, &is_open)
        || mentions(&signature.output, &is_open))
}

/// What a refusal calls something, where it points, and the access tree.
struct Item {
    name: String,
    at: TokenStream,
    access: TokenStream,
}

fn option_items(options: &SystemOptions) -> Vec<Item> {
    let private = &options.ecs.private();
    let item = |option: &str, at: TokenStream, access: TokenStream| Item {
        name: format!("the option `{option}`"),
        access: quote!(#private::Access::All(&[#private::Access::Effect(#private::Effect::RowOption), #access])),
        at,
    };
    let lists = [
        ("with", &options.with, quote!(with)),
        ("not", &options.not, quote!(without)),
        ("order", &options.order, quote!(order)),
    ];
    let typed = lists.iter().flat_map(|(option, types, function)| {
        types
            .0
            .iter()
            .map(move |ty| item(option, ty.to_token_stream(), quote!(#private::#function::<#ty>())))
    });
    let parallel = options
        .parallel
        .is_present()
        .then(|| item("parallel", quote_spanned!(options.parallel.span()=> parallel), quote!()));
    typed.chain(parallel).collect()
}

/// A constant that runs the rules.
fn check(
    signature: &Signature,
    options: &SystemOptions,
    option_items: &[Item],
    is_finalizer: bool,
) -> TokenStream {
    let (ecs, private) = (&options.ecs, options.ecs.private());
    let parameter = |(number, input): (usize, &FnArg)| {
        let FnArg::Typed(input) = input else { return None };
        let name = match &*input.pat {
            Pat::Ident(binding) => format!("parameter `{}`", spelled(&binding.ident)),
            _ => format!("parameter {}", number + 1),
        };
        let ty = with_lifetime(&input.ty, &signature.generics, "'_");
        Some(Item {
            name,
            at: input.to_token_stream(),
            access: quote!(<#ty as #ecs::Param>::ACCESS),
        })
    };
    let parameters: Vec<_> = signature.inputs.iter().enumerate().filter_map(parameter).collect();
    let items = || parameters.iter().chain(option_items);
    let nodes =
        items().map(|Item { name, access, .. }| quote!(#private::Access::Named(#name, &#access)));

    let output = with_lifetime(&returned(signature), &signature.generics, "'_");
    // With options, the signature has already demanded an outcome.
    let role = match (is_finalizer, option_items.is_empty()) {
        (true, true) => call_at(&output, quote!(#private::finalizer::<#output>), quote!()),
        (false, true) => call_at(&output, quote!(#private::role::<#output>), quote!()),
        (true, false) => quote!(#private::Role::Finalizer),
        _ if options.parallel.is_present() => quote!(#private::Role::Parallel),
        _ => quote!(#private::Role::System),
    };
    let name = spelled(&signature.ident);
    let refusal = quote!(#role.refusal::<{ __TREE.size() }>(#name, &__TREE));
    let raises = raise(&private, refusal, items().map(|item| item.at.clone()));
    quote! {
        const _: () = {
            const __TREE: #private::Access = #private::Access::All(&[#(#nodes),*]);
            #raises
        };
    }
}
