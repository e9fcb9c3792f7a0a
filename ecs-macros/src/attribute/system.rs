//! `#[system]` and `#[finalizer]`.

use super::raise;
use crate::options::{Crate, Errors, Options, Types};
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

impl Options for SystemOptions {
    const NAMES: &[&str] = &["with", "not", "order", "parallel", "crate"];
    const OF_TYPES: &[&str] = &["with", "not", "order"];
}

/// The same, with fewer names allowed.
#[derive(Default)]
struct FinalizerOptions(SystemOptions);

impl FromMeta for FinalizerOptions {
    fn from_list(items: &[darling::ast::NestedMeta]) -> darling::Result<Self> {
        SystemOptions::from_list(items).map(Self)
    }
}

impl Options for FinalizerOptions {
    const NAMES: &[&str] = &["with", "not", "crate"];
    const OF_TYPES: &[&str] = &["with", "not"];
}

pub fn system(options: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let options = errors.options("system", options);
    expand(item, options, false, errors)
}

pub fn finalizer(options: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let options = errors.options("finalizer", options).map(|FinalizerOptions(options)| options);
    expand(item, options, true, errors)
}

fn expand(
    item: TokenStream,
    options: Option<SystemOptions>,
    is_finalizer: bool,
    mut errors: Errors,
) -> TokenStream {
    let Ok(mut function) = syn::parse2::<ItemFn>(item.clone()) else {
        errors.add(quote!(#[system]), "this attribute goes on a function");
        return quote!(#item #errors);
    };
    let Some(options) =
        options.filter(|options| errors.keep(validate(&function.sig, options)).is_some())
    else {
        return quote!(#item #errors);
    };
    let (ecs, private, items) = (&options.ecs, options.ecs.private(), option_items(&options));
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
    quote!(#function #errors)
}

fn validate(signature: &Signature, options: &SystemOptions) -> syn::Result<()> {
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
    match options.order.0.get(1) {
        Some(second) => {
            refuse(second, "`order` takes one index: declare one with both parts in its key")
        }
        None => Ok(()),
    }
}

fn returned(signature: &Signature) -> Type {
    match &signature.output {
        ReturnType::Default => parse_quote!(()),
        ReturnType::Type(_, ty) => (**ty).clone(),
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
    let is_condition = spelled(&output) == "bool" && !is_finalizer;
    let returns = (!is_condition && option_items.is_empty())
        .then(|| call_at(&output, quote!(#private::returns::<#output>), quote!()));
    let role = match (is_finalizer, is_condition, options.parallel.is_present()) {
        (true, ..) => quote!(Finalizer),
        (_, true, _) => quote!(Condition),
        (.., true) => quote!(Parallel),
        _ => quote!(System),
    };
    let name = spelled(&signature.ident);
    let refusal = quote!(#private::Role::#role.refusal::<{ __TREE.size() }>(#name, &__TREE));
    let raises = raise(&private, refusal, items().map(|item| item.at.clone()));
    quote! {
        const _: () = {
            const __TREE: #private::Access = #private::Access::All(&[#(#nodes),*]);
            #raises
            #returns
        };
    }
}
