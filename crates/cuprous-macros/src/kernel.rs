//! `#[kernel]`: the launcher, with the user's function and its twin inside.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{
    Error, FnArg, GenericArgument, Generics, Ident, ItemFn, Pat, PathArguments, Result, ReturnType, Type,
    TypeParamBound, WherePredicate,
};

use crate::body::Author;
use crate::sibling::{self, Definition, allow_lints};
use crate::{bounds, options};

pub(crate) fn expand(options: TokenStream, function: ItemFn) -> TokenStream {
    // After a wrong option the launcher still exists, so that its callers raise no more errors.
    let (settings, mut expansion) = match options::settings(options) {
        Ok(settings) => (settings, TokenStream::new()),
        Err(error) => (Vec::new(), error.into_compile_error()),
    };
    expansion.extend(launcher(&settings, function).unwrap_or_else(Error::into_compile_error));
    expansion
}

fn launcher(settings: &[TokenStream], function: ItemFn) -> Result<TokenStream> {
    let ItemFn { attrs, vis, sig, block } = &function;
    if let ReturnType::Type(_, ty) = &sig.output {
        return Err(Error::new_spanned(
            ty,
            "a kernel returns nothing: write its results to a `&mut [T]` parameter",
        ));
    }
    let (grid, launch) = (Ident::new("grid", Span::mixed_site()), Ident::new("launch", Span::mixed_site()));
    let (mut params, mut passes) = (Vec::new(), Vec::new());
    for (n, input) in sig.inputs.iter().enumerate() {
        let FnArg::Typed(typed) = input else {
            return Err(Error::new_spanned(
                input,
                "a kernel cannot be a method: pass the fields that it needs",
            ));
        };
        let name = match &*typed.pat {
            Pat::Ident(binding) => binding.ident.clone(),
            _ => format_ident!("arg{n}", span = Span::mixed_site()),
        };
        let (mut ty, pass) = host_side(&typed.ty, &name)?;
        if is_function(&typed.ty, &sig.generics) {
            ty = quote!(::cuprous::Closure<#ty>);
        }
        params.push(quote!(#name: #ty));
        passes.push(quote_spanned!(typed.ty.span()=> #launch.#pass;));
    }

    // After an error in the body the launcher still exists, so that its callers raise no more.
    let entry = sibling::named_twin(sig, &Definition::Body(block, Author::User.within(false)))
        .map_or_else(Error::into_compile_error, |twin| quote!(#twin.entry()));
    let mut checked = ItemFn { attrs: Vec::new(), vis: syn::Visibility::Inherited, ..function.clone() };
    checked.sig.ident = Ident::new("as_written", Span::mixed_site());
    sibling::import_thread(&mut checked.block);

    let (name, text, unsafety) = (&sig.ident, sig.ident.unraw().to_string(), sig.unsafety);
    let (generics, allow) = (bounds::mirrored(&sig.generics), allow_lints());
    let (generic_params, _, clause) = generics.split_for_impl();
    Ok(quote! {
        #(#attrs)*
        #[allow(clippy::too_many_arguments)]
        #[track_caller]
        #vis #unsafety fn #name #generic_params(#grid: impl ::cuprous::Launch, #(#params),*) -> ::cuprous::Result<()> #clause {
            #[allow(dead_code)]
            #checked
            #allow
            {
                let mut #launch = ::cuprous::__twin::Arguments::default();
                #(#launch.set(#settings);)*
                #(#passes)*
                #launch.launch(#text, #entry, #grid)
            }
        }
    })
}

/// The launcher's type for a kernel's parameter, and the call that passes it on.
fn host_side(ty: &Type, name: &Ident) -> Result<(TokenStream, TokenStream)> {
    let text = name.unraw().to_string();
    let reads = |element: &Type| quote!(&impl ::cuprous::Stored<#element>);
    let writes = |element: &Type| quote!(&mut impl ::cuprous::StoredMut<#element>);
    match ungrouped(ty) {
        Type::Reference(reference) => {
            let Type::Slice(slice) = ungrouped(&reference.elem) else {
                return Err(Error::new_spanned(
                    ty,
                    "a kernel takes an array as `&[T]`, `&mut [T]`, `NdRef` or `NdMut`, and everything else by value",
                ));
            };
            Ok(match (generic(&slice.elem, "Atomic"), reference.mutability) {
                (Some((element, _)), _) => (writes(element), quote!(slice_mut(#text, #name))),
                (None, Some(_)) => (writes(&slice.elem), quote!(slice_mut(#text, #name))),
                (None, None) => (reads(&slice.elem), quote!(slice(#text, #name))),
            })
        }
        Type::ImplTrait(_) => Err(Error::new_spanned(ty, "name this type with a generic parameter")),
        _ => Ok(match (generic(ty, "NdRef"), generic(ty, "NdMut")) {
            (Some((element, Some(rank))), _) => match generic(element, "Atomic") {
                Some((element, _)) => (writes(element), quote!(strided_mut::<_, #rank>(#text, #name))),
                None => (reads(element), quote!(strided::<_, #rank>(#text, #name))),
            },
            (_, Some((element, Some(rank)))) => {
                (writes(element), quote!(strided_mut::<_, #rank>(#text, #name)))
            }
            _ => (quote!(#ty), quote_spanned!(ty.span()=> value(&#name))),
        }),
    }
}

/// Whether `ty` is a generic parameter with a bound such as `Fn(T) -> U`.
fn is_function(ty: &Type, generics: &Generics) -> bool {
    let inline = generics
        .type_params()
        .filter(|param| matches!(ungrouped(ty), Type::Path(own) if own.path.is_ident(&param.ident)));
    let listed = generics.where_clause.iter().flat_map(|clause| &clause.predicates).filter_map(|predicate| {
        match predicate {
            WherePredicate::Type(typed) if typed.bounded_ty == *ty => Some(&typed.bounds),
            _ => None,
        }
    });
    inline.map(|param| &param.bounds).chain(listed).flatten().any(|bound| {
        let last = if let TypeParamBound::Trait(bound) = bound { bound.path.segments.last() } else { None };
        last.is_some_and(|segment| matches!(segment.arguments, PathArguments::Parenthesized(_)))
    })
}

fn ungrouped(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => ungrouped(&group.elem),
        Type::Paren(paren) => ungrouped(&paren.elem),
        _ => ty,
    }
}

/// If `ty` is `name<T>` or `name<T, N>`, with any lifetimes: `T` and `N`.
fn generic<'a>(ty: &'a Type, name: &str) -> Option<(&'a Type, Option<&'a GenericArgument>)> {
    let Type::Path(path) = ungrouped(ty) else { return None };
    let segment = path.path.segments.last().filter(|segment| segment.ident == name)?;
    let PathArguments::AngleBracketed(list) = &segment.arguments else { return None };
    let mut args = list.args.iter().filter(|arg| !matches!(arg, GenericArgument::Lifetime(_)));
    match args.next()? {
        GenericArgument::Type(element) => Some((element, args.next())),
        _ => None,
    }
}
