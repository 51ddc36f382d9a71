//! Closures, functions used as values, and calls of either.
//!
//! A closure's twin captures nothing: the variables that it uses are passed ahead of its arguments.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Expr, ExprClosure, Ident, Pat, Result, ReturnType};

use super::aggregate::Operands;
use super::place::{Usage, destructured};
use super::{Destination, Exit, Translator, bare, near, receiver_name, unsupported, witness};
use crate::{operator, sibling};

/// A closure's translation, in the order that its parts must appear.
pub(super) struct Closure {
    /// Declares holes for its parameters and its result.
    pub(super) holes: TokenStream,
    /// For a witness: a real closure that settles the holes. It must stand just where the user's does,
    /// or rustc would not deduce its signature from the bounds there.
    pub(super) shape: TokenStream,
    /// Those holes.
    pub(super) params: Vec<Ident>,
    pub(super) result: Ident,
    /// The variables that it uses, and how it holds each.
    pub(super) captured: Vec<Ident>,
    pub(super) modes: Vec<TokenStream>,
    pub(super) twin: TokenStream,
}

impl Translator {
    pub(super) fn closure(&mut self, closure: &ExprClosure) -> Result<Closure> {
        let ExprClosure {
            attrs: _,
            lifetimes,
            constness,
            movability,
            asyncness,
            capture,
            inputs,
            output,
            body,
            ..
        } = closure;
        if constness.is_some() || movability.is_some() || asyncness.is_some() {
            return unsupported(closure, "device code has only plain closures");
        }
        let [result, own_result, slot, leave] = self.temporaries();
        let (outer, first_use) = (self.locals.len(), self.uses.borrow().len());
        let (mut holes, mut handles, mut params, mut prologue) =
            (Vec::new(), Vec::new(), Vec::new(), TokenStream::new());
        for input in inputs {
            let [hole, handle] = self.temporaries();
            let (pat, ty) =
                if let Pat::Type(typed) = input { (&*typed.pat, Some(&typed.ty)) } else { (input, None) };
            params.push(ty.map_or(quote!(#handle), |ty| quote!(#handle: #ty)));
            prologue.extend(self.bind_variable(pat, quote!(__rt::local(#handle)))?);
            holes.push(hole);
            handles.push(handle);
        }
        let destination = Destination::Slot(slot.clone());
        let exit = Exit { name: None, leave: leave.clone(), again: None, destination: destination.clone() };
        let outer_exits = std::mem::replace(&mut self.exits, vec![exit]);
        let code = self.deliver(body, &destination);
        self.exits = outer_exits;
        self.locals.truncate(outer);
        let code = code?;

        let mut used: Vec<usize> =
            self.uses.borrow()[first_use..].iter().copied().filter(|&local| local < outer).collect();
        used.sort_unstable();
        used.dedup();
        let captured: Vec<Ident> = used.iter().map(|&local| self.locals[local].clone()).collect();
        let mut changes = Changes::default();
        changes.visit_expr(body);
        let may_change = |name: &Ident| capture.is_none() && self.mutable.contains(name);
        let modes = captured.iter().map(|name| changes.mode(name, may_change(name))).collect();

        let shape = quote_spanned!(near(closure.span())=> #lifetimes move |#(#params),*| #output {
            __rt::never();
            #(#holes.tie(#handles);)*
            #result.fake()
        });
        let ty = match output {
            ReturnType::Type(_, ty) => ty.to_token_stream(),
            ReturnType::Default => quote!(_),
        };
        let types = sibling::nested(
            captured
                .iter()
                .map(|name| quote!(#name.hole()))
                .chain(holes.iter().chain([&result]).map(|hole| quote!(#hole))),
        );
        let pattern =
            sibling::nested(captured.iter().chain(&handles).chain([&own_result]).map(|name| quote!(#name)));
        let twin = quote!(__rt::twin(#types, |#pattern| {
            #(let #captured = #captured.as_place();)*
            #prologue
            let (#slot, #leave) = (#own_result.declare(), __rt::begin_block());
            #code
            __rt::end();
            #slot.get()
        }));
        let (params, holes) =
            (holes.clone(), quote!(#(let #holes = __rt::hole();)* let #result = __rt::hole::<#ty>();));
        Ok(Closure { holes, shape, params, result, captured, modes, twin })
    }

    /// `function(args)`, where `function` is a value.
    pub(super) fn invoke<'e>(
        &mut self,
        function: &Expr,
        args: impl IntoIterator<Item = &'e Expr>,
    ) -> Result<TokenStream> {
        let place = self.place(function, &Usage::Value)?;
        let Operands { holes, fakes, evaluate, ids } = self.operands(args)?;
        let ([own, result], at) = (self.temporaries(), self.at(function.span()));
        let typing = witness(quote!(#result.tie((*#own.fake_mut())(#(#fakes),*))));
        Ok(quote!({
            let (#own, #result) = (#place, __rt::hole());
            #holes
            #typing
            #evaluate
            #at
            #result.with(__rt::invoke(#own.id, &[#(#ids),*]))
        }))
    }
}

/// The variables that a closure's body might change, going by its syntax alone.
#[derive(Default)]
struct Changes {
    /// Assigned to as a whole, or borrowed mutably as a whole.
    replaced: Vec<Ident>,
    /// Some part of it, or what it refers to, may change.
    touched: Vec<Ident>,
    /// A `ref mut` pattern could reach anything.
    binds_mutably: bool,
}

impl Changes {
    fn mode(&self, name: &Ident, may_change: bool) -> TokenStream {
        match name {
            _ if !may_change => quote!(Copy),
            _ if self.binds_mutably || self.replaced.contains(name) => quote!(Borrow),
            _ if self.touched.contains(name) => quote!(Reborrow),
            _ => quote!(Copy),
        }
    }

    fn note(&mut self, target: &Expr, is_whole: bool) {
        match bare(target) {
            Expr::Path(path) => {
                let name = path
                    .path
                    .get_ident()
                    .map(|name| if name == "self" { receiver_name() } else { name.clone() });
                if is_whole { &mut self.replaced } else { &mut self.touched }.extend(name);
            }
            Expr::Field(syn::ExprField { base: inner, .. })
            | Expr::Index(syn::ExprIndex { expr: inner, .. })
            | Expr::Unary(syn::ExprUnary { expr: inner, .. }) => self.note(inner, false),
            _ => {}
        }
    }

    fn note_assigned(&mut self, target: &Expr) {
        match destructured(target) {
            Some(parts) => parts.into_iter().for_each(|part| self.note_assigned(part)),
            None => self.note(target, true),
        }
    }

    fn note_tokens(&mut self, tokens: TokenStream) {
        for token in tokens {
            match token {
                TokenTree::Ident(name) => {
                    self.replaced.push(if name == "self" { receiver_name() } else { name })
                }
                TokenTree::Group(group) => self.note_tokens(group.stream()),
                _ => {}
            }
        }
    }
}

impl Visit<'_> for Changes {
    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Assign(assignment) => self.note_assigned(&assignment.left),
            Expr::Binary(binary)
                if operator::marker(binary.op).is_some_and(|name| name.ends_with("Assign")) =>
            {
                self.note(&binary.left, true);
            }
            Expr::Reference(reference) if reference.mutability.is_some() => self.note(&reference.expr, true),
            Expr::MethodCall(call) => self.note(&call.receiver, false),
            Expr::Call(call) => self.note(&call.func, false),
            _ => {}
        }
        visit::visit_expr(self, expr);
    }

    fn visit_pat_ident(&mut self, binding: &syn::PatIdent) {
        self.binds_mutably |= binding.by_ref.is_some() && binding.mutability.is_some();
        visit::visit_pat_ident(self, binding);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.note_tokens(call.tokens.clone());
    }
}
