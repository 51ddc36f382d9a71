//! `ptx!`, on the host and in a twin.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::{Error, Expr, Ident, LitStr, Result, Token, parenthesized, parse_quote};

use super::template::Template;
use super::{Destination, Translator};

/// The arguments of `ptx!`.
pub(crate) struct Asm {
    pieces: Vec<String>,
    /// The operand that follows each piece but the last.
    uses: Vec<usize>,
    operands: Vec<Operand>,
}

struct Operand {
    name: Option<Ident>,
    direction: Direction,
    expr: Expr,
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    In,
    Out,
    InOut,
}

impl Parse for Operand {
    fn parse(input: ParseStream) -> Result<Self> {
        const FORMS: &str = "an operand is `in(reg) value`, `out(reg) place` or `inout(reg) place`";
        let name = input.peek2(Token![=]).then(|| input.parse::<Ident>()).transpose()?;
        input.parse::<Option<Token![=]>>()?;
        let word = Ident::parse_any(input).map_err(|error| Error::new(error.span(), FORMS))?;
        let direction = match &*word.to_string() {
            "in" => Direction::In,
            "out" => Direction::Out,
            "inout" => Direction::InOut,
            _ => return Err(Error::new(word.span(), FORMS)),
        };
        let class;
        parenthesized!(class in input);
        if !class.parse::<Ident>().is_ok_and(|class| class == "reg") {
            return Err(Error::new(word.span(), FORMS));
        }
        Ok(Self { name, direction, expr: input.parse()? })
    }
}

impl Parse for Asm {
    fn parse(input: ParseStream) -> Result<Self> {
        let first: LitStr = input.parse()?;
        let (mut text, mut operands) = (first.value(), Vec::<Operand>::new());
        while !input.is_empty() {
            input.parse::<Token![,]>()?;
            if operands.is_empty() && input.peek(LitStr) {
                text = text + "\n" + &input.parse::<LitStr>()?.value();
            } else if !input.is_empty() {
                operands.push(input.parse()?);
            }
        }
        let refuse = |cause: &str| Error::new(first.span(), cause);
        if !text.is_ascii() || text.contains('\0') {
            return Err(refuse("PTX must be ASCII, with no NUL"));
        }
        const BRACES: &str = "write PTX's own braces as `{{` and `}}`";
        let Template { pieces, fields } =
            Template::parse(&text).ok_or_else(|| refuse(&format!("a brace has no partner: {BRACES}")))?;
        let mut next = 0..;
        let find = |field: &String| {
            let named = || {
                operands.iter().position(|operand| operand.name.as_ref().is_some_and(|name| name == field))
            };
            let position = if field.is_empty() { next.next() } else { field.parse().ok().or_else(named) };
            position.filter(|&position| position < operands.len()).ok_or_else(|| {
                refuse(&format!("there is no operand for `{{{field}}}`: add one, or {BRACES}"))
            })
        };
        let uses: Vec<usize> = fields.iter().map(find).collect::<Result<_>>()?;
        if let Some(unused) = (0..operands.len()).find(|operand| !uses.contains(operand)) {
            return Err(Error::new_spanned(&operands[unused].expr, "the PTX does not use this operand"));
        }
        Ok(Self { pieces, uses, operands })
    }
}

impl Asm {
    /// Code that reads and writes what the PTX does, so that rustc checks it.
    pub(crate) fn on_host(&self) -> TokenStream {
        let all_but = |skipped| {
            self.operands
                .iter()
                .filter(move |operand| operand.direction != skipped)
                .map(|operand| &operand.expr)
        };
        // Without the variable, clippy would suggest passing a value where its address is meant.
        let reads = all_but(Direction::Out).map(
            |expr| quote_spanned!(expr.span()=> { let input = #expr; ::cuprous::__twin::asm::read(input) }),
        );
        let writes = all_but(Direction::In)
            .map(|expr| quote_spanned!(expr.span()=> #expr = ::cuprous::__twin::asm::written();));
        quote!({ #(#reads)* ::cuprous::__twin::asm::on_host(); #(#writes)* })
    }
}

impl Translator {
    pub(super) fn asm(&mut self, asm: &Asm, at: &TokenStream) -> Result<TokenStream> {
        let Asm { pieces, uses, operands } = asm;
        self.scoped(|this| {
            let (mut before, mut list, mut after) = (TokenStream::new(), Vec::new(), TokenStream::new());
            for Operand { direction, expr, .. } in operands {
                let own = this.temporary();
                let (first, operand) = match direction {
                    Direction::In => (this.value(expr)?, quote!(input)),
                    Direction::Out => (quote!(__rt::declare()), quote!(output)),
                    Direction::InOut => {
                        (this.value(expr).map(|value| quote!(__rt::local(#value)))?, quote!(both))
                    }
                };
                before.extend(quote!(let #own = #first;));
                list.push(quote!(__rt::asm::#operand(#own)));
                if *direction != Direction::In {
                    this.locals.push(own.clone());
                    after.extend(this.deliver(&parse_quote!(#expr = #own), &Destination::Discard)?);
                }
            }
            Ok(quote!(#before #at __rt::asm::run(&[#(#pieces),*], &[#(#uses),*], &[#(#list),*]); #after))
        })
    }
}
