//! `closure!`: a closure on the host, together with its twin.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::visit::{self, Visit};
use syn::{Expr, ExprClosure, Ident, Result};

use super::closure::Closure;
use super::template::Template;
use super::{Author, Translator, bare, unsupported, witness};
use crate::sibling::{allow_lints, nested};

pub(crate) fn expand(expr: &Expr) -> Result<TokenStream> {
    let mut translator = Translator::new(Author::User.within(true), Span::call_site());
    match bare(expr) {
        Expr::Closure(closure) => of_closure(translator, closure),
        Expr::Path(path) => {
            let function = translator.function(path, quote!(host_function))?;
            let (imports, allow) = (translator.imports(), allow_lints());
            Ok(quote!({ #allow let function = { #imports #function }; function }))
        }
        _ => unsupported(expr, "`closure!` takes a closure, or the path of a `#[device]` function"),
    }
}

fn of_closure(mut translator: Translator, closure: &ExprClosure) -> Result<TokenStream> {
    // Any lower-case name could be a variable from outside. Those that nothing inside hides are captured.
    let mut names = Names(Vec::new());
    names.visit_expr(&closure.body);
    translator.locals = names.0;
    let Closure { holes, params, result, captured, twin, .. } = translator.closure(closure)?;

    let [captures, whole, host, code] = translator.temporaries();
    let list = nested(captured.iter().map(|name| quote!(#name)));
    let ExprClosure { lifetimes, inputs, output, body, .. } = closure;
    let (imports, allow) = (translator.imports(), allow_lints());
    let typing = witness(quote!(#result.tie(#host(#(#params.fake()),*))));
    Ok(quote!({
        let #captures = #list;
        #[allow(unused_braces)]
        let #host = #lifetimes move |#inputs| #output {
            #[allow(unused_imports)]
            use ::cuprous::thread;
            let #whole = &#captures;
            #[allow(unused_variables)]
            let #list = *#whole;
            #body
        };
        #allow
        let #code = {
            #imports
            #(let #captured = __rt::place_like(&#captured);)*
            #holes
            #typing
            #twin
        };
        ::cuprous::__twin::host_closure(#host, #captures, #code)
    }))
}

struct Names(Vec<Ident>);

impl Visit<'_> for Names {
    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Path(path) => {
                let is_variable =
                    |name: &&Ident| !name.to_string().starts_with(char::is_uppercase) && *name != "self";
                self.0.extend(path.path.get_ident().filter(is_variable).cloned());
            }
            // The name of a function that is called is no capture.
            Expr::Call(call) if matches!(bare(&call.func), Expr::Path(_)) => {
                call.args.iter().for_each(|arg| self.visit_expr(arg))
            }
            _ => visit::visit_expr(self, expr),
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let args =
            call.parse_body_with(syn::punctuated::Punctuated::<Expr, syn::Token![,]>::parse_terminated);
        for arg in args.iter().flatten() {
            self.visit_expr(arg);
            if let Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }) = arg {
                let template = Template::parse(&text.value());
                let names = template.iter().flat_map(Template::names);
                let paths = names.filter_map(|name| syn::LitStr::new(name, text.span()).parse().ok());
                paths.for_each(|path| self.visit_expr(&path));
            }
        }
    }
}
