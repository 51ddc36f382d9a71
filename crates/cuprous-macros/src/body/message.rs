//! Formatted messages. The twin collects the values, and carries a closure in which the host formats them.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprLit, Ident, Lit, LitStr, Result};

use super::place::Usage;
use super::template::Template;
use super::{Translator, bare, near, unsupported, witness};
use crate::sibling::nested;

/// Text in the making.
#[derive(Default)]
pub(super) struct Message {
    /// The text and templates so far.
    outline: String,
    needs_formatting: bool,
    /// For the closure: statements that append to `__text`.
    appends: TokenStream,
    /// Statements that evaluate the arguments, and find their types.
    evaluate: TokenStream,
    /// A handle for each argument, whose name the closure reuses for its value.
    shown: Vec<Ident>,
}

impl Message {
    pub(super) fn text(&mut self, text: &str) {
        self.outline.push_str(text);
        self.appends.extend(quote!(__text.push_str(#text);));
    }

    /// An expression that fails with it. `at` blames a line.
    pub(super) fn fail(self, at: TokenStream) -> TokenStream {
        let outline = self.outline.to_token_stream();
        if self.needs_formatting {
            self.send(at, quote!(fail), outline)
        } else {
            quote!({ #at __rt::fail(#outline); })
        }
    }

    /// An expression that prints it to the `Output` of that name.
    pub(super) fn print(self, at: TokenStream, output: TokenStream) -> TokenStream {
        self.send(at, quote!(print), quote!(__rt::Output::#output))
    }

    fn send(self, at: TokenStream, method: TokenStream, first: TokenStream) -> TokenStream {
        let Self { appends, evaluate, shown, .. } = self;
        let types =
            shown.iter().rfold(quote!(__rt::hole::<()>()), |rest, handle| quote!(__rt::and(#handle, #rest)));
        let pattern = nested(shown.iter().map(ToTokens::to_token_stream));
        quote!({
            use __rt::shown::Shown as _;
            #evaluate
            #at
            __rt::message(#types, |#pattern| {
                let mut __text = ::std::string::String::new();
                #appends
                __text
            })
            .#method(#first, &[#(#shown.id),*]);
        })
    }
}

impl Translator {
    /// Appends to `message` what `format!` would make of `args`, if there are any.
    pub(super) fn format(&mut self, message: &mut Message, args: &[Expr]) -> Result<()> {
        let Some((first, args)) = args.split_first() else { return Ok(()) };
        let Expr::Lit(ExprLit { lit: Lit::Str(literal), .. }) = bare(first) else {
            return unsupported(first, "the message must be a string literal");
        };
        // rustc explains a template that is not well formed.
        let Some(template) = Template::parse(&literal.value()) else { return Ok(()) };
        if let ([text], []) = (&template.pieces[..], args) {
            message.text(text);
            return Ok(());
        }
        let (mut passed, mut named) = (Vec::new(), Vec::new());
        for arg in args {
            passed.push(match arg {
                Expr::Assign(pair) => {
                    let (name, value) = (&pair.left, self.show(message, &pair.right)?);
                    named.push(name.to_token_stream().to_string().trim_start_matches("r#").to_owned());
                    quote!(#name = #value)
                }
                _ => self.show(message, arg)?,
            });
        }
        for name in template.names() {
            if !named.iter().any(|known| known == name) {
                named.push(name.to_owned());
                let path: Expr = LitStr::new(name, literal.span()).parse()?;
                let value = self.show(message, &path)?;
                passed.push(quote!(#path = #value));
            }
        }
        message.needs_formatting = true;
        message.outline.push_str(&literal.value());
        message.appends.extend(quote!(__text += &::std::format!(#literal, #(#passed),*);));
        Ok(())
    }

    /// What stands for `arg` in the closure.
    fn show(&mut self, message: &mut Message, arg: &Expr) -> Result<TokenStream> {
        if let Expr::Lit(text @ ExprLit { lit: Lit::Str(_) | Lit::Char(_), .. }) = bare(arg) {
            return Ok(text.to_token_stream());
        }
        let (place, span) = (self.place(arg, &Usage::Shared)?, near(arg.span()));
        self.span = arg.span();
        let [own, shown] = self.temporaries();
        let typing = witness(quote_spanned!(span=> #shown.tie((*#own.fake_mut()).shown_in_device_code())));
        message.evaluate.extend(quote! {
            let (#own, #shown) = (#place, __rt::hole());
            #typing
            let #shown = #shown.with(#own.id);
        });
        message.shown.push(shown.clone());
        Ok(shown.into_token_stream())
    }
}
