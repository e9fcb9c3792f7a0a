//! `#[system]` and `#[finalizer]`.

use super::raise;
use crate::errors::Errors;
use crate::options::{Grammar, Options, Takes};
use crate::syntax::{call_at, has_type_or_const_params, mentions, nested, spelled, with_lifetime};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, FnArg, Pat, ReturnType, Signature, Type, Visibility, parse_quote, token};

const MOST_PARAMETERS: usize = 16;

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

/// A function whose body stays tokens: that is quicker, and it may be half written.
struct Function {
    /// Outer and inner ones.
    attrs: Vec<Attribute>,
    vis: Visibility,
    sig: Signature,
    braces: token::Brace,
    body: TokenStream,
}

impl Parse for Function {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let (mut attrs, vis, sig, content);
        (attrs, vis, sig) = (Attribute::parse_outer(input)?, input.parse()?, input.parse()?);
        let braces = syn::braced!(content in input);
        attrs.extend(Attribute::parse_inner(&content)?);
        attrs.iter_mut().for_each(|attribute| attribute.style = syn::AttrStyle::Outer);
        Ok(Self { attrs, vis, sig, braces, body: content.parse()? })
    }
}

impl Function {
    /// Its braces, around other statements.
    fn block(&self, statements: TokenStream) -> TokenStream {
        let mut block = TokenStream::new();
        self.braces.surround(&mut block, |inside| inside.extend([statements]));
        block
    }
}

pub fn system(options: TokenStream, item: TokenStream) -> TokenStream {
    expand(&SYSTEM, options, item)
}

pub fn finalizer(options: TokenStream, item: TokenStream) -> TokenStream {
    expand(&FINALIZER, options, item)
}

fn expand(grammar: &Grammar, options: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let attribute = grammar.attribute;
    let options = grammar.read(options, &mut errors);
    let Ok(mut function) = syn::parse2::<Function>(item.clone()) else {
        errors.add(quote!(#[system]), format!("`#[{attribute}]` goes on a function"));
        return quote!(#item #errors);
    };
    let ecs = options.ecs();
    let private = ecs.private();
    let items = option_items(&options);
    let is_finalizer = attribute == FINALIZER.attribute;
    let has_options = is_finalizer || !items.is_empty();
    errors.keep(validate(&function.sig, &options, has_options));
    if !errors.is_empty() {
        return quote!(#item #errors);
    }
    let check =
        is_concrete(&function.sig).then(|| check(&function.sig, &options, &items, is_finalizer));

    let body = function.body.clone();
    let block = if !has_options {
        function.block(quote!(#check #body))
    } else {
        let with = options.types("with").into_iter().map(|ty| quote!(#ecs::With<#ty>));
        let not = options.types("not").into_iter().map(|ty| quote!(#ecs::Without<#ty>));
        let filter = nested(with.chain(not));
        let order = options
            .types("order")
            .first()
            .map_or(quote!(#private::Unordered), |index| quote!(#private::InOrder<#index>));
        let way = match options.flag("parallel") {
            Some(_) => quote!(Parallel),
            None if is_finalizer => quote!(Finalizing),
            None => quote!(Serial),
        };
        let carried = quote!(#private::Options<#filter, #order, #private::#way>);
        let output = returned(&function.sig);
        let shown = match captures(&function, &carried) {
            Some(captures) => quote!(impl #private::RowOptions<Way = #private::#way> + #captures),
            None => carried.clone(),
        };
        function.sig.output = parse_quote!(-> <#output as #ecs::Outcome>::With<#shown>);
        let body = function.block(body);
        quote!({ #check #ecs::Outcome::with::<#carried>((move || -> #output #body)()) })
    };
    let Function { attrs, vis, sig, .. } = function;
    // So that a row loop in another crate or codegen unit can take the body in, and vectorise.
    let inline = attrs.iter().all(|own| !own.path().is_ident("inline")).then(|| quote!(#[inline]));
    quote!(#(#attrs)* #inline #vis #sig #block)
}

/// The `use<..>` of a return type that hides the options, whose types may be more private than the
/// function. It must list every type parameter, and those behind an `impl` or `Self` have no name.
fn captures(function: &Function, options: &TokenStream) -> Option<TokenStream> {
    let Function { vis, sig, .. } = function;
    let is_unnamed = |word: &syn::Ident| word == "impl" || word == "Self";
    let types = sig.generics.type_params().map(|parameter| &parameter.ident);
    let constants = sig.generics.const_params().map(|parameter| &parameter.ident);
    let is_private = matches!(vis, Visibility::Inherited);
    (!is_private && !mentions(&quote!(#sig #options), &is_unnamed))
        .then(|| quote!(use<#(#types,)* #(#constants,)*>))
}

fn validate(signature: &Signature, options: &Options, has_options: bool) -> syn::Result<()> {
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
            "a finalizer or a system with options cannot return an `impl`: name the error's type",
        );
    }
    match options.types("order").get(1) {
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

fn option_items(options: &Options) -> Vec<Item> {
    let private = &options.ecs().private();
    let item = |option: &str, at: TokenStream, access: TokenStream| Item {
        name: format!("the option `{option}`"),
        access: quote!(#private::Access::All(&[#private::Access::Effect(#private::Effect::RowOption), #access])),
        at,
    };
    let lists = [("with", quote!(with)), ("not", quote!(without)), ("order", quote!(order))];
    let typed = lists.iter().flat_map(|(option, function)| {
        let types = options.types(option).into_iter();
        types
            .map(move |ty| item(option, ty.to_token_stream(), quote!(#private::#function::<#ty>())))
    });
    let parallel = options
        .flag("parallel")
        .map(|span| item("parallel", quote_spanned!(span=> parallel), quote!()));
    typed.chain(parallel).collect()
}

/// A constant that runs the rules.
fn check(
    signature: &Signature,
    options: &Options,
    option_items: &[Item],
    is_finalizer: bool,
) -> TokenStream {
    let ecs = options.ecs();
    let private = ecs.private();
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
        (false, true) => call_at(&output, quote!(#private::role::<#output>), quote!()),
        (true, _) => quote!(#private::Role::Finalizer),
        _ if options.flag("parallel").is_some() => quote!(#private::Role::Parallel),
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
