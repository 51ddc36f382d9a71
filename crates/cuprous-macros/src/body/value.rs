//! Expressions as `Val` handles.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{Attribute, Expr, ExprBinary, Ident, Lit, Result, UnOp};

use super::control::{is_control, is_lazy};
use super::place::Usage;
use super::{
    Destination, Translator, aggregate, bare, check_attributes, check_types, near, unsupported, witness,
};
use crate::operator;

impl Translator {
    /// An expression that gives the `Val` of `expr`.
    pub(super) fn value(&mut self, expr: &Expr) -> Result<TokenStream> {
        let expr = bare(expr);
        check_attributes(attributes(expr))?;
        let span = expr.span();
        self.span = span;
        if self.is_place(expr) {
            let place = self.place(expr, &Usage::Value)?;
            return Ok(quote_spanned!(span=> #place.get()));
        }
        if is_control(expr) || aggregate::is_aggregate(expr) {
            let expected = self.temporary();
            let value = self.coerced(expr, &expected)?;
            return Ok(quote!({ let #expected = __rt::hole(); #value }));
        }
        if let Expr::Cast(cast) = expr {
            check_types(|finder| finder.visit_type(&cast.ty))?;
        }
        match expr {
            Expr::Lit(literal) if !is_literal(expr) => unsupported(
                literal,
                "device code has no text or characters, except as the message of `panic!` or `assert!`",
            ),
            Expr::Cast(cast) if matches!(*cast.ty, syn::Type::Reference(_)) => {
                let (expected, ty) = (self.temporary(), &cast.ty);
                let value = self.coerced(&cast.expr, &expected)?;
                Ok(quote!({ let #expected = __rt::hole::<#ty>(); #value }))
            }
            // A cast gives its type to a literal, so the two stay together.
            Expr::Cast(cast) if is_literal(&cast.expr) => Ok(quote_spanned!(span=> __rt::constant(#expr))),
            _ if is_literal(expr) => Ok(quote_spanned!(span=> __rt::constant(#expr))),
            Expr::Path(path) if aggregate::last_name(&path.path).starts_with(char::is_lowercase) => {
                self.function(path, quote!(function))
            }
            Expr::Path(_) => Ok(quote_spanned!(span=> __rt::constant(const { #expr }))),
            Expr::Const(_) => Ok(quote_spanned!(span=> __rt::constant(#expr))),
            Expr::Cast(cast) if ends_in_literal(&cast.expr) => unsupported(
                &cast.expr,
                "a cast would type this block's literal: put the cast on the literal itself",
            ),
            Expr::Cast(cast) => {
                let (own, value, ty) = (self.temporary(), self.value(&cast.expr)?, &cast.ty);
                Ok(quote_spanned!(near(span)=> { let #own = #value; __rt::cast::<_, #ty>(#own) }))
            }
            Expr::Reference(reference) if reference.mutability.is_some() => {
                self.place(&reference.expr, &Usage::Mutable).map(|place| quote!(#place.borrow_mut()))
            }
            Expr::Reference(reference) => self.borrow(&reference.expr),
            Expr::Unary(unary) => {
                let ([a, result], value, op) = (self.temporaries(), self.value(&unary.expr)?, unary.op);
                let marker = Ident::new(if matches!(op, UnOp::Neg(_)) { "Neg" } else { "Not" }, op.span());
                let typing = witness(quote!(#result.tie(#op #a.fake())));
                let apply = quote_spanned!(near(op.span())=> __rt::operate(__rt::op::#marker, #a, #a));
                Ok(quote!({ let #a = #value; let #result = __rt::hole(); #typing #result.with(#apply) }))
            }
            Expr::Binary(_) if is_lazy(expr) => {
                let slot = self.temporary();
                let answer = |truth: bool| Ok(quote!(#slot.set(__rt::constant(#truth));));
                let code = self.either(expr, |_| answer(true), |_| answer(false))?;
                Ok(quote!({ let #slot = __rt::declare(); #code #slot.get() }))
            }
            Expr::Binary(binary) => self.binary(binary),
            Expr::Assign(assignment) => {
                let code = self.assign(&assignment.left, &assignment.right)?;
                Ok(quote!({ #code __rt::unit() }))
            }
            Expr::Call(call) => self.call(call),
            Expr::MethodCall(call) => self.method_call(call),
            Expr::Try(attempt) => self.propagate(&attempt.expr, attempt.question_token.span),
            Expr::RawAddr(_) => {
                unsupported(expr, "device code has no raw pointers: use a reference or an index")
            }
            Expr::Async(_) | Expr::Await(_) => unsupported(expr, "device code cannot be `async`"),
            _ => unsupported(expr, "device code does not support this kind of expression"),
        }
    }

    /// The `Val` of `expr`, coerced to the type of the handle `expected`.
    pub(super) fn coerced(&mut self, expr: &Expr, expected: &Ident) -> Result<TokenStream> {
        self.span = expr.span();
        let own = self.temporary();
        if is_control(expr) {
            let code = self.deliver(expr, &Destination::Slot(own.clone()))?;
            return Ok(quote!({ let #own = #expected.declare(); #code #own.get() }));
        }
        if aggregate::is_aggregate(expr) && !self.is_place(expr) {
            return self.aggregate(bare(expr), expected);
        }
        let (value, coercion) = (self.value(expr)?, coercion(&own, expected, expr.span()));
        Ok(quote!({ let #own = #value; #coercion }))
    }

    fn borrow(&mut self, expr: &Expr) -> Result<TokenStream> {
        self.place(expr, &Usage::Shared).map(|place| quote!(#place.borrow()))
    }

    fn binary(&mut self, binary: &ExprBinary) -> Result<TokenStream> {
        let ExprBinary { attrs: _, left, op, right } = binary;
        self.span = op.span();
        let Some(name) = operator::marker(*op) else {
            return unsupported(op, "device code does not support this operator");
        };
        let (marker, [a, b, result], at) =
            (Ident::new(name, op.span()), self.temporaries(), self.at(left.span()));
        if name.ends_with("Assign") {
            let (value, place) = (self.value(right)?, self.place(left, &Usage::Mutable)?);
            let typing = witness(quote!(*#a.fake_mut() #op #b.fake()));
            let apply = quote_spanned!(near(op.span())=> __rt::update(__rt::op::#marker, #a, #b, #result));
            let ([start, middle], is_generic) = (self.temporaries(), self.is_generic);
            return Ok(quote!({
                let (#start, #b, #middle, #a) = (__rt::now(), #value, __rt::now(), #place);
                let #result = __rt::Sequence { moments: [#start, #middle], is_generic: #is_generic };
                #typing
                #at
                #apply
            }));
        }
        let is_comparison = matches!(name, "Eq" | "Ne" | "Lt" | "Le" | "Gt" | "Ge");
        // A comparison borrows its operands, which matters only for slices.
        let (left, right) = if is_comparison && (is_subslice(left) || is_subslice(right)) {
            (self.borrow(left)?, self.borrow(right)?)
        } else {
            (self.value(left)?, self.value(right)?)
        };
        let function = if is_comparison { "relate" } else { "operate" };
        let function = Ident::new(function, near(op.span()));
        let typing = witness(quote!(#result.tie(#a.fake() #op #b.fake())));
        let apply = quote_spanned!(near(op.span())=> __rt::#function(__rt::op::#marker, #a, #b));
        Ok(
            quote!({ let #a = #left; let #b = #right; let #result = __rt::hole(); #typing #at #result.with(#apply) }),
        )
    }
}

/// Statements that end in the handle `value`, coerced to the type of the handle `expected`.
pub(super) fn coercion(value: &Ident, expected: &Ident, span: Span) -> TokenStream {
    let typing = witness(quote_spanned!(span=> #expected.tie(#value.fake())));
    quote!(#typing #expected.coerce(#value))
}

fn is_subslice(expr: &Expr) -> bool {
    matches!(bare(expr), Expr::Index(item) if matches!(bare(&item.index), Expr::Range(_)))
}

/// Whether `expr` is a number or `bool`, perhaps behind signs and brackets.
pub(super) fn is_literal(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Lit(literal) => {
            matches!(literal.lit, Lit::Int(_) | Lit::Float(_) | Lit::Bool(_) | Lit::Byte(_))
        }
        Expr::Unary(unary) => !matches!(unary.op, UnOp::Deref(_)) && is_literal(&unary.expr),
        _ => false,
    }
}

fn ends_in_literal(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Block(syn::ExprBlock { block, .. }) | Expr::Unsafe(syn::ExprUnsafe { block, .. }) => {
            matches!(block.stmts.last(), Some(syn::Stmt::Expr(tail, None)) if ends_in_literal(tail))
        }
        Expr::Unary(unary) => ends_in_literal(&unary.expr),
        _ => is_literal(expr),
    }
}

pub(super) fn attributes(expr: &Expr) -> &[Attribute] {
    macro_rules! attrs_of {
        ($($kind:ident)*) => {
            match expr {
                $(Expr::$kind(inner) => &inner.attrs,)*
                _ => &[],
            }
        };
    }
    attrs_of!(Array Assign Binary Block Break Call Cast Const Continue Field ForLoop If Index Let Lit Loop Macro
        Match MethodCall Path Range Reference Repeat Return Struct Tuple Unary Unsafe While)
}
