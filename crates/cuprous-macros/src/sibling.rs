//! A function's *sibling*: same generics and parameters, but it returns the twin as a type.
//!
//! A call site mentions the sibling in a witness, so rustc picks and instantiates it exactly as it does
//! the function. The sibling itself never runs.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::visit::Visit;
use syn::{
    Attribute, Block, Error, Expr, FnArg, Ident, Result, ReturnType, Signature, Visibility, parse_quote,
};

use crate::body::{Author, Context, twin_closure};
use crate::bounds;

/// How a function's twin is given.
pub(crate) enum Definition<'a> {
    Body(&'a Block, Context),
    /// A function on the tracer, from `#[intrinsic(..)]`.
    Intrinsic(Expr),
    /// A trait's method with no default.
    Required,
}

impl<'a> Definition<'a> {
    /// Removes `#[intrinsic]` from `attrs`, as rustc does not know it.
    pub(crate) fn take(
        attrs: &mut Vec<Attribute>,
        block: Option<&'a Block>,
        context: Context,
    ) -> Result<Self> {
        let position = attrs
            .iter()
            .position(|attr| context.author == Author::Library && attr.path().is_ident("intrinsic"));
        Ok(match (position, block) {
            (Some(position), _) => Self::Intrinsic(attrs.remove(position).parse_args()?),
            (None, Some(block)) => Self::Body(block, context),
            (None, None) => Self::Required,
        })
    }
}

/// The name of the sibling of a method. It shows in the error for a method that has none.
pub(crate) fn name(method: &Ident) -> Ident {
    format_ident!("{}_on_device", method, span = method.span())
}

/// Silences every lint in generated code, whose tokens carry the user's spans.
pub(crate) fn allow_lints() -> TokenStream {
    quote! {
        #[allow(unused, unreachable_pub, missing_docs, nonstandard_style, deprecated, trivial_casts, trivial_numeric_casts)]
        #[allow(unused_qualifications, unused_results, irrefutable_let_patterns, unsafe_op_in_unsafe_fn)]
        #[allow(clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
    }
}

/// The attributes that decide whether an item exists.
pub(crate) fn conditions(attrs: &[Attribute]) -> TokenStream {
    let conditions = attrs.iter().filter(|attr| attr.path().is_ident("cfg"));
    quote!(#(#conditions)*)
}

/// Refuses what no twin can be made of.
pub(crate) fn check(signature: &Signature) -> Result<()> {
    if let Some(token) = signature.asyncness {
        return Err(Error::new_spanned(token, "device code cannot be `async`"));
    }
    crate::body::check_types(|finder| finder.visit_signature(signature))?;
    match &signature.output {
        ReturnType::Type(_, ty) if matches!(**ty, syn::Type::Never(_)) => Err(Error::new_spanned(
            ty,
            "a device function cannot return `!`: call `panic!` where it is needed",
        )),
        _ => Ok(()),
    }
}

/// The signature of the sibling of `function`, called `name`.
pub(crate) fn signature(function: &Signature, name: Ident) -> Signature {
    let mut own = Signature { ident: name, constness: None, ..function.clone() };
    bounds::mirror_signature(&mut own);
    for (n, input) in own.inputs.iter_mut().enumerate() {
        match input {
            FnArg::Receiver(receiver) => _ = receiver.mutability.take_if(|_| receiver.reference.is_none()),
            FnArg::Typed(typed) => {
                let param = format_ident!("param{n}", span = Span::mixed_site());
                *typed.pat = parse_quote!(#param);
            }
        }
    }
    let result = match &own.output {
        ReturnType::Default => quote!(()),
        ReturnType::Type(_, ty) => quote!(#ty),
    };
    own.output = parse_quote!(-> ::cuprous::__twin::Twin<#result, impl ::cuprous::__twin::Build>);
    own
}

/// The sibling of `signature`, called `name`.
pub(crate) fn sibling(
    vis: &Visibility,
    signature: &Signature,
    name: Ident,
    definition: &Definition,
) -> Result<TokenStream> {
    check(signature)?;
    let own = self::signature(signature, name);
    let type_of = |input: &FnArg| match input {
        FnArg::Receiver(syn::Receiver { self_token, .. }) => quote!(::cuprous::__twin::type_of(#self_token)),
        FnArg::Typed(syn::PatType { pat, .. }) => quote!(::cuprous::__twin::type_of(#pat)),
    };
    let types: Vec<_> = own.inputs.iter().map(type_of).collect();
    let body = match definition {
        Definition::Required => quote!(;),
        _ => {
            let twin = twin(signature, &types, definition);
            quote!({ #twin })
        }
    };
    let allow = allow_lints();
    Ok(quote!(#[doc(hidden)] #allow #vis #own #body))
}

/// The twin, for a signature whose types can all be named here.
pub(crate) fn named_twin(signature: &Signature, definition: &Definition) -> Result<TokenStream> {
    check(signature)?;
    let hole = |input: &FnArg| match input {
        FnArg::Receiver(syn::Receiver { ty, .. }) | FnArg::Typed(syn::PatType { ty, .. }) => {
            quote!(::cuprous::__twin::hole::<#ty>())
        }
    };
    Ok(twin(signature, &signature.inputs.iter().map(hole).collect::<Vec<_>>(), definition))
}

fn twin(signature: &Signature, types: &[TokenStream], definition: &Definition) -> TokenStream {
    let handles: Vec<Ident> =
        (0..types.len()).map(|n| format_ident!("arg{n}", span = Span::mixed_site())).collect();
    let body = match definition {
        // After an error in the body the twin still exists, so that its callers raise no more.
        Definition::Body(block, context) => {
            twin_closure(signature, &handles, block, *context).unwrap_or_else(Error::into_compile_error)
        }
        Definition::Intrinsic(function) => {
            quote!(::cuprous::__twin::intrinsic(&[#(#handles.id),*], #function))
        }
        Definition::Required => quote!(),
    };
    let (types, pattern) =
        (nested(types.iter().cloned()), nested(handles.iter().map(|handle| quote!(#handle))));
    quote!(::cuprous::__twin::twin(#types, |#pattern| { #body }))
}

/// `items` as `(first, (second, ()))`.
pub(crate) fn nested(items: impl DoubleEndedIterator<Item = TokenStream>) -> TokenStream {
    items.rfold(quote!(()), |rest, first| quote!((#first, #rest)))
}

/// Makes `thread` mean cuprous's module in `block`, whatever it means outside.
pub(crate) fn import_thread(block: &mut Block) {
    block.stmts.insert(
        0,
        parse_quote!(
            #[allow(unused_imports)]
            use ::cuprous::thread;
        ),
    );
}
