//! Expressions as `Place` handles, and assignment to them.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::parse::Parser;
use syn::spanned::Spanned;
use syn::{Expr, Ident, Member, Pat, Result, UnOp};

use super::aggregate::is_constant;
use super::value::coercion;
use super::{
    Author, Destination, Translator, bare, check_attributes, near, receiver_name, unsupported, witness,
};
use crate::data::field_name;

/// What is done with a place. It decides between `Index` and `IndexMut`, and how long a constant lives.
pub(super) enum Usage {
    Value,
    Shared,
    Mutable,
    /// It is the receiver of the method whose twin has this handle.
    Receiver(Ident),
}

impl Translator {
    /// The handle of the user's variable, if `expr` names one.
    pub(super) fn variable(&self, expr: &Expr) -> Option<Ident> {
        let Expr::Path(path) = bare(expr) else { return None };
        let name = path.path.get_ident().filter(|_| path.qself.is_none())?;
        let name = if name == "self" { receiver_name() } else { name.clone() };
        self.uses.borrow_mut().push(self.locals.iter().rposition(|local| *local == name)?);
        Some(name)
    }

    pub(super) fn is_place(&self, expr: &Expr) -> bool {
        match bare(expr) {
            Expr::Field(_) | Expr::Index(_) => true,
            Expr::Unary(unary) => matches!(unary.op, UnOp::Deref(_)),
            _ => self.variable(expr).is_some(),
        }
    }

    /// The place that `patterns` are matched against.
    pub(super) fn scrutinee<'p>(
        &mut self,
        expr: &Expr,
        patterns: impl IntoIterator<Item = &'p Pat>,
    ) -> Result<TokenStream> {
        let is_ref_mut = |binding: &syn::PatIdent| binding.by_ref.is_some() && binding.mutability.is_some();
        let is_mutable = patterns.into_iter().any(|pat| super::pattern::has_binding(pat, is_ref_mut));
        self.place(expr, if is_mutable { &Usage::Mutable } else { &Usage::Value })
    }

    /// An expression that gives the `Place` of `expr`. A value is put in a temporary.
    pub(super) fn place(&mut self, expr: &Expr, usage: &Usage) -> Result<TokenStream> {
        if let Some(variable) = self.variable(expr) {
            return Ok(quote!(#variable));
        }
        self.span = expr.span();
        let [base, index, result] = self.temporaries();
        let at = self.at(expr.span());
        let (operands, typed, action) = match bare(expr) {
            Expr::Field(field) => {
                let place = self.place(&field.base, usage)?;
                return Ok(self.field(place, &field.member));
            }
            Expr::Index(item) => {
                let (place, position) = (self.place(&item.expr, usage)?, self.value(&item.index)?);
                let span = near(item.bracket_token.span.join());
                let action = match usage {
                    Usage::Value | Usage::Shared => quote_spanned!(span=> __rt::index(#base, #index, false)),
                    Usage::Receiver(twin) => {
                        quote_spanned!(span=> __rt::index(#base, #index, __rt::takes_mut(#twin)))
                    }
                    Usage::Mutable => quote_spanned!(span=> __rt::index_mut(#base, #index)),
                };
                (
                    quote!(let #base = #place; let #index = #position;),
                    quote!((*#base.fake_mut())[#index.fake()]),
                    action,
                )
            }
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                let reference = self.value(&unary.expr)?;
                (
                    quote!(let #base = #reference;),
                    quote!(*#base.fake()),
                    quote_spanned!(near(unary.op.span())=> __rt::deref(#base)),
                )
            }
            Expr::Path(path) if matches!(usage, Usage::Mutable) && is_constant(&path.path) => {
                return unsupported(
                    path,
                    "device code cannot change a static: pass the kernel a `&mut [T]` or `&[Atomic<T>]`",
                );
            }
            _ => {
                let value = self.value(expr)?;
                return Ok(match (usage, bare(expr)) {
                    (Usage::Value, Expr::Path(_)) if self.author == Author::User => {
                        quote!(__rt::temporary(#value, false))
                    }
                    (Usage::Shared, _) => quote!(__rt::temporary(#value, false)),
                    (
                        Usage::Receiver(twin),
                        Expr::Path(_) | Expr::Array(_) | Expr::Repeat(_) | Expr::Struct(_) | Expr::Const(_),
                    ) => {
                        quote!(__rt::temporary(#value, __rt::takes_mut(#twin)))
                    }
                    _ => quote!(__rt::local(#value)),
                });
            }
        };
        let typing = witness(quote!(#result.tie(&#typed)));
        Ok(quote!(({ #operands let #result = __rt::nowhere(); #typing #at #result.with(#action) })))
    }

    fn field(&mut self, place: TokenStream, member: &Member) -> TokenStream {
        self.span = member.span();
        let ([base, result], name) = (self.temporaries(), field_name(member));
        let typing = witness(quote!(#result.tie(&(*#base.fake_mut()).#member)));
        let action = quote_spanned!(near(member.span())=> __rt::field(#base, #name));
        quote!(({ let #base = #place; let #result = __rt::nowhere(); #typing #result.with(#action) }))
    }

    /// Statements for `target = source`.
    pub(super) fn assign(&mut self, target: &Expr, source: &Expr) -> Result<TokenStream> {
        if let Some(variable) = self.variable(target) {
            // The right side may declare a variable of the same name.
            let slot = self.temporary();
            let code = self.deliver(source, &Destination::Slot(slot.clone()))?;
            return Ok(quote!(let #slot = #variable; #code));
        }
        let (value, source) = (self.temporary(), self.value(source)?);
        let code = self.assign_value(target, &value)?;
        Ok(quote!(let #value = #source; #code))
    }

    fn assign_value(&mut self, target: &Expr, value: &Ident) -> Result<TokenStream> {
        if let Some(parts) = destructured(target) {
            return self.assign_parts(target, &parts, value);
        }
        match bare(target) {
            Expr::Infer(_) => Ok(TokenStream::new()),
            _ if self.is_place(target) || matches!(bare(target), Expr::Path(_)) => {
                let ([slot, expected], place) = (self.temporaries(), self.place(target, &Usage::Mutable)?);
                let coerced = coercion(value, &expected, target.span());
                Ok(quote!(let #slot = #place; let #expected = #slot.hole(); #slot.set({ #coerced });))
            }
            _ => unsupported(
                target,
                "device code can assign to variables, fields and items, and to tuples, arrays and structs of them",
            ),
        }
    }

    /// Takes `value` apart with a pattern of the same shape as `target`, then assigns each part.
    fn assign_parts(&mut self, target: &Expr, parts: &[&Expr], value: &Ident) -> Result<TokenStream> {
        let names: Vec<Ident> = parts.iter().map(|_| self.temporary()).collect();
        let is_rest =
            |part: &Expr| matches!(part, Expr::Range(syn::ExprRange { start: None, end: None, .. }));
        let patterns = parts
            .iter()
            .zip(&names)
            .map(|(part, name)| if is_rest(part) { quote!(..) } else { quote!(#name) });
        let pattern = match bare(target) {
            Expr::Tuple(_) => quote!((#(#patterns,)*)),
            Expr::Call(syn::ExprCall { func, .. }) => quote!(#func(#(#patterns),*)),
            Expr::Struct(syn::ExprStruct { path, fields, .. }) => {
                fields.iter().try_for_each(|field| check_attributes(&field.attrs))?;
                let members = fields.iter().map(|field| &field.member);
                quote!(#path { #(#members: #patterns,)* .. })
            }
            _ => quote!([#(#patterns),*]),
        };
        let mut code =
            self.bind_variable(&Pat::parse_single.parse2(pattern)?, quote!(__rt::local(#value)))?;
        self.locals.retain(|local| !names.contains(local));
        for (part, name) in parts.iter().zip(&names).filter(|(part, _)| !is_rest(part)) {
            code.extend([quote!(let #name = #name.get();), self.assign_value(part, name)?]);
        }
        Ok(code)
    }
}

/// The parts of `target`, if an assignment to it takes the value apart.
pub(super) fn destructured(target: &Expr) -> Option<Vec<&Expr>> {
    match bare(target) {
        Expr::Tuple(syn::ExprTuple { elems: parts, .. })
        | Expr::Array(syn::ExprArray { elems: parts, .. })
        | Expr::Call(syn::ExprCall { args: parts, .. }) => Some(parts.iter().collect()),
        Expr::Struct(literal) if literal.qself.is_none() => {
            Some(literal.fields.iter().map(|field| &field.expr).collect())
        }
        _ => None,
    }
}
