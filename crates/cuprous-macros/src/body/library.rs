//! Paths that name functions of the standard library, recognised by their spelling.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{ExprPath, Ident, Path, parse_quote};

use super::{Author, Translator};
use crate::inherent::{self, Class};
use crate::sibling;

/// The functions that have twins in `cuprous::__twin::functions`, by module.
const FUNCTIONS: &[(&str, &[&str])] = &[
    ("array", &["from_fn"]),
    ("cmp", &["max", "min"]),
    ("iter", &["from_fn", "once", "repeat", "repeat_with", "successors", "zip"]),
    ("mem", &["align_of", "drop", "replace", "size_of", "swap", "take"]),
];

fn owner(path: &Path) -> Option<&Ident> {
    path.segments.iter().nth_back(1).map(|segment| &segment.ident)
}

/// Whether `path` is spelt like `Type::function`. A wrong guess fails to compile.
pub(super) fn is_associated(path: &ExprPath) -> bool {
    let is_type = |name: &Ident| {
        Class::named(name).is_some() || name == "bool" || name.to_string().starts_with(char::is_uppercase)
    };
    path.qself.is_some() || owner(&path.path).is_some_and(is_type)
}

/// The type that holds the sibling of a free function, unless a `#[device]` function brings its own.
pub(super) fn fallback_callee(path: &Path, arity: usize) -> TokenStream {
    let name = path.segments.last().map(|segment| &segment.ident);
    let has_it = |(module, names): &&(&str, &[&str])| {
        owner(path).is_none_or(|owner| owner == module)
            && names.iter().any(|own| name.is_some_and(|name| name == own))
    };
    match FUNCTIONS.iter().find(has_it) {
        Some((module, _)) => {
            let (module, name) = (format_ident!("{module}"), name.map(|name| format_ident!("{name}")));
            quote!(__rt::functions::#module::#name)
        }
        None => quote!(__rt::NoTwin<#arity>),
    }
}

impl Translator {
    /// The path of the sibling of `Type::function`.
    pub(super) fn associated_sibling(&mut self, path: &ExprPath) -> ExprPath {
        let mut renamed = path.clone();
        let is_inherent = self.is_inherent(path);
        if let Some(last) = renamed.path.segments.last_mut() {
            last.ident =
                if is_inherent { inherent::unique_name(&last.ident) } else { sibling::name(&last.ident) };
            self.mention(&last.ident);
        }
        // A standard trait has no siblings, so its trait of twins takes its place.
        let Some(position) = renamed.path.segments.len().checked_sub(2) else { return renamed };
        let owner = &renamed.path.segments[position];
        let twins = match &*owner.ident.to_string() {
            "Add" | "Sub" | "Mul" | "Div" | "Clone" | "Default" | "From" | "Into" | "IntoIterator"
            | "Iterator" | "Ord" | "PartialEq" | "PartialOrd" => {
                format_ident!("{}Twins", owner.ident, span = owner.ident.span())
            }
            _ => return renamed,
        };
        let (arguments, function) = (&owner.arguments, &renamed.path.segments[position + 1]);
        match renamed.qself.as_ref().map(|qualified| &qualified.ty) {
            Some(ty) => parse_quote!(<#ty as __rt::traits::#twins #arguments>::#function),
            None => parse_quote!(__rt::traits::#twins #arguments::#function),
        }
    }

    /// Whether `path` names an inherent function of a number.
    fn is_inherent(&self, path: &ExprPath) -> bool {
        let class = match (&path.qself, owner(&path.path)) {
            (Some(qualified), _) if qualified.position == 0 => Class::of(&qualified.ty),
            (None, Some(owner)) if owner == "Self" => self.context.class,
            (None, Some(owner)) => Class::of(&parse_quote!(#owner)),
            _ => None,
        };
        let Some((class, name)) = class.zip(path.path.segments.last().map(|last| &last.ident)) else {
            return false;
        };
        // A method that calls its own name on a `Complex` must mean an inherent one, whoever's type that is.
        let delegates = self.context.class == Some(class) && self.name.as_ref() == Some(name);
        self.author == Author::User && class.has(name) && (class.is_certain() || delegates)
    }
}
