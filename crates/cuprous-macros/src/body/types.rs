//! Refuses types that device code cannot have, where their spelling shows it.

use syn::visit::{self, Visit};
use syn::{Error, Result, Type};

pub(crate) struct Finder(Option<Error>);

/// Checks the types that `walk` shows to the finder.
pub(crate) fn check_types(walk: impl FnOnce(&mut Finder)) -> Result<()> {
    let mut finder = Finder(None);
    walk(&mut finder);
    finder.0.map_or(Ok(()), Err)
}

impl Visit<'_> for Finder {
    fn visit_type(&mut self, ty: &Type) {
        let is_function = |bound: &syn::TypeParamBound| match bound {
            syn::TypeParamBound::Trait(bound) => bound
                .path
                .segments
                .last()
                .is_some_and(|last| matches!(last.arguments, syn::PathArguments::Parenthesized(_))),
            _ => false,
        };
        let advice = match ty {
            Type::Ptr(_) => "device code has no raw pointers: use a reference or an index",
            Type::TraitObject(object) if !object.bounds.iter().any(is_function) => {
                "device code has `dyn` only for closures: use a generic parameter, or an enum of the choices"
            }
            Type::Path(path) => match path.path.get_ident().map(ToString::to_string).as_deref() {
                Some("i128" | "u128") => "device code has integers of up to 64 bits",
                Some("char" | "str" | "String") => {
                    "device code has no text or characters: use numbers, or an enum"
                }
                _ => return visit::visit_type(self, ty),
            },
            _ => return visit::visit_type(self, ty),
        };
        self.0.get_or_insert(Error::new_spanned(ty, advice));
    }

    /// The host works out an array's length.
    fn visit_expr(&mut self, _: &syn::Expr) {}
}
