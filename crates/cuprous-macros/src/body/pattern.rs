//! Patterns: described as data for the tracer, with a witness that gives each variable its type.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{Expr, Ident, Lit, Pat, Path, Result, Token, UnOp, parse_quote};

use super::aggregate::{is_unit, last_name};
use super::{Translator, bare, check_attributes, unsupported, witness};
use crate::data::field_name;

/// The variable, if `pat` is only `name` or `mut name`.
pub(super) fn plain_name(pat: &Pat) -> Option<&Ident> {
    match pat {
        Pat::Ident(binding) if binding.by_ref.is_none() && binding.subpat.is_none() => Some(&binding.ident),
        _ => None,
    }
}

/// Whether some binding in `pat` is one that `is_wanted` accepts.
pub(super) fn has_binding(pat: &Pat, is_wanted: impl FnMut(&syn::PatIdent) -> bool) -> bool {
    struct Finder<F>(F, bool);
    impl<F: FnMut(&syn::PatIdent) -> bool> Visit<'_> for Finder<F> {
        fn visit_pat_ident(&mut self, binding: &syn::PatIdent) {
            self.1 |= self.0(binding);
            syn::visit::visit_pat_ident(self, binding);
        }
    }
    let mut finder = Finder(is_wanted, false);
    finder.visit_pat(pat);
    finder.1
}

pub(super) fn binds_by_reference(pat: &Pat) -> bool {
    has_binding(pat, |binding| binding.by_ref.is_some())
}

pub(super) fn optional(tokens: Option<impl ToTokens>) -> TokenStream {
    tokens
        .map_or(quote!(::core::option::Option::None), |tokens| quote!(::core::option::Option::Some(#tokens)))
}

/// Rust runs a guard once for each alternative that matches, which shows only if they bind variables.
pub(super) fn check_guarded(pat: &Pat) -> Result<()> {
    struct Finder(Option<TokenStream>);
    impl Visit<'_> for Finder {
        fn visit_pat_or(&mut self, alternatives: &syn::PatOr) {
            let mut reader = Reader { is_refutable: true, variables: Vec::new() };
            if reader.read(&mut Pat::Or(alternatives.clone())).is_ok() && !reader.variables.is_empty() {
                self.0 = Some(alternatives.to_token_stream());
            }
        }
    }
    let mut finder = Finder(None);
    finder.visit_pat(pat);
    finder.0.map_or(Ok(()), |found| {
        unsupported(found, "with a guard, give each alternative that binds a variable its own arm")
    })
}

impl Translator {
    /// Statements that bind the irrefutable `pat` to the variable that `place` gives.
    pub(super) fn bind_variable(&mut self, pat: &Pat, place: TokenStream) -> Result<TokenStream> {
        self.irrefutable(pat, place, true)
    }

    /// As `bind_variable`, for a `let` with no value yet.
    pub(super) fn declare_variables(&mut self, pat: &Pat, place: TokenStream) -> Result<TokenStream> {
        self.irrefutable(pat, place, false)
    }

    fn irrefutable(&mut self, pat: &Pat, place: TokenStream, has_value: bool) -> Result<TokenStream> {
        if let Some(name) = plain_name(pat) {
            self.note_mutable(pat);
            self.locals.push(name.clone());
            return Ok(quote!(let #name = #place;));
        }
        let scrutinee = self.temporary();
        let (code, _) = self.pattern(pat, &scrutinee, false, has_value.then(|| optional(None::<Ident>)))?;
        Ok(quote!(let #scrutinee = #place; #code))
    }

    /// Statements that bind `pat`, or else jump to `otherwise`; and the names that they bind.
    pub(super) fn test_pattern(
        &mut self,
        pat: &Pat,
        scrutinee: &Ident,
        otherwise: Option<&Ident>,
    ) -> Result<(TokenStream, Vec<Ident>)> {
        self.pattern(pat, scrutinee, true, Some(optional(otherwise)))
    }

    fn note_mutable(&mut self, pat: &Pat) {
        has_binding(pat, |binding| {
            self.mutable.extend(binding.mutability.map(|_| binding.ident.clone()));
            false
        });
    }

    fn pattern(
        &mut self,
        pat: &Pat,
        scrutinee: &Ident,
        is_refutable: bool,
        otherwise: Option<TokenStream>,
    ) -> Result<(TokenStream, Vec<Ident>)> {
        self.note_mutable(pat);
        let (mut checked, mut reader) = (pat.clone(), Reader { is_refutable, variables: Vec::new() });
        let description = reader.read(&mut checked)?;
        let (names, slots): (Vec<Ident>, Vec<Ident>) = reader.variables.into_iter().unzip();
        let typing = witness(
            quote!(match *#scrutinee.fake_mut() { #checked => { #(#slots.hole().tie(#names);)* } _ => {} }),
        );
        let run = otherwise.map(|otherwise| quote!(__rt::matches(#scrutinee.id, &#description, #otherwise);));
        self.locals.extend(names.iter().cloned());
        // Were a name a constant after all, the last `let` would not compile.
        Ok((quote!(#(let #slots = __rt::declare();)* #typing #run let (#(#names,)*) = (#(#slots,)*);), names))
    }
}

struct Reader {
    /// If not, even a capitalised name is a variable.
    is_refutable: bool,
    /// Each variable, and the handle that receives it.
    variables: Vec<(Ident, Ident)>,
}

impl Reader {
    /// Describes `pat`, and rewrites it so that it compiles only if each guess about a name is right.
    fn read(&mut self, pat: &mut Pat) -> Result<TokenStream> {
        Ok(match pat {
            Pat::Wild(_) | Pat::Rest(_) => quote!(__rt::Pattern::Any),
            Pat::Paren(inner) => self.read(&mut inner.pat)?,
            Pat::Ident(binding) => {
                let is_capitalised = binding.ident.to_string().starts_with(char::is_uppercase);
                if self.is_refutable
                    && is_capitalised
                    && binding.mutability.is_none()
                    && plain_name(&Pat::Ident(binding.clone())).is_some()
                {
                    let name = &binding.ident;
                    *pat = Pat::Path(parse_quote!(#name));
                    return self.read(pat);
                }
                let inner = binding
                    .subpat
                    .as_mut()
                    .map_or(Ok(quote!(__rt::Pattern::Any)), |(_, inner)| self.read(inner))?;
                let (slot, by_ref) = (self.slot(&binding.ident), binding.by_ref.is_some());
                let by_ref = optional((by_ref || binding.mutability.is_some()).then_some(by_ref));
                quote!(__rt::Pattern::Bind { variable: #slot.id, by_ref: #by_ref, inner: &#inner })
            }
            Pat::Reference(reference) => {
                let inner = self.read(&mut reference.pat)?;
                quote!(__rt::Pattern::Reference(&#inner))
            }
            Pat::Path(path) if path.qself.is_none() && is_unit(&path.path) => {
                let path: Path = path.path.clone();
                *pat = parse_quote!(#path { .. });
                self.read(pat)?
            }
            Pat::Path(path) => {
                let value = bound(&Expr::Path(path.clone()))?;
                quote!(__rt::Pattern::Equals(#value))
            }
            Pat::Lit(literal) => {
                let value = bound(&Expr::Lit(literal.clone()))?;
                quote!(__rt::Pattern::Equals(#value))
            }
            Pat::Range(range) => {
                let start = optional(range.start.as_deref().map(bound).transpose()?);
                let end = optional(range.end.as_deref().map(bound).transpose()?);
                let inclusive = matches!(range.limits, syn::RangeLimits::Closed(_));
                quote!(__rt::Pattern::Range { start: #start, end: #end, inclusive: #inclusive })
            }
            Pat::Struct(record) => {
                let name = last_name(&record.path);
                let mut fields = Vec::new();
                for field in &mut record.fields {
                    check_attributes(&field.attrs)?;
                    let (name, inner) = (field_name(&field.member), self.read(&mut field.pat)?);
                    fields.push(quote!((#name, #inner)));
                }
                quote!(__rt::Pattern::Struct { name: #name, fields: &[#(#fields),*] })
            }
            Pat::Tuple(tuple) => self.tuple(String::new(), &mut tuple.elems)?,
            Pat::TupleStruct(tuple) => self.tuple(last_name(&tuple.path), &mut tuple.elems)?,
            Pat::Slice(slice) => {
                let (before, rest, after) = self.around_rest(&mut slice.elems)?;
                let rest = optional(rest.map(|rest| quote!(&#rest)));
                quote!(__rt::Pattern::Slice { before: &[#(#before),*], rest: #rest, after: &[#(#after),*] })
            }
            Pat::Or(alternatives) => {
                let cases =
                    alternatives.cases.iter_mut().map(|case| self.read(case)).collect::<Result<Vec<_>>>()?;
                quote!(__rt::Pattern::Or(&[#(#cases),*]))
            }
            _ => return unsupported(pat, "device code does not support this kind of pattern"),
        })
    }

    fn tuple(&mut self, name: String, parts: &mut Punctuated<Pat, Token![,]>) -> Result<TokenStream> {
        let (before, _, after) = self.around_rest(parts)?;
        Ok(quote!(__rt::Pattern::Tuple { name: #name, before: &[#(#before),*], after: &[#(#after),*] }))
    }

    /// The parts before `..`, the `..` itself, and the parts after it.
    fn around_rest(
        &mut self,
        parts: &mut Punctuated<Pat, Token![,]>,
    ) -> Result<(Vec<TokenStream>, Option<TokenStream>, Vec<TokenStream>)> {
        let (mut before, mut rest, mut after) = (Vec::new(), None, Vec::new());
        for part in parts {
            let inner = if let Pat::Ident(syn::PatIdent { subpat: Some((_, inner)), .. }) = &*part {
                &**inner
            } else {
                &*part
            };
            let is_rest = matches!(inner, Pat::Rest(_));
            let description = self.read(part)?;
            match rest {
                _ if is_rest => rest = Some(description),
                None => before.push(description),
                Some(_) => after.push(description),
            }
        }
        Ok((before, rest, after))
    }

    /// The alternatives of an or-pattern share their variables.
    fn slot(&mut self, name: &Ident) -> Ident {
        if let Some((_, slot)) = self.variables.iter().find(|(own, _)| own == name) {
            return slot.clone();
        }
        let slot =
            quote::format_ident!("bound{}", self.variables.len(), span = proc_macro2::Span::mixed_site());
        self.variables.push((name.clone(), slot.clone()));
        slot
    }
}

/// A literal or constant that a pattern compares with.
fn bound(expr: &Expr) -> Result<TokenStream> {
    let (sign, magnitude) = match bare(expr) {
        Expr::Unary(negative) if matches!(negative.op, UnOp::Neg(_)) => (quote!(-), bare(&negative.expr)),
        other => (quote!(), other),
    };
    let Expr::Lit(literal) = magnitude else {
        return Ok(quote_spanned!(expr.span()=> __rt::Bound::Constant(__rt::constant(const { #expr }).id)));
    };
    match &literal.lit {
        Lit::Int(_) | Lit::Bool(_) | Lit::Byte(_) => Ok(quote!(__rt::Bound::Integer(#sign #literal as i128))),
        Lit::Float(_) => Ok(quote!(__rt::Bound::Float(#sign #literal as f32, #sign #literal as f64))),
        _ => unsupported(literal, "device code has no text or characters"),
    }
}
