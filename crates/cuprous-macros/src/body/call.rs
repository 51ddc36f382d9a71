//! Calls of functions and methods, through their siblings.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprCall, ExprMethodCall, ExprPath, PathArguments, Result};

use super::aggregate::Operands;
use super::{Translator, bare, unsupported, witness};
use crate::sibling;

const LOWER_CASE_TYPES: &[&str] = &[
    "bool", "i8", "i16", "i32", "i64", "isize", "u8", "u16", "u32", "u64", "usize", "f16", "bf16", "f32",
    "f64",
];

/// Whether `path` is spelt like `Type::function`. A wrong guess fails to compile.
fn is_associated(path: &ExprPath) -> bool {
    let owner = path.path.segments.iter().nth_back(1).map(|segment| segment.ident.to_string());
    path.qself.is_some()
        || owner
            .is_some_and(|name| name.starts_with(char::is_uppercase) || LOWER_CASE_TYPES.contains(&&*name))
}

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
            last.ident = sibling::name(&last.ident);
            witness(quote_spanned!(span=> #twin.tie(#renamed(#(#fakes),*))))
        } else {
            let generics = std::mem::replace(&mut last.arguments, PathArguments::None);
            let (callee, arity) = (quote_spanned!(span=> __callee), fakes.len());
            // Each mention of a closure has a type of its own, which the result may contain.
            let mut as_written = quote_spanned!(span=> __rt::same(&#host, #path)(#(#fakes),*));
            if !args.iter().any(|arg| matches!(bare(arg), Expr::Closure(_))) {
                as_written = quote_spanned!(span=> #callee::agree(__rt::fake_result(#twin), #as_written));
            }
            let typing = witness(quote_spanned! {span=>
                #twin.tie(#callee::on_device #generics(#(#fakes),*));
                #as_written
            });
            // The `use` hides the alias only if the function has a type of its name.
            quote!({
                type #callee = __rt::NoTwin<#arity>;
                {
                    use #renamed as #callee;
                    let #host = #path;
                    #typing
                    #at
                    __rt::check_callee::<#callee, _>(&#host);
                }
            })
        };
        Ok(quote!({ let #twin = __rt::hole(); #holes #lookup #evaluate #at __rt::call(#twin, &[#(#ids),*]) }))
    }

    /// Gives the function at `path`, and its sibling, to the runtime's function `make`.
    pub(super) fn function(&mut self, path: &ExprPath, make: TokenStream) -> Result<TokenStream> {
        let mut renamed = path.clone();
        let Some(last) = renamed.path.segments.last_mut() else {
            return unsupported(path, "this path is empty");
        };
        let (span, host, at) = (last.ident.span(), self.temporary(), self.at(path.span()));
        if is_associated(path) {
            last.ident = sibling::name(&last.ident);
            return Ok(quote_spanned!(span=> __rt::#make(#path, #renamed)));
        }
        let generics = std::mem::replace(&mut last.arguments, PathArguments::None);
        Ok(quote_spanned!(span=> {
            type __callee = __rt::NoTwin<1>;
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
        let place = self.place(receiver)?;
        let Operands { holes, fakes, evaluate, ids } = self.operands(args)?;
        self.span = method.span();
        let ([twin, own], name, at) = (self.temporaries(), sibling::name(method), self.at(method.span()));
        let lookup = witness(
            quote_spanned!(method.span()=> #twin.tie((*#own.fake_mut()).#name #turbofish(#(#fakes),*))),
        );
        Ok(quote!({
            let #own = #place;
            let #twin = __rt::hole();
            #holes
            #lookup
            let #own = __rt::receiver(#twin, #own);
            #evaluate
            #at
            __rt::call(#twin, &[#own, #(#ids),*])
        }))
    }
}
