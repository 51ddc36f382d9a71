//! What structs and enums need to be used in device code.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Fields, Member, Result, parse_quote};

use crate::derived;
use crate::sibling::allow_lints;

/// The name under which the tracer knows a field.
pub(crate) fn field_name(member: &Member) -> String {
    match member {
        Member::Named(name) => name.unraw().to_string(),
        Member::Unnamed(position) => position.index.to_string(),
    }
}

pub(crate) fn derive_element(input: &DeriveInput) -> Result<TokenStream> {
    let Data::Struct(definition) = &input.data else {
        let reason = "only a struct can be an `Element`, since every bit pattern must be valid: store an integer instead";
        return Err(Error::new_spanned(&input.ident, reason));
    };
    let is_packed = |attr: &&syn::Attribute| match &attr.meta {
        syn::Meta::List(list) => list.path.is_ident("repr") && list.tokens.to_string().contains("packed"),
        _ => false,
    };
    if let Some(attr) = input.attrs.iter().find(is_packed) {
        return Err(Error::new_spanned(
            attr,
            "an `Element` cannot be packed, since a GPU needs aligned fields",
        ));
    }

    let mut generics = input.generics.clone();
    generics.type_params_mut().for_each(|param| param.bounds.push(parse_quote!(::cuprous::Element)));
    let (params, args, clause) = generics.split_for_impl();
    let fields = definition.fields.iter().zip(definition.fields.members()).map(|(field, member)| {
        let (ty, name) = (&field.ty, field_name(&member));
        let layout = quote_spanned!(ty.span()=> ::cuprous::__twin::layout_of::<#ty>());
        quote!(::cuprous::__twin::Field { name: #name, offset: ::core::mem::offset_of!(Self, #member), layout: #layout })
    });
    let (ty, name, markers) = (&input.ident, input.ident.unraw().to_string(), markers(input, &[]));
    Ok(quote! {
        #markers
        impl #params ::cuprous::Element for #ty #args #clause {}

        impl #params ::cuprous::__twin::Argument for #ty #args #clause {
            fn describe<'host>(&'host self, to: &mut ::cuprous::__twin::Arguments<'host>) {
                to.element(self);
            }
        }

        // SAFETY: rustc gives the size and the offsets, and each field is an element itself.
        #[automatically_derived]
        unsafe impl #params ::cuprous::__twin::Described for #ty #args #clause {
            const LAYOUT: &'static ::cuprous::__twin::Layout = &::cuprous::__twin::Layout {
                bytes: ::core::mem::size_of::<Self>(),
                align: ::core::mem::align_of::<Self>(),
                shape: ::cuprous::__twin::Shape::Struct { name: #name, fields: &[#(#fields),*] },
            };
        }
    })
}

/// `#[device]` on a struct or enum. It can also be a kernel's argument if all its fields can.
pub(crate) fn usable(input: &DeriveInput) -> Result<TokenStream> {
    let cases: Vec<(Option<&syn::Ident>, &Fields)> = match &input.data {
        Data::Struct(definition) => vec![(None, &definition.fields)],
        Data::Enum(definition) => {
            definition.variants.iter().map(|variant| (Some(&variant.ident), &variant.fields)).collect()
        }
        Data::Union(definition) => {
            return Err(Error::new_spanned(definition.union_token, "device code has no unions"));
        }
    };
    let derived = derived::expand(input);
    if derived::derives(input, "Element") {
        return Ok(derived);
    }
    let variants: Vec<String> =
        cases.iter().filter_map(|(name, _)| Some((*name)?.unraw().to_string())).collect();

    let mut generics = input.generics.clone();
    // With `for<..>`, a bound that never holds is no error.
    let types = cases.iter().flat_map(|(_, fields)| fields.iter().map(|field| &field.ty));
    let bounds =
        types.map(|ty| -> syn::WherePredicate { parse_quote!(for<'any> #ty: ::cuprous::__twin::Argument) });
    generics.make_where_clause().predicates.extend(bounds);
    let arms = cases.iter().map(|(variant, fields)| {
        let members: Vec<Member> = fields.members().collect();
        let names = members.iter().map(field_name);
        let locals: Vec<_> = (0..members.len()).map(|n| format_ident!("field{n}")).collect();
        let (path, opening) = match variant.map(|variant| (variant, variant.unraw().to_string())) {
            Some((variant, name)) => (quote!(Self::#variant), quote!(to.variant::<Self>(#name);)),
            None => (quote!(Self), quote!()),
        };
        quote!(#path { #(#members: ref #locals),* } => {
            #opening
            to.record(&[#(#names),*]);
            #(::cuprous::__twin::Argument::describe(#locals, to);)*
        })
    });
    let ((params, args, clause), ty) = (generics.split_for_impl(), &input.ident);
    let (allow, markers) = (allow_lints(), markers(input, &variants));
    let shown = crate::shown::expand(input, &cases);
    Ok(quote! {
        #markers
        #derived
        #shown
        #allow
        impl #params ::cuprous::__twin::Argument for #ty #args #clause {
            fn describe<'host>(&'host self, to: &mut ::cuprous::__twin::Arguments<'host>) {
                match *self { #(#arms)* }
            }
        }
    })
}

fn markers(input: &DeriveInput, variants: &[String]) -> TokenStream {
    let ((params, args, clause), ty) = (input.generics.split_for_impl(), &input.ident);
    let mut with_class = input.generics.clone();
    with_class.params.push(parse_quote!(__Class));
    let (with_class, ..) = with_class.split_for_impl();
    quote! {
        impl #with_class ::cuprous::__twin::class::Outside<__Class> for #ty #args #clause {}
        impl #params ::cuprous::__twin::DeviceImpl<::cuprous::__twin::of::From, Self> for #ty #args #clause {}
        impl #params ::cuprous::__twin::Composite for #ty #args #clause {
            const VARIANTS: &'static [&'static str] = &[#(#variants),*];
        }
        impl #params ::cuprous::__twin::Operand for #ty #args #clause {
            type Same = Self;
        }
        impl #params ::cuprous::__twin::DeviceTypesCannotImplementDeref for #ty #args #clause {}
        impl #params ::cuprous::__twin::DeviceTypesCannotImplementDrop for #ty #args #clause {}
    }
}
