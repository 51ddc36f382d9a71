//! `#[device]` on an impl of a standard trait. Those have no room for siblings, so their twins go in an impl
//! of one of cuprous's traits.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Error, Ident, ImplItem, ImplItemFn, ItemImpl, Path, PathSegment, Result, Type, parse_quote};

use crate::body::Context;
use crate::sibling::{self, Definition, allow_lints, conditions};
use crate::{bounds, operator};

/// The methods that device code calls on a trait, of which the first is the one that an impl must have.
fn methods_of(name: &str) -> Option<&'static [&'static str]> {
    Some(match name {
        "PartialEq" => &["eq", "ne"],
        "PartialOrd" => &["partial_cmp", "lt", "le", "gt", "ge"],
        "Ord" => &["cmp"],
        "Default" => &["default"],
        "From" => &["from"],
        "Index" => &["index"],
        "IndexMut" => &["index_mut"],
        "Sum" => &["sum"],
        "Product" => &["product"],
        "Iterator" => &["next"],
        "IntoIterator" => &["into_iter"],
        _ => return None,
    })
}

/// What to do instead of a trait with no device version, and the method by which it is recognised.
fn advice(name: &str) -> Option<(&'static str, &'static str)> {
    Some(match name {
        "Clone" => ("clone", "device code clones by copying: derive `Clone` instead"),
        "Deref" => ("deref", "device code has no `Deref`: name the field, or implement `Index`"),
        "DerefMut" => ("deref_mut", "device code has no `DerefMut`: name the field, or implement `IndexMut`"),
        "Drop" => ("drop", "device code runs no destructors: call a method instead"),
        "Debug" | "Display" => ("fmt", "device code has no text: remove `#[device]` from this impl"),
        "Into" => ("into", "implement `From` instead, which gives `Into` too"),
        "TryFrom" => ("try_from", "device code cannot call this `TryFrom`: make it a method of the type"),
        "AsRef" => ("as_ref", "device code has no `AsRef`: make it a method of the type"),
        "AsMut" => ("as_mut", "device code has no `AsMut`: make it a method of the type"),
        "DoubleEndedIterator" => ("next_back", "device code takes your iterator's items only from the front"),
        _ => return None,
    })
}

fn methods(block: &ItemImpl) -> impl Iterator<Item = &ImplItemFn> {
    block.items.iter().filter_map(|item| if let ImplItem::Fn(method) = item { Some(method) } else { None })
}

/// The twins of `block`, if it implements a standard trait. A user's trait of the same name has other methods.
pub(crate) fn twins(block: &ItemImpl, context: Context) -> Option<Result<TokenStream>> {
    let path = &block.trait_.as_ref()?.1;
    let segment = path.segments.last()?;
    let name = segment.ident.to_string();
    let method = |name: &str| methods(block).find(|method| method.sig.ident == name);
    let is_copy = name == "Clone" && method("clone").is_some_and(|own| own.block == parse_quote!({ *self }));
    if is_copy || matches!(&*name, "Eq" | "Copy" | "FusedIterator" | "ExactSizeIterator") {
        return Some(Ok(TokenStream::new()));
    }
    if let Some((_, advice)) = advice(&name).filter(|(own, _)| method(own).is_some()) {
        return Some(Err(Error::new_spanned(segment, advice)));
    }
    let standard = Standard { block, path, segment, context };
    if operator::arity(&name).is_some() {
        return methods(block).next().map(|method| standard.operator(method));
    }
    let known = methods_of(&name)?;
    method(known[0]).map(|required| standard.other(required, known))
}

struct Standard<'a> {
    block: &'a ItemImpl,
    path: &'a Path,
    segment: &'a PathSegment,
    context: Context,
}

impl Standard<'_> {
    fn operator(&self, method: &ImplItemFn) -> Result<TokenStream> {
        let (marker, right, twin) = (&self.segment.ident, self.right(), self.twin(method)?);
        let overload = quote! {
            fn overload() -> ::core::option::Option<::cuprous::__twin::Entry> {
                ::core::option::Option::Some(#twin.entry())
            }
        };
        Ok(self.implement(quote!(Op<::cuprous::__twin::op::#marker, #right>), overload))
    }

    fn other(&self, required: &ImplItemFn, known: &[&str]) -> Result<TokenStream> {
        let mut table = Vec::new();
        for method in methods(self.block).filter(|method| method.sig.ident != "size_hint") {
            let name = method.sig.ident.to_string();
            if !known.contains(&&*name) {
                let message = format!("device code would not call this `{name}`: leave it to the default");
                return Err(Error::new_spanned(&method.sig.ident, message));
            }
            table.push((name, self.twin(method)?));
        }
        let (marker, right, first) = (&self.segment.ident, self.right(), &table[0].1);
        let custom_next = quote!(fn custom_next() -> ::core::option::Option<::cuprous::__twin::Code>);
        if required.sig.ident == "next" {
            let items = quote!(#custom_next { ::core::option::Option::Some(#first.code()) });
            return Ok(self.implement(quote!(Traced), items));
        }
        if required.sig.ident == "into_iter" {
            let items = quote! {
                fn start() -> ::cuprous::__twin::Code { #first.code() }
                #custom_next { <<Self as ::core::iter::IntoIterator>::IntoIter as ::cuprous::__twin::Traced>::custom_next() }
            };
            return Ok(self.implement(quote!(Iterable), items));
        }
        let rows = table.iter().map(|(name, twin)| quote!((#name, #twin.code())));
        let mut recipe = quote!(::cuprous::__twin::methods_recipe(&[#(#rows),*]));
        if required.sig.ident == "index" {
            // Only the tracer knows whether `a[i].method()` needs `IndexMut`, so it is brought along.
            recipe = quote! {
                use ::cuprous::__twin::Otherwise as _;
                ::cuprous::__twin::Probe::<Self, #right>::with_index_mut(#recipe)
            };
        }
        let items = quote!(fn recipe() -> ::cuprous::__twin::Recipe { #recipe });
        Ok(self.implement(quote!(DeviceImpl<::cuprous::__twin::of::#marker, #right>), items))
    }

    fn right(&self) -> &Type {
        bounds::argument(self.segment).unwrap_or(&self.block.self_ty)
    }

    fn twin(&self, method: &ImplItemFn) -> Result<TokenStream> {
        let mut method = method.clone();
        let mut aliases = Aliases { associated: Vec::new(), iterator: None };
        for item in &self.block.items {
            if let ImplItem::Type(alias) = item {
                aliases.associated.push((alias.ident.clone(), alias.ty.clone()));
            }
        }
        let (right, name) = (self.right(), self.path.segments.last().map(|segment| &segment.ident));
        if name.is_some_and(|name| name == "IndexMut") {
            aliases
                .associated
                .push((parse_quote!(Output), parse_quote!(<Self as ::core::ops::Index<#right>>::Output)));
        }
        if name.is_some_and(|name| name == "Sum" || name == "Product") {
            let param = method.sig.generics.type_params().next().map(|param| param.ident.clone());
            aliases.iterator = Some((param, parse_quote!(::cuprous::__twin::AnyIterator<#right>)));
            method.sig.generics = syn::Generics::default();
        }
        aliases.visit_impl_item_fn_mut(&mut method);
        sibling::named_twin(&method.sig, &Definition::Body(&method.block, self.context))
    }

    fn implement(&self, name: TokenStream, items: TokenStream) -> TokenStream {
        let (generics, ty) = (bounds::mirrored(&self.block.generics), &self.block.self_ty);
        let (params, _, clause) = generics.split_for_impl();
        let (allow, conditions) = (allow_lints(), conditions(&self.block.attrs));
        quote!(#conditions #allow impl #params ::cuprous::__twin::#name for #ty #clause { #items })
    }
}

/// Spells out the types that mean nothing in an impl of another trait.
struct Aliases {
    /// Such as `Self::Output`.
    associated: Vec<(Ident, Type)>,
    /// The parameter of `sum`, if it has a name, and what stands for it.
    iterator: Option<(Option<Ident>, Type)>,
}

impl Aliases {
    fn meaning(&self, path: &Path) -> Option<&Type> {
        let mut names = path.segments.iter().map(|segment| &segment.ident);
        let (first, second) = (names.next()?, names.next()?);
        self.associated.iter().find(|(name, _)| first == "Self" && name == second).map(|(_, ty)| ty)
    }
}

impl VisitMut for Aliases {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        let spelled = match (&*ty, &self.iterator) {
            (Type::ImplTrait(_), Some((_, iterator))) => Some(iterator),
            (Type::Path(path), Some((Some(name), iterator))) if path.path.is_ident(name) => Some(iterator),
            (Type::Path(path), _) if path.path.segments.len() == 2 => self.meaning(&path.path),
            _ => None,
        };
        match spelled {
            Some(spelled) => *ty = spelled.clone(),
            None => visit_mut::visit_type_mut(self, ty),
        }
    }

    fn visit_path_mut(&mut self, path: &mut Path) {
        if let Some(Type::Path(spelled)) = self.meaning(path) {
            let mut whole = spelled.path.clone();
            for segment in &mut whole.segments {
                if let syn::PathArguments::AngleBracketed(list) = &mut segment.arguments {
                    list.colon2_token = Some(Default::default());
                }
            }
            whole.segments.extend(path.segments.iter().skip(2).cloned());
            *path = syn::parse2(whole.into_token_stream()).unwrap_or_else(|_| path.clone());
        }
        visit_mut::visit_path_mut(self, path);
    }
}
