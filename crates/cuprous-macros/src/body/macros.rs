//! The macros that device code may call.

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, Macro, Pat, Result, Token, parse_quote, parse_quote_spanned};

use super::aggregate::last_name;
use super::message::Message;
use super::{Destination, Translator, deliver_unit, unsupported};

/// What a macro that always panics says, ahead of the user's message and without one.
fn panic_texts(call: &Macro) -> Option<(&'static str, &'static str)> {
    Some(match &*last_name(&call.path) {
        "panic" => ("", "explicit panic"),
        "unreachable" => {
            ("internal error: entered unreachable code: ", "internal error: entered unreachable code")
        }
        "unimplemented" => ("not implemented: ", "not implemented"),
        "todo" => ("not yet implemented: ", "not yet implemented"),
        _ => return None,
    })
}

pub(super) fn panics(call: &Macro) -> bool {
    panic_texts(call).is_some()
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
            return self.fail(call, if args.is_empty() { alone } else { prefix }, &[&args]);
        }
        let written = last_name(&call.path);
        let name = written.strip_prefix("debug_").unwrap_or(&written);
        let mut check = match name {
            "assert" => {
                let args = args()?;
                let Some((condition, format)) = args.split_first() else {
                    return unsupported(call, "this needs a condition");
                };
                let written = format!("assertion failed: {}", call.tokens);
                let opening = if format.is_empty() { written.trim_end_matches([',', ' ']) } else { "" };
                self.either(condition, |_| Ok(quote!()), |this| this.fail(call, opening, &[format]))?
            }
            "assert_eq" | "assert_ne" => {
                let args = args()?;
                let [left, right, format @ ..] = &args[..] else {
                    return unsupported(call, "this needs two values");
                };
                let (op, [a, b]) =
                    (if name == "assert_eq" { quote!(==) } else { quote!(!=) }, self.temporaries());
                let (left, right) = (self.value(left)?, self.value(right)?);
                let opening = format!(
                    "assertion `left {op} right` failed{}",
                    if format.is_empty() { "" } else { ": " }
                );
                let values =
                    [parse_quote!("\n  left: {:?}\n right: {:?}"), parse_quote!(#a), parse_quote!(#b)];
                self.scoped(|this| {
                    this.locals.extend([a.clone(), b.clone()]);
                    let condition = parse_quote_spanned!(span=> #a #op #b);
                    let check = this.either(
                        &condition,
                        |_| Ok(quote!()),
                        |this| this.fail(call, &opening, &[format, &values]),
                    )?;
                    Ok(quote!(let (#a, #b) = (__rt::local(#left), __rt::local(#right)); #check))
                })?
            }
            "print" | "println" | "eprint" | "eprintln" => {
                let mut message = Message::default();
                self.format(&mut message, &args()?)?;
                message.text(if name.ends_with("ln") { "\n" } else { "" });
                message
                    .print(self.at(span), if name.starts_with('e') { quote!(Stderr) } else { quote!(Stdout) })
            }
            "ptx" => self.asm(&call.parse_body()?, &self.at(span))?,
            "matches" => return self.deliver(&call.parse_body_with(as_match)?, destination),
            _ => {
                let known = "device code can call only `matches!`, `ptx!`, and the `panic!`, `assert!` and `println!` \
                    families: it cannot see what other macros expand to";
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

    /// Fails with `opening`, followed by what each of `formats` gives.
    fn fail(&mut self, call: &Macro, opening: &str, formats: &[&[Expr]]) -> Result<TokenStream> {
        let mut message = Message::default();
        message.text(opening);
        formats.iter().try_for_each(|format| self.format(&mut message, format))?;
        Ok(message.fail(self.at(call.path.span())))
    }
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
