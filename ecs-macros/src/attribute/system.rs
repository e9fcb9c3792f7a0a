//! `#[system]`, `#[initializer]`, `#[finalizer]` and `#[observer]`.

use super::raise;
use crate::errors::Errors;
use crate::names::Names;
use crate::options::{self, Options, Site, options};
use crate::syntax::{call_at, has_type_or_const_params, mentions, nested, spelled, with_lifetime};
use darling::FromMeta;
use darling::util::Flag;
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::{
    Attribute, ExprPath, FnArg, Meta, Pat, ReturnType, Signature, Type, Visibility, parse_quote,
    token,
};

const MOST_PARAMETERS: usize = 16;

options! {
    #[derive(Default, FromMeta)]
    #[darling(default)]
    struct SystemOptions {
        #[darling(with = options::types)]
        with: Vec<Type>,
        #[darling(with = options::types)]
        not: Vec<Type>,
        #[darling(with = options::types)]
        allow: Vec<Type>,
        #[darling(with = options::types)]
        added: Vec<Type>,
        #[darling(with = options::types)]
        changed: Vec<Type>,
        #[darling(with = options::types)]
        touched: Vec<Type>,
        #[darling(with = one_index)]
        order: Option<Type>,
        #[darling(with = one_index)]
        due: Option<Type>,
        #[darling(with = options::flag)]
        parallel: Flag,
        #[darling(rename = "crate", with = options::path)]
        ecs: Option<ExprPath>,
    }
}

options! {
    #[derive(Default, FromMeta)]
    #[darling(default)]
    struct HookOptions {
        #[darling(with = options::types)]
        with: Vec<Type>,
        #[darling(with = options::types)]
        not: Vec<Type>,
        #[darling(with = options::types)]
        allow: Vec<Type>,
        #[darling(with = options::flag)]
        replaced: Flag,
        #[darling(rename = "crate", with = options::path)]
        ecs: Option<ExprPath>,
    }
}

options! {
    #[derive(Default, FromMeta)]
    #[darling(default)]
    struct ObserverOptions {
        #[darling(with = options::types)]
        with: Vec<Type>,
        #[darling(with = options::types)]
        not: Vec<Type>,
        #[darling(with = options::types)]
        allow: Vec<Type>,
        #[darling(rename = "crate", with = options::path)]
        ecs: Option<ExprPath>,
    }
}

impl SystemOptions {
    /// The options that filter the rows, each with its types and the filter that it stands for.
    fn filters(&self) -> [(&'static str, &[Type], &'static str); 6] {
        [
            ("with", &self.with, "With"),
            ("not", &self.not, "Without"),
            ("allow", &self.allow, "Allow"),
            ("added", &self.added, "Added"),
            ("changed", &self.changed, "Changed"),
            ("touched", &self.touched, "Touched"),
        ]
    }
}

fn one_index(item: &Meta) -> darling::Result<Option<Type>> {
    let mut indexes = options::types(item)?;
    let Some(second) = indexes.get(1) else { return Ok(indexes.pop()) };
    let option = spelled(item.path());
    let message = format!("`{option}` takes one index: declare one with both parts in its key");
    Err(darling::Error::custom(message).with_span(second))
}

/// What a function is declared as.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    System,
    Initializer { replaced: bool },
    Finalizer { replaced: bool },
    Observer,
}

impl Kind {
    fn site(self) -> Site {
        Site::of(match self {
            Self::System => "system",
            Self::Initializer { .. } => "initializer",
            Self::Finalizer { .. } => "finalizer",
            Self::Observer => "observer",
        })
    }
}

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

pub fn system(tokens: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let options = SystemOptions::read(Kind::System.site(), tokens.clone(), &mut errors);
    if let (Some(order), Some(_)) = (&options.order, &options.due) {
        errors.add(order, "`due` visits the rows in the order of its own index: remove `order`");
    }
    expand(Kind::System, &options, &tokens, item, errors)
}

pub fn initializer(tokens: TokenStream, item: TokenStream) -> TokenStream {
    hook(|replaced| Kind::Initializer { replaced }, tokens, item)
}

pub fn finalizer(tokens: TokenStream, item: TokenStream) -> TokenStream {
    hook(|replaced| Kind::Finalizer { replaced }, tokens, item)
}

pub fn observer(tokens: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let ObserverOptions { with, not, allow, ecs } =
        Options::read(Kind::Observer.site(), tokens.clone(), &mut errors);
    let options = SystemOptions { with, not, allow, ecs, ..SystemOptions::default() };
    expand(Kind::Observer, &options, &tokens, item, errors)
}

fn hook(kind: fn(bool) -> Kind, tokens: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let HookOptions { with, not, allow, replaced, ecs } =
        Options::read(kind(false).site(), tokens.clone(), &mut errors);
    let options = SystemOptions { with, not, allow, ecs, ..SystemOptions::default() };
    expand(kind(replaced.is_present()), &options, &tokens, item, errors)
}

/// `options` were read from `tokens`.
fn expand(
    kind: Kind,
    options: &SystemOptions,
    tokens: &TokenStream,
    item: TokenStream,
    mut errors: Errors,
) -> TokenStream {
    let attribute = kind.site().attribute;
    let Ok(mut function) = syn::parse2::<Function>(item.clone()) else {
        errors.add(quote!(#[system]), format!("`#[{attribute}]` goes on a function"));
        return quote!(#item #errors);
    };
    let signature = &function.sig;
    let names = Names::new(options.ecs.as_ref(), &quote!(#tokens #signature));
    let ecs = &names.ecs;
    let items = option_items(options, &names);
    let has_options = kind != Kind::System || !items.is_empty();
    errors.keep(validate(&function.sig, has_options));
    if !errors.is_empty() {
        return quote!(#item #errors);
    }
    let check = is_concrete(&function.sig, &names)
        .then(|| check(kind, &function.sig, options, &items, &names));

    let body = function.body.clone();
    let block = if !has_options {
        function.block(quote!(#check #body))
    } else {
        let private = quote!(#ecs::__private);
        let filters = options.filters().into_iter().flat_map(|(_, types, filter)| {
            let filter = format_ident!("{filter}");
            types.iter().map(move |ty| quote!(#ecs::#filter<#ty>))
        });
        let filter = nested(filters);
        let order = match (&options.order, &options.due) {
            (Some(index), _) => quote!(#private::InOrder<#index>),
            (_, Some(index)) => quote!(#private::Due<#index>),
            _ => quote!(#private::Unordered),
        };
        let is_filtered = !(options.with.is_empty() && options.not.is_empty());
        let way = match kind {
            Kind::Initializer { replaced } => quote!(Initializing<#replaced>),
            Kind::Finalizer { replaced } => quote!(Finalizing<#replaced>),
            Kind::Observer => quote!(Observing<#is_filtered>),
            Kind::System if options.parallel.is_present() => quote!(Parallel),
            Kind::System => quote!(Serial),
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
    let inline = attrs
        .iter()
        .all(|attribute| !attribute.path().is_ident("inline"))
        .then(|| quote!(#[inline]));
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

fn validate(signature: &Signature, has_options: bool) -> syn::Result<()> {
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
            "a hook or a system with options cannot return an `impl`: name the error's type",
        );
    }
    Ok(())
}

fn returned(signature: &Signature) -> Type {
    match &signature.output {
        ReturnType::Type(_, ty) if !matches!(**ty, Type::Never(_)) => (**ty).clone(),
        _ => parse_quote!(()),
    }
}

/// Whether a constant can name all its types. If not, the first run does the same check.
fn is_concrete(signature: &Signature, names: &Names) -> bool {
    const OPEN: [&str; 3] = ["impl", "Self", "cfg"];
    let is_open = |word: &syn::Ident| OPEN.iter().any(|open| word == open);
    !(has_type_or_const_params(&signature.generics)
        || OPEN.iter().any(|open| names.may_mention(open))
            && (mentions(&signature.inputs, &is_open) || mentions(&signature.output, &is_open)))
}

/// What a refusal calls something, where it points, and the access tree.
struct Item {
    name: String,
    at: TokenStream,
    access: TokenStream,
}

fn option_items(options: &SystemOptions, names: &Names) -> Vec<Item> {
    let ecs = &names.ecs;
    let private = || quote!(#ecs::__private);
    let item = |option: &str, at: TokenStream, access: TokenStream| {
        let private = private();
        let effect = quote!(#private::Access::Effect(#private::Effect::RowOption));
        let access = quote!(#private::Access::All(&[#effect, #access]));
        Item { name: format!("the option `{option}`"), access, at }
    };
    let filters = options.filters().map(|(option, types, _)| (option, types));
    let lists = filters
        .into_iter()
        .chain([("order", options.order.as_slice()), ("due", options.due.as_slice())]);
    let typed = lists.filter(|list| !list.1.is_empty()).flat_map(|(option, types)| {
        let (function, private) = (format_ident!("{option}"), private());
        types.iter().map(move |ty| {
            item(
                option,
                ty.to_token_stream(),
                call_at(ty, quote!(#private::#function::<#ty>), quote!()),
            )
        })
    });
    let parallel = (options.parallel.is_present())
        .then(|| item("parallel", quote_spanned!(options.parallel.span()=> parallel), quote!()));
    typed.chain(parallel).collect()
}

/// A constant that runs the rules. It spells its paths out, as a `use` costs `cargo check` more.
fn check(
    kind: Kind,
    signature: &Signature,
    options: &SystemOptions,
    option_items: &[Item],
    names: &Names,
) -> TokenStream {
    let ecs = &names.ecs;
    let private = quote!(#ecs::__private);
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
    let (labels, trees) = (items().map(|item| &item.name), items().map(|item| &item.access));

    // With options, the signature has already demanded an outcome.
    let role = match kind {
        Kind::Initializer { .. } => quote!(#private::Role::Initializer),
        Kind::Finalizer { .. } => quote!(#private::Role::Finalizer),
        Kind::Observer => quote!(#private::Role::Observer),
        Kind::System
            if option_items.is_empty() && matches!(signature.output, ReturnType::Type(..)) =>
        {
            let output = with_lifetime(&returned(signature), &signature.generics, "'_");
            call_at(&output, quote!(#private::role::<#output>), quote!())
        }
        Kind::System if options.parallel.is_present() => quote!(#private::Role::Parallel),
        Kind::System => quote!(#private::Role::System),
    };
    let name = spelled(&signature.ident);
    let refusal = quote!(#role.refusal(#name, [#(#labels),*], [#(#trees),*]));
    // An observer can be wrong for what it lacks, and then its name is to blame.
    let whole = (kind == Kind::Observer).then(|| signature.ident.to_token_stream());
    let raises = raise(names, refusal, items().map(|item| item.at.clone()).chain(whole));
    quote!(const _: () = { #raises };)
}
