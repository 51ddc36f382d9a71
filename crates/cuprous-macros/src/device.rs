//! `#[device]` on functions, impls and traits.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{
    Error, ImplItem, Item, ItemFn, ItemImpl, ItemTrait, Result, Signature, TraitItem, Type, TypeParamBound,
    Visibility, parse_quote,
};

use crate::body::{Author, Context, has_own_type_params};
use crate::inherent::{self, Class};
use crate::sibling::{self, Definition, allow_lints, conditions, sibling};
use crate::{bounds, data, object, standard};

/// The item, and its twins. After an error the item is still there, so that its users raise no more.
pub(crate) fn expand(mut item: Item, author: Author) -> TokenStream {
    let twins = match &mut item {
        Item::Fn(function) => free_function(function, author),
        Item::Impl(block) => implementation(block, author),
        Item::Trait(definition) => own_trait(definition, author),
        Item::Struct(definition) => data::usable(&definition.clone().into()),
        Item::Enum(definition) => data::usable(&definition.clone().into()),
        Item::Const(_) | Item::Static(_) | Item::Type(_) => {
            Err(Error::new(Span::call_site(), "device code can use this as it is: remove `#[device]`"))
        }
        Item::Mod(module) => {
            Err(Error::new_spanned(&module.ident, "put `#[device]` on each item inside instead"))
        }
        other => Err(Error::new_spanned(
            other,
            "`#[device]` goes on a function, an `impl`, a trait, a struct or an enum",
        )),
    };
    let twins = twins.unwrap_or_else(Error::into_compile_error);
    quote!(#item #twins)
}

/// The sibling lives in a type of the function's own name, so that every `use` brings it along.
fn free_function(function: &mut ItemFn, author: Author) -> Result<TokenStream> {
    let ItemFn { attrs, vis, sig, block } = function;
    let definition = Definition::take(attrs, Some(block), author.within(false))?;
    let twin = sibling(vis, sig, format_ident!("on_device"), &definition);
    import_thread(block, author);
    let (name, twin, allow, conditions) = (&sig.ident, twin?, allow_lints(), conditions(attrs));
    // Two `impl Trait` results are never the same type.
    let agree =
        if returns_opaque(sig) { quote!(agree<A, B>(_: A, _: B)) } else { quote!(agree<R>(_: R, _: R)) };
    Ok(quote! {
        #conditions #[doc(hidden)] #allow
        #vis enum #name {}

        #conditions #allow
        impl #name {
            #twin
            #[doc(hidden)]
            #vis fn #agree {}
        }

        #conditions #allow
        #[diagnostic::do_not_recommend]
        impl ::cuprous::__twin::Callee for #name {}
    })
}

fn import_thread(block: &mut syn::Block, author: Author) {
    if author == Author::User {
        sibling::import_thread(block);
    }
}

fn returns_opaque(signature: &Signature) -> bool {
    struct Finder(bool);
    impl Visit<'_> for Finder {
        fn visit_type_impl_trait(&mut self, _: &syn::TypeImplTrait) {
            self.0 = true;
        }
    }
    let mut finder = Finder(false);
    finder.visit_return_type(&signature.output);
    finder.0
}

fn implementation(block: &mut ItemImpl, author: Author) -> Result<TokenStream> {
    let mut context = author.within(block.generics.type_params().next().is_some());
    context.class = Class::of(&block.self_ty);
    let twins = standard::twins(block, context).unwrap_or_else(|| with_siblings(block, context));
    for item in &mut block.items {
        if let ImplItem::Fn(method) = item {
            import_thread(&mut method.block, author);
        }
    }
    twins
}

fn with_siblings(block: &mut ItemImpl, context: Context) -> Result<TokenStream> {
    let (mut siblings, mut lookups, mut errors) = (Vec::new(), Vec::new(), TokenStream::new());
    let mut items = std::mem::take(&mut block.items);
    for item in &mut items {
        let ImplItem::Fn(method) = item else { continue };
        let conditions = conditions(&method.attrs);
        let mut translate = || {
            let definition = Definition::take(&mut method.attrs, Some(&method.block), context)?;
            let twin = sibling(&method.vis, &method.sig, sibling::name(&method.sig.ident), &definition)?;
            siblings.push(quote!(#conditions #twin));
            // A call by path cannot tell a user's `Complex` from ours, and may use the unique name.
            if block.trait_.is_none() && context.class.is_some_and(|class| class.has(&method.sig.ident)) {
                let twin =
                    sibling(&method.vis, &method.sig, inherent::unique_name(&method.sig.ident), &definition)?;
                siblings.push(quote!(#conditions #twin));
            }
            if let Some((_, path, _)) = &block.trait_ {
                let check = lookup_check(block, path, &method.sig)?;
                lookups.push(quote!(#conditions { #check }));
            }
            Ok(())
        };
        errors.extend(translate().err().map(Error::into_compile_error));
    }
    block.items = items;
    let generics = bounds::mirrored(&block.generics);
    if let Some((_, path, _)) = &block.trait_ {
        let marker = format_ident!("put_device_on_both_the_trait_and_its_impl", span = path.span());
        block.generics = generics;
        block.items.extend(siblings.into_iter().map(ImplItem::Verbatim));
        block.items.push(parse_quote!(
            fn #marker() {
                #[allow(unused_imports)]
                use ::cuprous::{__twin as __rt, __twin::Otherwise as _};
                #(#lookups)*
            }
        ));
        return Ok(errors);
    }
    let ((params, _, clause), ty) = (generics.split_for_impl(), &block.self_ty);
    let (allow, conditions) = (allow_lints(), conditions(&block.attrs));
    Ok(quote!(#errors #conditions #allow impl #params #ty #clause { #(#siblings)* }))
}

/// Code that compiles only if the twin's lookup of a trait's `method` on `Self` agrees with Rust's.
fn lookup_check(block: &ItemImpl, path: &syn::Path, method: &Signature) -> Result<TokenStream> {
    let (name, ty) = (&method.ident, &*block.self_ty);
    let (sibling, unique) = (sibling::name(name), inherent::unique_name(name));
    let is_parameter = |ty: &Type| {
        block
            .generics
            .type_params()
            .any(|param| matches!(ty, Type::Path(own) if own.path.is_ident(&param.ident)))
    };
    if let Type::Reference(reference) = ty
        && (Class::of(&reference.elem).is_some() || is_parameter(&reference.elem))
        && inherent::is_wrapped(name)
    {
        let message =
            "a reference to a number cannot have a device method named like the number's own: rename it";
        return Err(Error::new_spanned(name, message));
    }
    let is_generic = has_own_type_params(method) || method.generics.const_params().next().is_some();
    let class = Class::of(ty);
    let is_inherent = class.is_some_and(|class| class.has(name));
    if is_generic || (is_parameter(ty) && inherent::is_wrapped(name)) {
        return Ok(TokenStream::new());
    }
    if class.is_some_and(Class::is_certain) {
        // The number's own method hides this one, so it must have a twin.
        let check = quote_spanned!(name.span()=> use __rt::methods::*; let _ = Self::#unique;);
        return Ok(if is_inherent { check } else { TokenStream::new() });
    }
    // If an inherent method hides this one, it must have a sibling that hides this one's.
    let [host, twin] = [name, &sibling]
        .map(|name| quote_spanned!(name.span()=> __rt::Pair(Self::#name, <Self as #path>::#name).are_same()));
    let is_wrapped =
        if is_inherent { quote!(__rt::Probe::<Self, ()>::is_complex()) } else { quote!(__rt::No) };
    Ok(quote_spanned!(name.span()=> __rt::lookups_agree((#host, #twin, #is_wrapped));))
}

fn own_trait(definition: &mut ItemTrait, author: Author) -> Result<TokenStream> {
    let (mut siblings, is_never_dyn) = (Vec::new(), object::is_never_dyn(definition));
    for item in &mut definition.items {
        match item {
            TraitItem::Fn(method) => {
                let signature = object::bounded(&method.sig, is_never_dyn);
                let body = Definition::take(&mut method.attrs, method.default.as_ref(), author.within(true))?;
                let twin =
                    sibling(&Visibility::Inherited, &signature, sibling::name(&signature.ident), &body)?;
                let conditions = conditions(&method.attrs);
                siblings.push(TraitItem::Verbatim(quote!(#conditions #twin)));
                definition
                    .supertraits
                    .extend(inherent::exclusions(&method.sig).into_iter().map(TypeParamBound::Verbatim));
                method.default.iter_mut().for_each(|block| import_thread(block, author));
            }
            // Generic code can then use the constant.
            TraitItem::Const(constant) if constant.ty == parse_quote!(Self) => {
                definition.supertraits.push(parse_quote!(::cuprous::__twin::Argument));
            }
            TraitItem::Type(associated) => {
                let name = &associated.ident;
                associated.bounds.extend(bounds::mirrors(Some(&quote!(Self::#name)), &associated.bounds));
            }
            _ => {}
        }
    }
    definition.supertraits.extend(bounds::mirrors(Some(&quote!(Self)), &definition.supertraits));
    definition.generics = bounds::mirrored(&definition.generics);
    definition.items.extend(siblings);
    // Without this, an unmarked impl could override a method and leave its twin at the default.
    definition.items.push(parse_quote! {
        #[doc(hidden)]
        #[allow(dead_code)]
        fn put_device_on_both_the_trait_and_its_impl() where Self: ::core::marker::Sized;
    });
    Ok(TokenStream::new())
}

/// `definition`, with each method replaced by its sibling.
pub(crate) fn foreign(mut definition: ItemTrait) -> Result<TokenStream> {
    let class = Class::served_by(&definition);
    let (mut methods, mut items) = (Vec::new(), std::mem::take(&mut definition.items));
    for item in &mut items {
        let TraitItem::Fn(method) = item else { continue };
        let body =
            Definition::take(&mut method.attrs, method.default.as_ref(), Author::Library.within(true))?;
        let mut twins =
            sibling(&Visibility::Inherited, &method.sig, sibling::name(&method.sig.ident), &body)?;
        twins.extend(class.and_then(|_| inherent::unique_sibling(&definition, &method.sig)));
        methods.push(method.sig.clone());
        *item = TraitItem::Verbatim(twins);
    }
    definition.items = items;
    let wrapper = class.map(|class| inherent::wrapper(&definition, &methods, class));
    Ok(quote!(#definition #wrapper))
}
