//! `#[for_arrays]`: the methods of `Expr`, forwarded from arrays and views.
//!
//! A shared `Deref` target would not do. A result borrows `self` for `Array` and `ViewMut`, but the array behind
//! it for `View`, which may therefore be a temporary.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{
    Attribute, Error, Expr, ExprLit, FnArg, GenericArgument, ImplItem, ImplItemFn, ItemImpl, Lit,
    PathArguments, Result, Type, Visibility, parse_quote,
};

pub(crate) fn expand(block: &ItemImpl) -> Result<TokenStream> {
    let element = element_of(&block.self_ty)
        .ok_or_else(|| Error::new_spanned(&block.self_ty, "expected `Expr<'a, SomeElement>`"))?;
    let methods = block.items.iter().filter_map(|item| match item {
        ImplItem::Fn(method) if matches!(method.vis, Visibility::Public(_)) => Some(method),
        _ => None,
    });
    let [of_view, of_owner] = [false, true]
        .map(|borrows| methods.clone().map(|method| forwarded(method, borrows)).collect::<Vec<_>>());
    let (types, bounds) = (block.generics.type_params().collect::<Vec<_>>(), &block.generics.where_clause);
    Ok(quote! {
        #block
        impl<'a, #(#types),*> crate::View<'a, #element> #bounds { #(#of_view)* }
        impl<#(#types),*> crate::Array<#element> #bounds { #(#of_owner)* }
        impl<#(#types),*> crate::ViewMut<'_, #element> #bounds { #(#of_owner)* }
    })
}

fn element_of(expr: &Type) -> Option<&GenericArgument> {
    let Type::Path(path) = expr else { return None };
    let PathArguments::AngleBracketed(arguments) = &path.path.segments.last()?.arguments else { return None };
    arguments.args.last()
}

/// If it `borrows` its receiver, `'a` is the lifetime of that.
fn forwarded(method: &ImplItemFn, borrows: bool) -> TokenStream {
    let mut signature = method.sig.clone();
    if borrows {
        signature.generics.params.insert(0, parse_quote!('a));
        signature.inputs[0] = parse_quote!(&'a self);
    }
    let (name, own) = (&signature.ident, signature.receiver().map(|receiver| receiver.self_token));
    let args = signature.inputs.iter().filter_map(|input| match input {
        FnArg::Typed(typed) => Some(&typed.pat),
        FnArg::Receiver(_) => None,
    });
    let is_doc = |attribute: &&Attribute| attribute.path().is_ident("doc");
    // An example would otherwise run four times.
    let summary = method.attrs.iter().filter(is_doc).take_while(|line| !is_blank(line));
    let link = format!(" See [`Expr::{name}`](crate::Expr::{name}).");
    let others = method.attrs.iter().filter(|attribute| !is_doc(attribute));
    quote! {
        #(#summary)*
        #[doc = ""]
        #[doc = #link]
        #(#others)*
        #[allow(clippy::needless_lifetimes)]
        pub #signature {
            #own.expr().#name(#(#args),*)
        }
    }
}

fn is_blank(line: &Attribute) -> bool {
    let text = line.meta.require_name_value().map(|doc| &doc.value);
    matches!(text, Ok(Expr::Lit(ExprLit { lit: Lit::Str(text), .. })) if text.value().is_empty())
}
