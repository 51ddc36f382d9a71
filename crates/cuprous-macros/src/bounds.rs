//! Mirrors bounds on standard traits: `T: Add` says that the host can add, and the twin needs the device to.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{
    GenericArgument, Generics, PathArguments, PathSegment, Signature, Token, TypeParamBound, WherePredicate,
    parse_quote,
};

use crate::operator;

type Bounds = Punctuated<TypeParamBound, Token![+]>;

/// `generics`, with the device's counterpart of each bound.
pub(crate) fn mirrored(generics: &Generics) -> Generics {
    let mut added: Vec<WherePredicate> = Vec::new();
    let mut mirror = |binder: TokenStream, subject: TokenStream, bounds| {
        let mirrors = mirrors(Some(&subject), bounds);
        if !mirrors.is_empty() {
            added.push(parse_quote!(#binder #subject: #(#mirrors)+*));
        }
        added.extend(named_operands(bounds));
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

/// Mirrors the bounds of `signature`'s generics, and of each `impl Trait` in it.
pub(crate) fn mirror_signature(signature: &mut Signature) {
    struct Opaque;
    impl VisitMut for Opaque {
        fn visit_type_impl_trait_mut(&mut self, ty: &mut syn::TypeImplTrait) {
            visit_mut::visit_type_impl_trait_mut(self, ty);
            ty.bounds.extend(mirrors(None, &ty.bounds));
        }
    }
    Opaque.visit_signature_mut(signature);
    signature.generics = mirrored(&signature.generics);
}

/// The bounds that the twin needs on `subject`, given those that the user wrote. An `impl Trait` has no name.
pub(crate) fn mirrors(subject: Option<&TokenStream>, bounds: &Bounds) -> Vec<TypeParamBound> {
    let mut mirrors = Vec::new();
    for (bound, segment) in traits(bounds) {
        let (name, binder) = (segment.ident.to_string(), &bound.lifetimes);
        let mut add = |mirror: TokenStream| mirrors.push(parse_quote!(#binder #mirror));
        match &*name {
            "Iterator" => add(quote!(::cuprous::__twin::Traced)),
            "DoubleEndedIterator" | "ExactSizeIterator" => add(quote!(::cuprous::__twin::Reversible)),
            "IntoIterator" => {
                add(quote!(::cuprous::__twin::Iterable));
                add(quote!(::core::iter::IntoIterator<IntoIter: ::cuprous::__twin::Traced>));
            }
            _ => {}
        }
        let Some(right) = argument(segment).map(ToTokens::to_token_stream).or(subject.cloned()) else {
            continue;
        };
        if operator::arity(&name).is_some() {
            let marker = &segment.ident;
            add(quote!(::cuprous::__twin::Op<::cuprous::__twin::op::#marker, #right>));
        }
        for marker in implied(&name).iter().map(|marker| format_ident!("{marker}")) {
            add(quote!(::cuprous::__twin::DeviceImpl<::cuprous::__twin::of::#marker, #right>));
        }
    }
    mirrors
}

/// The markers in `cuprous::__twin::of` of a trait and its supertraits.
fn implied(name: &str) -> &'static [&'static str] {
    match name {
        "PartialEq" | "Eq" => &["PartialEq"],
        "PartialOrd" => &["PartialEq", "PartialOrd"],
        "Ord" => &["PartialEq", "PartialOrd", "Ord"],
        "Default" => &["Default"],
        "From" => &["From"],
        "Into" => &["Into"],
        "Index" => &["Index"],
        "IndexMut" => &["Index", "IndexMut"],
        "Sum" => &["Sum"],
        "Product" => &["Product"],
        _ => &[],
    }
}

/// The `R` of `T: Add<R>` must be an operand too, which matters if it is a parameter.
fn named_operands(bounds: &Bounds) -> impl Iterator<Item = WherePredicate> {
    traits(bounds).filter_map(|(_, segment)| {
        let name = segment.ident.to_string();
        let syn::Type::Path(right) = argument(segment)? else { return None };
        let is_parameter = right.path.get_ident()?.to_string().starts_with(char::is_uppercase);
        (is_parameter && (operator::arity(&name).is_some() || !implied(&name).is_empty()))
            .then(|| parse_quote!(#right: ::cuprous::__twin::Operand<Same = #right>))
    })
}

fn traits(bounds: &Bounds) -> impl Iterator<Item = (&syn::TraitBound, &PathSegment)> {
    bounds.iter().filter_map(|bound| match bound {
        TypeParamBound::Trait(bound) => Some((bound, bound.path.segments.last()?)),
        _ => None,
    })
}

/// The `R` of `Add<R>`. It defaults to `Self`, which also stands in where a trait has none.
pub(crate) fn argument(segment: &PathSegment) -> Option<&syn::Type> {
    let PathArguments::AngleBracketed(list) = &segment.arguments else { return None };
    if let GenericArgument::Type(ty) = list.args.first()? { Some(ty) } else { None }
}
