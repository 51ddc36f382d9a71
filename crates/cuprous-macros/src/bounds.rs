//! Mirrors operator bounds: `T: Add` says that the host can add, and the twin needs the device to.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::punctuated::Punctuated;
use syn::{
    GenericArgument, Generics, PathArguments, PathSegment, Token, TypeParamBound, WherePredicate, parse_quote,
};

use crate::operator;

/// `generics`, with the device's counterpart of each operator bound.
pub(crate) fn mirrored(generics: &Generics) -> Generics {
    let mut added: Vec<WherePredicate> = Vec::new();
    let mut mirror = |binder: TokenStream, subject: TokenStream, bounds| {
        let mirrors = mirrors(&subject, bounds);
        if !mirrors.is_empty() {
            added.push(parse_quote!(#binder #subject: #(#mirrors)+*));
        }
    };
    for param in generics.type_params() {
        mirror(quote!(), param.ident.to_token_stream(), &param.bounds);
    }
    for predicate in generics.where_clause.iter().flat_map(|clause| &clause.predicates) {
        if let WherePredicate::Type(typed) = predicate {
            mirror(typed.lifetimes.to_token_stream(), typed.bounded_ty.to_token_stream(), &typed.bounds);
        }
    }
    let mut generics = generics.clone();
    generics.make_where_clause().predicates.extend(added);
    generics
}

/// The bounds that the twin needs on `subject`, given those that the user wrote.
pub(crate) fn mirrors(
    subject: &TokenStream,
    bounds: &Punctuated<TypeParamBound, Token![+]>,
) -> Vec<TypeParamBound> {
    let mut mirrors = Vec::new();
    for bound in bounds {
        let TypeParamBound::Trait(bound) = bound else { continue };
        let Some(segment) = bound.path.segments.last() else { continue };
        let name = segment.ident.to_string();
        let markers =
            if operator::arity(&name).is_some() { &[name.as_str()] } else { operator::comparisons(&name) };
        let (binder, right) = (&bound.lifetimes, right_operand(segment, subject));
        for marker in markers {
            let marker = format_ident!("{marker}");
            mirrors.push(parse_quote!(#binder ::cuprous::__twin::Op<::cuprous::__twin::op::#marker, #right>));
        }
    }
    mirrors
}

/// The `R` of `Add<R>`. It defaults to the left operand, which also stands in for a unary operator's.
pub(crate) fn right_operand(operator: &PathSegment, left: &TokenStream) -> TokenStream {
    match &operator.arguments {
        PathArguments::AngleBracketed(list) => match list.args.first() {
            Some(GenericArgument::Type(ty)) => ty.to_token_stream(),
            _ => left.clone(),
        },
        _ => left.clone(),
    }
}
