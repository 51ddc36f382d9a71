//! Branches, loops and jumps.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::spanned::Spanned;
use syn::{BinOp, Block, Expr, ExprIf, ExprMatch, Ident, Label, Lifetime, Result, UnOp};

use super::{Destination, Exit, Translator, bare, check_attributes, deliver_unit, near, unsupported};

/// Whether `expr` is translated by [`Translator::deliver`], rather than as one value.
pub(super) fn is_control(expr: &Expr) -> bool {
    matches!(
        bare(expr),
        Expr::Block(_)
            | Expr::Unsafe(_)
            | Expr::If(_)
            | Expr::Match(_)
            | Expr::Loop(_)
            | Expr::While(_)
            | Expr::ForLoop(_)
            | Expr::Break(_)
            | Expr::Continue(_)
            | Expr::Return(_)
            | Expr::Macro(_)
    )
}

impl Translator {
    /// Statements that evaluate `expr` into `destination`.
    pub(super) fn deliver(&mut self, expr: &Expr, destination: &Destination) -> Result<TokenStream> {
        let expr = bare(expr);
        check_attributes(super::value::attributes(expr))?;
        match expr {
            Expr::Block(inner) if inner.label.is_none() => self.block(&inner.block, destination),
            Expr::Block(inner) => {
                let leave = self.temporary();
                let exit = Exit {
                    name: name(&inner.label),
                    leave: leave.clone(),
                    again: None,
                    destination: destination.clone(),
                };
                let body = self.inside(exit, |this| this.block(&inner.block, destination))?;
                Ok(quote!(let #leave = __rt::begin_block(); #body __rt::end();))
            }
            Expr::Unsafe(inner) => {
                let (token, body) = (inner.unsafe_token, self.block(&inner.block, destination)?);
                Ok(quote!(#token #body))
            }
            Expr::If(branch) => self.branch(branch, destination),
            Expr::Match(choice) => self.choose(choice, destination),
            Expr::Loop(inner) => self.repeat(&inner.label, &inner.body, destination, |_, _| Ok(quote!())),
            Expr::While(inner) => {
                let test = |this: &mut Self, leave: &Ident| this.condition(&inner.cond, leave);
                let (code, unit) = (
                    self.repeat(&inner.label, &inner.body, &Destination::Discard, test)?,
                    deliver_unit(destination),
                );
                Ok(quote!(#code #unit))
            }
            Expr::ForLoop(inner) => {
                self.span = inner.expr.span();
                let (iterator, source, at) =
                    (self.temporary(), self.value(&inner.expr)?, self.at(inner.for_token.span));
                let start = quote::quote_spanned!(near(inner.expr.span())=> { let #iterator = #source; __rt::iterate(#iterator) });
                let take = |this: &mut Self, leave: &Ident| {
                    this.bind_variable(&inner.pat, quote!({ #at #iterator.next(#leave) }))
                };
                let (code, unit) = (
                    self.repeat(&inner.label, &inner.body, &Destination::Discard, take)?,
                    deliver_unit(destination),
                );
                Ok(quote!(let #iterator = #start; #code #unit))
            }
            Expr::Return(exit) => self.leave(0, exit.expr.as_deref()),
            Expr::Break(exit) => self.leave(self.target(exit.label.as_ref(), expr)?, exit.expr.as_deref()),
            Expr::Continue(exit) => match &self.exits[self.target(exit.label.as_ref(), expr)?].again {
                Some(again) => Ok(quote!(__rt::jump(#again);)),
                None => unsupported(expr, "`continue` needs a loop"),
            },
            Expr::Macro(call) => self.macro_call(&call.mac, destination),
            _ => Ok(match destination {
                Destination::Discard => {
                    let value = self.value(expr)?;
                    quote!(let _ = #value;)
                }
                Destination::Slot(slot) => {
                    let expected = self.temporary();
                    let value = self.coerced(expr, &expected)?;
                    quote!(let #expected = #slot.hole(); #slot.set(#value);)
                }
            }),
        }
    }

    /// Statements that jump to `otherwise` unless `expr` holds. What its `let`s bind stays in scope.
    pub(super) fn condition(&mut self, expr: &Expr, otherwise: &Ident) -> Result<TokenStream> {
        match bare(expr) {
            Expr::Binary(both) if matches!(both.op, BinOp::And(_)) => {
                let (first, second) =
                    (self.condition(&both.left, otherwise)?, self.condition(&both.right, otherwise)?);
                Ok(quote!(#first #second))
            }
            Expr::Binary(either) if matches!(either.op, BinOp::Or(_)) => {
                let [holds, next] = self.temporaries();
                let (first, second) =
                    (self.condition(&either.left, &next)?, self.condition(&either.right, otherwise)?);
                Ok(quote! {
                    let (#holds, #next) = (__rt::begin_block(), __rt::begin_block());
                    #first
                    __rt::jump(#holds);
                    __rt::end();
                    #second
                    __rt::end();
                })
            }
            Expr::Unary(negation) if matches!(negation.op, UnOp::Not(_)) && is_lazy(&negation.expr) => {
                let holds = self.temporary();
                let inner = self.condition(&negation.expr, &holds)?;
                Ok(quote!(let #holds = __rt::begin_block(); #inner __rt::jump(#otherwise); __rt::end();))
            }
            Expr::Let(test) => {
                let (scrutinee, place, at) =
                    (self.temporary(), self.scrutinee(&test.expr, [&*test.pat])?, self.at(expr.span()));
                let (test, _) = self.test_pattern(&test.pat, &scrutinee, Some(otherwise))?;
                Ok(quote!(let #scrutinee = #place; #at #test))
            }
            _ => {
                let (holds, value, at) = (self.temporary(), self.value(expr)?, self.at(expr.span()));
                Ok(quote!(let #holds = #value; #at __rt::continue_if(#holds, #otherwise);))
            }
        }
    }

    /// Runs `yes` if `condition` holds, else `no`.
    pub(super) fn either(
        &mut self,
        condition: &Expr,
        yes: impl FnOnce(&mut Self) -> Result<TokenStream>,
        no: impl FnOnce(&mut Self) -> Result<TokenStream>,
    ) -> Result<TokenStream> {
        let [done, otherwise] = self.temporaries();
        let yes = self
            .scoped(|this| Ok([this.condition(condition, &otherwise)?, yes(this)?].into_iter().collect()))?;
        let no = no(self)?;
        Ok(quote! {
            let (#done, #otherwise) = (__rt::begin_block(), __rt::begin_block());
            #yes
            __rt::jump(#done);
            __rt::end();
            #no
            __rt::end();
        })
    }

    fn branch(&mut self, branch: &ExprIf, destination: &Destination) -> Result<TokenStream> {
        let ExprIf { attrs: _, if_token: _, cond, then_branch, else_branch } = branch;
        let no = |this: &mut Self| match else_branch {
            Some((_, no)) => this.deliver(no, destination),
            None => Ok(deliver_unit(destination)),
        };
        self.either(cond, |this| this.block(then_branch, destination), no)
    }

    fn choose(&mut self, choice: &ExprMatch, destination: &Destination) -> Result<TokenStream> {
        let [scrutinee, done] = self.temporaries();
        let place = self.scrutinee(&choice.expr, choice.arms.iter().map(|arm| &arm.pat))?;
        let mut arms = TokenStream::new();
        for (n, syn::Arm { attrs, pat, guard, fat_arrow_token: _, body, comma: _ }) in
            choice.arms.iter().enumerate()
        {
            check_attributes(attrs)?;
            if guard.is_some() {
                super::pattern::check_guarded(pat)?;
            }
            let next = self.temporary();
            // The match is exhaustive, so the last arm needs no test.
            let otherwise = (n + 1 < choice.arms.len() || guard.is_some()).then_some(&next);
            let arm = self.scoped(|this| {
                let (at, (test, _)) = (this.at(pat.span()), this.test_pattern(pat, &scrutinee, otherwise)?);
                let guard = guard.as_ref().map(|(_, guard)| this.condition(guard, &next)).transpose()?;
                let body = this.deliver(body, destination)?;
                Ok(quote!(#at #test #guard #body))
            })?;
            arms.extend(quote!(let #next = __rt::begin_block(); #arm __rt::jump(#done); __rt::end();));
        }
        Ok(quote!(let #scrutinee = #place; let #done = __rt::begin_block(); #arms __rt::end();))
    }

    /// A loop whose turns each start with `opening`, which gets the label that leaves it.
    fn repeat(
        &mut self,
        label: &Option<Label>,
        body: &Block,
        destination: &Destination,
        opening: impl FnOnce(&mut Self, &Ident) -> Result<TokenStream>,
    ) -> Result<TokenStream> {
        let [leave, again] = self.temporaries();
        let exit = Exit {
            name: name(label),
            leave: leave.clone(),
            again: Some(again.clone()),
            destination: destination.clone(),
        };
        let turn = self.inside(exit, |this| {
            this.scoped(|this| {
                Ok([opening(this, &leave)?, this.block(body, &Destination::Discard)?].into_iter().collect())
            })
        })?;
        Ok(quote! {
            let #leave = __rt::begin_block();
            __rt::begin_loop();
            loop {
                let #again = __rt::begin_block();
                #turn
                __rt::end();
                if __rt::end_loop() {
                    break;
                }
            }
            __rt::end();
        })
    }

    fn inside(
        &mut self,
        exit: Exit,
        translate: impl FnOnce(&mut Self) -> Result<TokenStream>,
    ) -> Result<TokenStream> {
        self.exits.push(exit);
        let code = translate(self);
        self.exits.pop();
        code
    }

    fn target(&self, label: Option<&Lifetime>, jump: &Expr) -> Result<usize> {
        let is_target =
            |exit: &Exit| if label.is_some() { exit.name.as_ref() == label } else { exit.again.is_some() };
        self.exits
            .iter()
            .rposition(is_target)
            .map_or_else(|| unsupported(jump, "there is nothing here to leave"), Ok)
    }

    /// An expression for `operand?`.
    pub(super) fn propagate(&mut self, operand: &Expr, mark: Span) -> Result<TokenStream> {
        let value = self.value(operand)?;
        self.span = mark;
        let [own, done, failed, success] = self.temporaries();
        let Exit { leave, destination: Destination::Slot(slot), .. } = &self.exits[0] else {
            return Err(syn::Error::new(mark, "`?` needs a function that returns an `Option` or a `Result`"));
        };
        Ok(quote::quote_spanned!(near(mark)=> {
            let #own = __rt::local(#value);
            let (#done, #failed) = (__rt::begin_block(), __rt::begin_block());
            let #success = __rt::success(#own, #failed);
            __rt::jump(#done);
            __rt::end();
            __rt::failure(#own, #slot);
            __rt::jump(#leave);
            __rt::end();
            #success.get()
        }))
    }

    fn leave(&mut self, exit: usize, value: Option<&Expr>) -> Result<TokenStream> {
        let (leave, destination) = (self.exits[exit].leave.clone(), self.exits[exit].destination.clone());
        let value = match value {
            Some(value) => self.deliver(value, &destination)?,
            None => deliver_unit(&destination),
        };
        Ok(quote!(#value __rt::jump(#leave);))
    }
}

/// Whether `expr` is `a && b` or `a || b`.
pub(super) fn is_lazy(expr: &Expr) -> bool {
    matches!(bare(expr), Expr::Binary(binary) if matches!(binary.op, BinOp::And(_) | BinOp::Or(_)))
}

fn name(label: &Option<Label>) -> Option<Lifetime> {
    label.as_ref().map(|label| label.name.clone())
}
