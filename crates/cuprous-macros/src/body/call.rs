//! Calls of functions and methods, through their siblings.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprCall, ExprMethodCall, ExprPath, PathArguments, Result};

use super::aggregate::{Operands, is_unit};
use super::library::{fallback_callee, is_associated};
use super::place::Usage;
use super::{Author, Translator, bare, near, unsupported, witness};
use crate::{inherent, sibling};

impl Translator {
    pub(super) fn call(&mut self, call: &ExprCall) -> Result<TokenStream> {
        let ExprCall { attrs: _, func, paren_token: _, args } = call;
        let path = match bare(func) {
            Expr::Path(path) if self.variable(func).is_none() => path,
            _ => return self.invoke(func, args),
        };
        let Operands { holes, fakes, evaluate, ids } = self.operands(args)?;
        self.span = func.span();
        let ([twin, host], at) = (self.temporaries(), self.at(func.span()));
        let mut renamed = path.clone();
        let Some(last) = renamed.path.segments.last_mut() else {
            return unsupported(func, "this path is empty");
        };
        let span = last.ident.span();

        let lookup = if is_associated(path) {
            let sibling = self.associated_sibling(path);
            witness(quote_spanned!(span=> #twin.tie(#sibling(#(#fakes),*))))
        } else {
            let generics = std::mem::replace(&mut last.arguments, PathArguments::None);
            let (callee, fallback) =
                (quote_spanned!(span=> __callee), fallback_callee(&path.path, fakes.len()));
            let sibling = quote_spanned!(span=> #callee::on_device #generics);
            let (mut lookup, mut again) =
                (quote_spanned!(span=> #twin.tie(#sibling(#(#fakes),*));), fakes.clone());
            if args.iter().any(|arg| matches!(bare(arg), Expr::Closure(_))) {
                // Each mention of a closure has a type of its own, so a second call gives that type a name.
                let (own, types): (_, Vec<_>) =
                    (self.temporary(), args.iter().map(|_| self.temporary()).collect());
                again = types.iter().map(|ty| quote!(#ty.fake())).collect();
                lookup = quote_spanned! {span=>
                    let #own = #sibling;
                    #(let #types = __rt::hole();)*
                    #twin.tie(__rt::same(&#own, #sibling)(#(#fakes),*));
                    #own(#(#again),*);
                };
            }
            let typing = witness(
                quote_spanned!(span=> #lookup #callee::agree(__rt::fake_result(#twin), #host(#(#again),*))),
            );
            // The `use` hides the alias only if the function has a type of its name.
            quote!({
                type #callee = #fallback;
                {
                    use #renamed as #callee;
                    let #host = #path;
                    #typing
                    #at
                    __rt::check_callee::<#callee, _>(&#host);
                }
            })
        };
        Ok(
            quote_spanned!(near(span)=> { let #twin = __rt::hole(); #holes #lookup #evaluate #at __rt::call(#twin, &[#(#ids),*]) }),
        )
    }

    /// Gives the function at `path`, and its sibling, to the runtime's function `make`.
    pub(super) fn function(&mut self, path: &ExprPath, make: TokenStream) -> Result<TokenStream> {
        let mut renamed = path.clone();
        let Some(last) = renamed.path.segments.last_mut() else {
            return unsupported(path, "this path is empty");
        };
        let (span, host, at) = (last.ident.span(), self.temporary(), self.at(path.span()));
        if is_associated(path) {
            let sibling = self.associated_sibling(path);
            return Ok(quote_spanned!(span=> __rt::#make(#path, #sibling)));
        }
        let generics = std::mem::replace(&mut last.arguments, PathArguments::None);
        let fallback = fallback_callee(&path.path, 1);
        Ok(quote_spanned!(span=> {
            type __callee = #fallback;
            {
                use #renamed as __callee;
                let #host = #path;
                #at
                __rt::check_callee::<__callee, _>(&#host);
                __rt::#make(#host, __callee::on_device #generics)
            }
        }))
    }

    pub(super) fn method_call(&mut self, call: &ExprMethodCall) -> Result<TokenStream> {
        let ExprMethodCall { attrs: _, receiver, dot_token: _, method, turbofish, paren_token: _, args } =
            call;
        if let Some(unwrapped) = self.expectation(call) {
            return self.value(&unwrapped);
        }
        self.span = method.span();
        let [twin, own] = self.temporaries();
        let place = self.place(receiver, &Usage::Receiver(twin.clone()))?;
        let mapping = self.constructor_as_closure(call);
        let args = args.iter().take(args.len() - usize::from(mapping.is_some())).chain(&mapping);
        let Operands { holes, fakes, evaluate, ids } = self.operands(args)?;
        let (name, at) = (sibling::name(method), self.at(method.span()));
        self.mention(&name);
        let fake = if self.author == Author::User && inherent::is_wrapped(method) {
            quote_spanned!(method.span()=> #own.fake_inherent())
        } else {
            quote_spanned!(method.span()=> (*#own.fake_mut()))
        };
        let lookup = witness(quote_spanned!(method.span()=> #twin.tie(#fake.#name #turbofish(#(#fakes),*))));
        Ok(quote_spanned!(near(method.span())=> {
            let #twin = __rt::hole();
            let #own = #place;
            #holes
            #lookup
            let #own = __rt::receiver(#twin, #own);
            #evaluate
            #at
            __rt::call(#twin, &[#own, #(#ids),*])
        }))
    }

    /// The closure that `Some` stands for in `map(Some)`. Elsewhere a name spelt so is a unit struct or variant.
    fn constructor_as_closure(&mut self, call: &ExprMethodCall) -> Option<Expr> {
        let Expr::Path(path) = bare(call.args.last()?) else { return None };
        let maps = ["map", "map_err", "map_or", "map_or_else"].iter().any(|name| call.method == name);
        let field = self.temporary();
        (maps && is_unit(&path.path)).then(|| syn::parse_quote_spanned!(path.span()=> |#field| #path(#field)))
    }

    /// `receiver.expect("text")` as a `match`. The twin of `expect` takes no text, and gives an `Option`.
    fn expectation(&mut self, call: &ExprMethodCall) -> Option<Expr> {
        let ExprMethodCall { receiver, method, args, .. } = call;
        let Some(Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. })) = args.first().map(bare) else {
            return None;
        };
        let (template, value) = (text.value().replace('{', "{{").replace('}', "}}"), self.temporary());
        (method == "expect").then(|| {
            syn::parse_quote_spanned! {method.span()=>
                match (#receiver).#method() {
                    ::core::option::Option::Some(#value) => #value,
                    ::core::option::Option::None => panic!(#template),
                }
            }
        })
    }
}
