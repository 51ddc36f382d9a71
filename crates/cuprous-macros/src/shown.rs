//! Lets messages show a `#[device]` struct or enum, if they can show its fields.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{DeriveInput, Fields, Ident, WherePredicate, parse_quote};

use crate::data::field_name;
use crate::sibling::allow_lints;

/// `cases` are an enum's variants, or a struct's fields under no name.
pub(crate) fn expand(input: &DeriveInput, cases: &[(Option<&Ident>, &Fields)]) -> TokenStream {
    let (shown, mut generics) = (quote!(::cuprous::__twin::shown), input.generics.clone());
    let types = cases.iter().flat_map(|(_, fields)| fields.iter().map(|field| &field.ty));
    // With `for<..>`, a bound that never holds is no error.
    generics
        .make_where_clause()
        .predicates
        .extend(types.map(|ty| -> WherePredicate { parse_quote!(for<'any> #ty: #shown::Shown) }));

    let record = |fields: &Fields| {
        let (names, types) =
            (fields.members().map(|member| field_name(&member)), fields.iter().map(|field| &field.ty));
        quote!(#shown::Form::Record(&[#((#names, <#types as #shown::Shown>::FORM)),*]))
    };
    let revived = |path: TokenStream, fields: &Fields| {
        let members = fields.members();
        quote!(#path { #(#members: #shown::Shown::revive(words)),* })
    };
    let (form, value) = match cases {
        [(None, fields)] => (record(fields), revived(quote!(Self), fields)),
        _ => {
            let names = cases.iter().filter_map(|(name, _)| Some((*name)?.unraw().to_string()));
            let records = cases.iter().map(|(_, fields)| record(fields));
            let values = cases.iter().map(|(name, fields)| revived(quote!(Self::#name), fields));
            (
                quote!(#shown::Form::Enum(&[#((#names, #records)),*])),
                quote!(#shown::chosen([#((#shown::Shown::revive(words), #values)),*])),
            )
        }
    };
    let ((params, args, clause), ty, allow) = (generics.split_for_impl(), &input.ident, allow_lints());
    quote! {
        #allow
        #[diagnostic::do_not_recommend]
        impl #params #shown::Shown for #ty #args #clause {
            const FORM: #shown::Form = #form;

            fn revive(words: &mut #shown::Words) -> Self {
                #value
            }
        }
    }
}
