//! `#[device]` on functions, impls and traits.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::visit::Visit;
use syn::visit_mut::VisitMut;
use syn::{
    Error, ImplItem, Item, ItemFn, ItemImpl, ItemTrait, Result, Signature, TraitItem, Type, Visibility,
    parse_quote,
};

use crate::body::{Author, Context, has_own_type_params};
use crate::sibling::{self, Definition, allow_lints, conditions, sibling};
use crate::{bounds, data, operator};

/// The item, and its twins. After an error the item is still there, so that its users raise no more.
pub(crate) fn expand(mut item: Item, author: Author) -> TokenStream {
    let twins = match &mut item {
        Item::Fn(function) => free_function(function, author),
        Item::Impl(block) => implementation(block, author),
        Item::Trait(definition) => own_trait(definition, author),
        Item::Struct(definition) => data::usable(&definition.clone().into()),
        Item::Enum(definition) => data::usable(&definition.clone().into()),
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
    let trait_name = block.trait_.as_ref().and_then(|(_, path, _)| path.segments.last()).cloned();
    let context = author.within(block.generics.type_params().next().is_some());
    if let Some(segment) =
        trait_name.as_ref().filter(|segment| operator::arity(&segment.ident.to_string()).is_some())
    {
        return operator_implementation(block, segment, context);
    }
    let (mut siblings, mut lookups) = (Vec::new(), Vec::new());
    for item in &mut block.items {
        let ImplItem::Fn(method) = item else { continue };
        let definition = Definition::take(&mut method.attrs, Some(&method.block), context)?;
        let twin = sibling(&method.vis, &method.sig, sibling::name(&method.sig.ident), &definition)?;
        let conditions = conditions(&method.attrs);
        siblings.push(quote!(#conditions #twin));
        let is_plain =
            !has_own_type_params(&method.sig) && method.sig.generics.const_params().next().is_none();
        if let Some((_, path, _)) = block.trait_.as_ref().filter(|_| is_plain) {
            let name = &method.sig.ident;
            lookups.push(quote_spanned! {name.span()=>
                #conditions
                let _ = ::cuprous::__twin::no_inherent_method_hides_this_one(Self::#name, <Self as #path>::#name);
            });
        }
        import_thread(&mut method.block, author);
    }
    let generics = bounds::mirrored(&block.generics);
    if trait_name.is_some() {
        block.generics = generics;
        block.items.extend(siblings.into_iter().map(ImplItem::Verbatim));
        block.items.push(parse_quote!(
            fn this_impl_needs_the_device_attribute() { #(#lookups)* }
        ));
        return Ok(TokenStream::new());
    }
    let ((params, _, clause), ty) = (generics.split_for_impl(), &block.self_ty);
    let (allow, conditions) = (allow_lints(), conditions(&block.attrs));
    Ok(quote!(#conditions #allow impl #params #ty #clause { #(#siblings)* }))
}

fn operator_implementation(
    block: &mut ItemImpl,
    operator: &syn::PathSegment,
    context: Context,
) -> Result<TokenStream> {
    /// `Self::Output` means nothing in an impl of another trait.
    struct SpellOutput(Type);
    impl VisitMut for SpellOutput {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            if *ty == parse_quote!(Self::Output) {
                *ty = self.0.clone();
            } else {
                syn::visit_mut::visit_type_mut(self, ty);
            }
        }
    }

    let output = block
        .items
        .iter()
        .find_map(|item| if let ImplItem::Type(output) = item { Some(output.ty.clone()) } else { None });
    let method = block
        .items
        .iter_mut()
        .find_map(|item| if let ImplItem::Fn(method) = item { Some(method) } else { None });
    let Some(method) = method else { return Ok(TokenStream::new()) };
    let mut spelled = method.clone();
    import_thread(&mut method.block, context.author);
    if let Some(output) = output {
        SpellOutput(output).visit_impl_item_fn_mut(&mut spelled);
    }
    let entry = sibling::entry(&spelled.sig, &Definition::Body(&spelled.block, context))?;

    let (generics, ty, marker) = (bounds::mirrored(&block.generics), &block.self_ty, &operator.ident);
    let ((params, _, clause), right) =
        (generics.split_for_impl(), bounds::right_operand(operator, &ty.to_token_stream()));
    let (allow, conditions) = (allow_lints(), conditions(&block.attrs));
    Ok(quote! {
        #conditions #allow
        impl #params ::cuprous::__twin::Op<::cuprous::__twin::op::#marker, #right> for #ty #clause {
            fn overload() -> ::core::option::Option<::cuprous::__twin::Entry> {
                ::core::option::Option::Some(#entry)
            }
        }
    })
}

fn own_trait(definition: &mut ItemTrait, author: Author) -> Result<TokenStream> {
    let mut siblings = Vec::new();
    for item in &mut definition.items {
        match item {
            TraitItem::Fn(method) => {
                // The bound keeps the trait usable as `dyn` on the host.
                let mut signature = method.sig.clone();
                signature
                    .generics
                    .make_where_clause()
                    .predicates
                    .push(parse_quote!(Self: ::core::marker::Sized));
                let body = Definition::take(&mut method.attrs, method.default.as_ref(), author.within(true))?;
                let twin =
                    sibling(&Visibility::Inherited, &signature, sibling::name(&signature.ident), &body)?;
                let conditions = conditions(&method.attrs);
                siblings.push(TraitItem::Verbatim(quote!(#conditions #twin)));
                method.default.iter_mut().for_each(|block| import_thread(block, author));
            }
            // Generic code can then use the constant.
            TraitItem::Const(constant) if constant.ty == parse_quote!(Self) => {
                definition.supertraits.push(parse_quote!(::cuprous::__twin::Argument));
            }
            TraitItem::Type(associated) => {
                let name = &associated.ident;
                associated.bounds.extend(bounds::mirrors(&quote!(Self::#name), &associated.bounds));
            }
            _ => {}
        }
    }
    definition.supertraits.extend(bounds::mirrors(&quote!(Self), &definition.supertraits));
    definition.items.extend(siblings);
    // Without this, an unmarked impl could override a method and leave its twin at the default.
    definition.items.push(parse_quote! {
        #[doc(hidden)]
        #[allow(dead_code)]
        fn this_impl_needs_the_device_attribute() where Self: ::core::marker::Sized;
    });
    Ok(TokenStream::new())
}

/// `definition`, with each method replaced by its sibling.
pub(crate) fn foreign(mut definition: ItemTrait) -> Result<TokenStream> {
    for item in &mut definition.items {
        let TraitItem::Fn(method) = item else { continue };
        let body =
            Definition::take(&mut method.attrs, method.default.as_ref(), Author::Library.within(true))?;
        *item = TraitItem::Verbatim(sibling(
            &Visibility::Inherited,
            &method.sig,
            sibling::name(&method.sig.ident),
            &body,
        )?);
    }
    Ok(definition.into_token_stream())
}
