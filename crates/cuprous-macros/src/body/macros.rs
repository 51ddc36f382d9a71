//! The macros of `core` that device code may call.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, ExprLit, Ident, Lit, LitStr, Macro, Pat, Result, Token, parse_quote, parse_quote_spanned};

use super::aggregate::last_name;
use super::{Destination, Translator, bare, deliver_unit, unsupported};

/// What a macro that always panics says, ahead of the user's message and without one.
fn panic_texts(call: &Macro) -> Option<(&'static str, &'static str)> {
    Some(match &*last_name(&call.path) {
        "panic" => ("", "explicit panic"),
        "unreachable" => ("entered unreachable code: ", "entered unreachable code"),
        "unimplemented" => ("not implemented: ", "not implemented"),
        "todo" => ("not yet implemented: ", "not yet implemented"),
        _ => return None,
    })
}

pub(super) fn panics(call: &Macro) -> bool {
    panic_texts(call).is_some()
}

/// Text with values between its pieces.
struct Message {
    pieces: Vec<String>,
    values: Vec<Expr>,
}

impl Message {
    fn new(text: &str) -> Self {
        Self { pieces: vec![text.to_owned()], values: Vec::new() }
    }

    fn text(&mut self, text: &str) {
        self.pieces.last_mut().into_iter().for_each(|last| last.push_str(text));
    }

    fn value(&mut self, value: Expr) {
        self.values.push(value);
        self.pieces.push(String::new());
    }
}

impl Translator {
    pub(super) fn macro_call(&mut self, call: &Macro, destination: &Destination) -> Result<TokenStream> {
        let span = call.path.span();
        let args = || {
            Ok::<Vec<Expr>, syn::Error>(
                call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)?.into_iter().collect(),
            )
        };
        if let Some((prefix, alone)) = panic_texts(call) {
            let args = args()?;
            return self.fail(call, Message::new(if args.is_empty() { alone } else { prefix }), &args);
        }
        let written = last_name(&call.path);
        let name = written.strip_prefix("debug_").unwrap_or(&written);
        let mut check = match name {
            "assert" => {
                let args = args()?;
                let Some((condition, format)) = args.split_first() else {
                    return unsupported(call, "this needs a condition");
                };
                let written = format.is_empty().then(|| call.tokens.to_string());
                let message = Message::new(
                    &written.map(|text| format!("assertion failed: {text}")).unwrap_or_default(),
                );
                self.either(condition, |_| Ok(quote!()), |this| this.fail(call, message, format))?
            }
            "assert_eq" | "assert_ne" => {
                let args = args()?;
                let [left, right, format @ ..] = &args[..] else {
                    return unsupported(call, "this needs two values");
                };
                let (op, [a, b]) =
                    (if name == "assert_eq" { quote!(==) } else { quote!(!=) }, self.temporaries());
                let (left, right) = (self.value(left)?, self.value(right)?);
                let mut message = Message::new(&format!("assertion `left {op} right` failed (left: "));
                message.value(parse_quote!(#a));
                message.text(", right: ");
                message.value(parse_quote!(#b));
                message.text(if format.is_empty() { ")" } else { "): " });
                self.scoped(|this| {
                    this.locals.extend([a.clone(), b.clone()]);
                    let condition = parse_quote_spanned!(span=> #a #op #b);
                    let check =
                        this.either(&condition, |_| Ok(quote!()), |this| this.fail(call, message, format))?;
                    Ok(quote!(let (#a, #b) = (__rt::local(#left), __rt::local(#right)); #check))
                })?
            }
            "matches" => return self.deliver(&call.parse_body_with(as_match)?, destination),
            _ => {
                let known = "device code can call only `panic!`, `unreachable!`, `matches!` and the `assert!` family: \
                    it cannot see what other macros expand to";
                return unsupported(&call.path, known);
            }
        };
        if name != written {
            // As in a release build, it does not run, but still settles types.
            check = quote!(if false { #check });
        }
        let unit = deliver_unit(destination);
        Ok(quote!(#check #unit))
    }

    /// Fails with `message`, followed by what `format` gives if it is not empty.
    fn fail(&mut self, call: &Macro, mut message: Message, format: &[Expr]) -> Result<TokenStream> {
        let mut evaluate = TokenStream::new();
        let outer = self.locals.len();
        if let Some((template, args)) = format.split_first() {
            let Expr::Lit(ExprLit { lit: Lit::Str(template), .. }) = bare(template) else {
                return unsupported(template, "the message must be a string literal");
            };
            let mut named = Vec::new();
            for arg in args {
                let (name, value) = match arg {
                    Expr::Assign(pair) => {
                        (Some(quote::ToTokens::to_token_stream(&pair.left).to_string()), &*pair.right)
                    }
                    _ => (None, arg),
                };
                let (handle, value) = (self.temporary(), self.value(value)?);
                evaluate.extend(quote!(let #handle = __rt::local(#value);));
                self.locals.push(handle.clone());
                named.push((name, handle));
            }
            interpolate(&mut message, template, &named)?;
        }
        let shown = |value: &Expr| {
            self.value(value).map(|handle| quote_spanned!(call.path.span()=> __rt::shown(#handle)))
        };
        let values = message.values.iter().map(shown).collect::<Result<Vec<_>>>()?;
        self.locals.truncate(outer);
        let (pieces, at) = (&message.pieces, self.at(call.path.span()));
        Ok(quote!({ #evaluate #at __rt::fail(&[#(#pieces),*], &[#(#values),*]); }))
    }
}

/// Appends `template` to `message`. rustc checks the template too, so it is well formed.
fn interpolate(message: &mut Message, template: &LitStr, args: &[(Option<String>, Ident)]) -> Result<()> {
    let text = template.value();
    let (mut rest, mut next) = (text.as_str(), 0..);
    while let Some(brace) = rest.find(['{', '}']) {
        message.text(&rest[..brace]);
        rest = &rest[brace..];
        if rest.starts_with("{{") || rest.starts_with("}}") {
            message.text(&rest[..1]);
            rest = &rest[2..];
            continue;
        }
        let Some((field, after)) = rest[1..].split_once('}') else { break };
        let (name, spec) = field.split_once(':').unwrap_or((field, ""));
        if !matches!(spec, "" | "?") {
            return unsupported(template, "device code formats only with `{}` and `{:?}`");
        }
        let position = match name.trim() {
            "" => next.next(),
            name => {
                name.parse().ok().or_else(|| args.iter().position(|(own, _)| own.as_deref() == Some(name)))
            }
        };
        let handle = match position.and_then(|position: usize| args.get(position)) {
            Some((_, handle)) => handle.clone(),
            None => LitStr::new(name, template.span()).parse()?,
        };
        message.value(parse_quote!(#handle));
        rest = after;
    }
    message.text(rest);
    Ok(())
}

/// Reads the arguments of `matches!` as the `match` that it stands for.
fn as_match(input: ParseStream) -> Result<Expr> {
    let (scrutinee, _, pat): (Expr, Token![,], _) =
        (input.parse()?, input.parse()?, Pat::parse_multi_with_leading_vert(input)?);
    let guard = match input.parse::<Option<Token![if]>>()? {
        Some(token) => Some(input.parse::<Expr>().map(|condition| quote!(#token #condition))?),
        None => None,
    };
    input.parse::<Option<Token![,]>>()?;
    Ok(parse_quote!(match (#scrutinee) { #pat #guard => true, _ => false }))
}
