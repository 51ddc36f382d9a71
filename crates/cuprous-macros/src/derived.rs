//! The device's versions of a type's derived traits, and of its casts.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::{Data, DeriveInput, Fields, Path, Token, Variant, WherePredicate, parse_quote};

use crate::data::field_name;
use crate::sibling::allow_lints;

/// Whether a `derive` below `#[device]` names this trait.
pub(crate) fn derives(input: &DeriveInput, name: &str) -> bool {
    let lists = input.attrs.iter().filter(|attr| attr.path().is_ident("derive"));
    lists
        .filter_map(|attr| attr.parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated).ok())
        .flatten()
        .any(|path| path.segments.last().is_some_and(|last| last.ident == name))
}

pub(crate) fn expand(input: &DeriveInput) -> TokenStream {
    let names = ["PartialEq", "PartialOrd", "Ord", "Default"].into_iter().filter(|name| derives(input, name));
    names.map(|name| recipe(input, name)).chain([cast(input), clone_check(input)]).collect()
}

fn variants(input: &DeriveInput) -> Vec<&Variant> {
    if let Data::Enum(definition) = &input.data { definition.variants.iter().collect() } else { Vec::new() }
}

fn is_castable(variants: &[&Variant]) -> bool {
    !variants.is_empty() && variants.iter().all(|variant| matches!(variant.fields, Fields::Unit))
}

fn recipe(input: &DeriveInput, name: &str) -> TokenStream {
    let marker = format_ident!("{name}");
    let implemented =
        |ty: TokenStream| quote!(::cuprous::__twin::DeviceImpl<::cuprous::__twin::of::#marker, #ty>);
    let mut generics = input.generics.clone();
    let mut of_fields = |fields: &Fields| {
        let rows = fields.iter().zip(fields.members()).map(|(field, member)| {
            let (ty, name) = (&field.ty, field_name(&member));
            let bound = implemented(quote!(#ty));
            // With `for<..>`, a bound that never holds is no error.
            let predicate: WherePredicate = parse_quote!(for<'any> #ty: #bound);
            generics.make_where_clause().predicates.push(predicate);
            quote!((#name, <#ty as #bound>::recipe()))
        });
        quote!(::cuprous::__twin::fields_recipe(&[#(#rows),*]))
    };
    let recipe = if let Data::Struct(definition) = &input.data {
        of_fields(&definition.fields)
    } else {
        let mut variants = variants(input);
        let is_castable = is_castable(&variants);
        if name.ends_with("Ord") && !is_castable && variants.iter().any(|own| own.discriminant.is_some()) {
            return TokenStream::new();
        }
        variants
            .retain(|own| name != "Default" || own.attrs.iter().any(|attr| attr.path().is_ident("default")));
        let rows = variants.iter().map(|Variant { ident, fields, .. }| {
            let rank = if is_castable { quote!(Self::#ident as i128) } else { quote!(0) };
            let (name, fields) = (ident.unraw().to_string(), of_fields(fields));
            quote!((#name, #rank, #fields))
        });
        quote!(::cuprous::__twin::variants_recipe::<Self>(&[#(#rows),*]))
    };
    let ((params, args, clause), ty, allow) = (generics.split_for_impl(), &input.ident, allow_lints());
    let own = implemented(quote!(Self));
    quote!(#allow impl #params #own for #ty #args #clause { fn recipe() -> ::cuprous::__twin::Recipe { #recipe } })
}

fn cast(input: &DeriveInput) -> TokenStream {
    let variants = variants(input);
    if !is_castable(&variants) {
        return TokenStream::new();
    }
    let ((params, args, clause), ty, allow) = (input.generics.split_for_impl(), &input.ident, allow_lints());
    let rows = variants.iter().map(|Variant { ident, .. }| {
        let name = ident.unraw().to_string();
        quote!((#name, Self::#ident as i128))
    });
    quote! {
        #allow
        impl #params ::cuprous::__twin::Castable for #ty #args #clause {
            const DISCRIMINANTS: &'static [(&'static str, i128)] = &[#(#rows),*];
        }
    }
}

/// Device code clones by copying, so a type must not have a `Clone` that might do something else.
fn clone_check(input: &DeriveInput) -> TokenStream {
    if derives(input, "Clone") {
        return TokenStream::new();
    }
    let mut generics = input.generics.clone();
    // The probe sees only an impl whose bounds hold. `Float` implies the usual ones, but could clash with the type's.
    let has_clause = generics.where_clause.is_some();
    for param in generics.type_params_mut() {
        let is_free = param.bounds.is_empty() && !has_clause;
        param.bounds.push(if is_free {
            parse_quote!(::cuprous::Float)
        } else {
            parse_quote!(::core::marker::Copy)
        });
    }
    let ((params, args, clause), ty, allow) = (generics.split_for_impl(), &input.ident, allow_lints());
    let probe = quote!(::cuprous::__twin::Probe::<#ty #args, ()>);
    let check = quote_spanned!(ty.span()=> ::cuprous::__twin::clones_by_copying((#probe::is_clone(), #probe::is_copy())));
    quote! {
        #allow
        const _: () = {
            use ::cuprous::__twin::Otherwise as _;
            fn check #params (_: &#ty #args) #clause { #check }
        };
    }
}
