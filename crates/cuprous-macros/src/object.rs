//! Siblings would keep a trait from being `dyn` on the host, unless they ask for `Self: Sized`. That in turn
//! rules out slices, so it is left out where the trait cannot be `dyn` anyway.

use syn::visit::{self, Visit};
use syn::{FnArg, ItemTrait, ReturnType, Signature, TraitItem, Type, parse_quote};

use crate::body::has_own_type_params;

/// Whether no `dyn` of the trait can exist, going by its own items.
pub(crate) fn is_never_dyn(definition: &ItemTrait) -> bool {
    definition.items.iter().any(|item| match item {
        TraitItem::Const(_) => true,
        TraitItem::Fn(method) if method.sig.generics.where_clause.is_none() => {
            let takes_self = |input: &FnArg| matches!(input, FnArg::Typed(typed) if names_self(&typed.ty));
            has_own_type_params(&method.sig) || method.sig.inputs.iter().any(takes_self)
        }
        _ => false,
    })
}

/// `method`, with the bound that its sibling needs.
pub(crate) fn bounded(method: &Signature, is_never_dyn: bool) -> Signature {
    let borrows = method.receiver().is_some_and(|receiver| receiver.reference.is_some());
    let gives_self = matches!(&method.output, ReturnType::Type(_, ty) if names_self(ty));
    let mut method = method.clone();
    if !is_never_dyn || !borrows || gives_self {
        method.generics.make_where_clause().predicates.push(parse_quote!(Self: ::core::marker::Sized));
    }
    method
}

fn names_self(ty: &Type) -> bool {
    struct Finder(bool);
    impl Visit<'_> for Finder {
        fn visit_type_path(&mut self, ty: &syn::TypePath) {
            if ty.qself.is_none() {
                self.0 |= ty.path.is_ident("Self");
                visit::visit_type_path(self, ty);
            }
        }
    }
    let mut finder = Finder(false);
    finder.visit_type(ty);
    finder.0
}
