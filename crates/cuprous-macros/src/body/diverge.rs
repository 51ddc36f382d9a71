//! Finds expressions that never give a value. Rust lets them have any type, so the twin stores none.

use syn::visit::Visit;
use syn::{Block, Expr, Label, Stmt};

use super::{bare, macros};

pub(super) fn expr(expression: &Expr) -> bool {
    match bare(expression) {
        Expr::Return(_) | Expr::Break(_) | Expr::Continue(_) => true,
        Expr::Macro(call) => macros::panics(&call.mac),
        Expr::Block(inner) => block(&inner.block) && !is_left(&inner.block, inner.label.as_ref(), false),
        Expr::Unsafe(inner) => block(&inner.block),
        Expr::Loop(inner) => !is_left(&inner.body, inner.label.as_ref(), true),
        Expr::If(branch) => {
            block(&branch.then_branch) && branch.else_branch.as_ref().is_some_and(|(_, no)| expr(no))
        }
        Expr::Match(choice) => choice.arms.iter().all(|arm| expr(&arm.body)),
        _ => false,
    }
}

pub(super) fn block(block: &Block) -> bool {
    block.stmts.iter().any(|stmt| match stmt {
        Stmt::Expr(inner, _) => expr(inner),
        Stmt::Macro(call) => macros::panics(&call.mac),
        Stmt::Local(local) => local.init.as_ref().is_some_and(|init| expr(&init.expr)),
        Stmt::Item(_) => false,
    })
}

/// Whether some `break` in `body` leaves the loop or labelled block that it belongs to.
fn is_left(body: &Block, label: Option<&Label>, is_loop: bool) -> bool {
    struct Finder<'a> {
        label: Option<&'a Label>,
        takes_plain_break: bool,
        found: bool,
    }

    impl Visit<'_> for Finder<'_> {
        fn visit_expr(&mut self, expr: &Expr) {
            let outer = self.takes_plain_break;
            match expr {
                Expr::Break(exit) => {
                    let is_ours = |name: &syn::Lifetime| self.label.is_some_and(|label| label.name == *name);
                    self.found |= exit.label.as_ref().map_or(outer, is_ours);
                }
                Expr::Closure(_) => return,
                Expr::Loop(_) | Expr::While(_) | Expr::ForLoop(_) => self.takes_plain_break = false,
                _ => {}
            }
            syn::visit::visit_expr(self, expr);
            self.takes_plain_break = outer;
        }
    }

    let mut finder = Finder { label, takes_plain_break: is_loop, found: false };
    if is_loop || label.is_some() {
        finder.visit_block(body);
    }
    finder.found
}
