//! Translates a function's body into its twin.
//!
//! Each of the user's variables becomes a `Place` handle of the same name, so rustc resolves names in
//! the twin as it does in the original. Syntax that is not listed here is an error.

mod aggregate;
pub(crate) mod asm;
mod call;
mod closure;
mod control;
mod diverge;
pub(crate) mod host;
mod library;
mod macros;
mod message;
mod pattern;
mod place;
mod template;
mod types;
mod value;

use std::cell::RefCell;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::visit_mut::VisitMut;
use syn::{
    Attribute, Block, Error, Expr, FnArg, Ident, Local, Pat, Result, ReturnType, Signature, Stmt, Type,
};

pub(crate) use self::types::check_types;
use crate::inherent::Class;

/// Whose code is being translated.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Author {
    User,
    /// Errors in it blame the line that called it.
    Library,
}

/// What surrounds a function.
#[derive(Clone, Copy)]
pub(crate) struct Context {
    pub(crate) author: Author,
    /// It is in a trait, or in a generic impl.
    pub(crate) has_type_params: bool,
    /// What kind of number `Self` is.
    pub(crate) class: Option<Class>,
}

impl Author {
    pub(crate) fn within(self, has_type_params: bool) -> Context {
        Context { author: self, has_type_params, class: None }
    }
}

/// Where the value of an expression goes.
#[derive(Clone)]
enum Destination {
    Discard,
    /// The name of a `Place` handle.
    Slot(Ident),
}

/// Something that `break`, `continue` or `return` can leave.
struct Exit {
    name: Option<syn::Lifetime>,
    leave: Ident,
    /// Absent unless it is a loop.
    again: Option<Ident>,
    destination: Destination,
}

struct Translator {
    author: Author,
    context: Context,
    /// The function's own.
    name: Option<Ident>,
    /// Types may be parameters: the function has some, or is in an impl or a trait that does.
    is_generic: bool,
    /// The user's variables in scope.
    locals: Vec<Ident>,
    /// The names that have been declared `mut`.
    mutable: Vec<Ident>,
    /// The siblings of the methods and associated functions that it calls.
    siblings: Vec<Ident>,
    /// Each use of one so far, by its position then. Closures learn from it what they capture.
    uses: RefCell<Vec<usize>>,
    /// The function itself comes first.
    exits: Vec<Exit>,
    temporaries: usize,
    /// The user's code being translated, where errors about temporaries should point.
    span: Span,
}

/// The body of the closure that is the twin of a function. `handles` names its arguments.
pub(crate) fn twin_closure(
    signature: &Signature,
    handles: &[Ident],
    block: &Block,
    context: Context,
) -> Result<TokenStream> {
    let mut translator = Translator::new(context, signature.ident.span());
    translator.is_generic |= has_own_type_params(signature);
    translator.name = Some(signature.ident.clone());
    let mut prologue = TokenStream::new();
    for (input, handle) in signature.inputs.iter().zip(handles) {
        let place = quote!(__rt::local(#handle));
        prologue.extend(match input {
            FnArg::Receiver(receiver) => {
                let name = receiver_name();
                if receiver.mutability.is_some() && receiver.reference.is_none() {
                    translator.mutable.push(name.clone());
                }
                translator.locals.push(name.clone());
                quote!(let #name = #place;)
            }
            FnArg::Typed(typed) => translator.bind_variable(&typed.pat, place)?,
        });
    }

    let (result, leave) = (translator.temporary(), translator.temporary());
    let (destination, opening, closing) = match &signature.output {
        ReturnType::Default => (Destination::Discard, quote!(), quote!(__rt::unit())),
        ReturnType::Type(_, ty) => {
            let ty = without_opaque(ty);
            (
                Destination::Slot(result.clone()),
                quote!(let #result = __rt::declare::<#ty>();),
                quote!(#result.get()),
            )
        }
    };
    translator.exits.push(Exit {
        name: None,
        leave: leave.clone(),
        again: None,
        destination: destination.clone(),
    });
    let body = translator.block(block, &destination)?;
    let imports = translator.imports();
    Ok(quote! {
        #imports
        #prologue
        #opening
        let #leave = __rt::begin_block();
        #body
        __rt::end();
        #closing
    })
}

/// Whether the function has type parameters of its own, named or not.
pub(crate) fn has_own_type_params(signature: &Signature) -> bool {
    let changes = |ty: &Type| without_opaque(ty) != *ty;
    signature.generics.type_params().next().is_some()
        || signature.inputs.iter().any(|input| matches!(input, FnArg::Typed(typed) if changes(&typed.ty)))
}

/// A hygienic span at the user's code. An error in a call stays there only if its arguments are hygienic too.
fn near(span: Span) -> Span {
    Span::mixed_site().located_at(span)
}

/// Stands for `self`, which cannot be rebound.
fn receiver_name() -> Ident {
    Ident::new("__receiver", Span::mixed_site())
}

/// `ty`, with each `impl Trait` left for rustc to infer.
fn without_opaque(ty: &Type) -> Type {
    struct Eraser;
    impl VisitMut for Eraser {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            match ty {
                Type::ImplTrait(_) => *ty = syn::parse_quote!(_),
                _ => syn::visit_mut::visit_type_mut(self, ty),
            }
        }
    }
    let mut ty = ty.clone();
    Eraser.visit_type_mut(&mut ty);
    ty
}

/// Code that rustc type-checks, but neither borrow-checks nor compiles, since it is unreachable.
fn witness(code: TokenStream) -> TokenStream {
    quote!(if false { __rt::never(); #code; })
}

fn unsupported<T>(tokens: impl ToTokens, message: &str) -> Result<T> {
    Err(Error::new_spanned(tokens, message))
}

/// The twin would not see the effect of other attributes, such as `cfg`.
fn check_attributes(attrs: &[Attribute]) -> Result<()> {
    const HARMLESS: &[&str] = &["allow", "expect", "warn", "deny", "doc", "rustfmt"];
    let is_harmless = |attr: &&Attribute| HARMLESS.iter().any(|name| attr.path().segments[0].ident == name);
    match attrs.iter().find(|attr| !is_harmless(attr)) {
        Some(attr) => unsupported(
            attr,
            "device code allows only lint attributes inside a function: put this one on a whole function",
        ),
        None => Ok(()),
    }
}

/// `expr` without its parentheses, visible or not.
fn bare(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(inner) => bare(&inner.expr),
        Expr::Group(inner) => bare(&inner.expr),
        _ => expr,
    }
}

impl Translator {
    fn new(context: Context, span: Span) -> Self {
        let Context { author, has_type_params: is_generic, .. } = context;
        let (locals, mutable, siblings, uses, exits) = Default::default();
        Self {
            author,
            context,
            name: None,
            is_generic,
            locals,
            mutable,
            siblings,
            uses,
            exits,
            temporaries: 0,
            span,
        }
    }

    /// What the twin needs in scope. The trait never applies: it gives its message to a missing sibling.
    fn imports(&self) -> TokenStream {
        let siblings = &self.siblings;
        let missing = (self.author == Author::User && !siblings.is_empty()).then(|| {
            quote! {
                trait __Missing { #(fn #siblings(&self) {})* }
                impl<Receiver: __rt::ThisMethodNeedsTheDeviceAttribute + ?Sized> __Missing for Receiver {}
            }
        });
        quote!(use ::cuprous::{__twin as __rt, __twin::methods::*, thread}; #missing)
    }

    /// Notes that the twin names `sibling`.
    fn mention(&mut self, sibling: &Ident) {
        if !self.siblings.contains(sibling) {
            self.siblings.push(Ident::new(&sibling.to_string(), Span::call_site()));
        }
    }

    fn temporary(&mut self) -> Ident {
        self.temporaries += 1;
        format_ident!("t{}", self.temporaries, span = near(self.span))
    }

    fn temporaries<const N: usize>(&mut self) -> [Ident; N] {
        std::array::from_fn(|_| self.temporary())
    }

    /// Blames what follows on the line of `span`. `track_caller` sees it only if every token has it.
    fn at(&self, span: Span) -> TokenStream {
        match self.author {
            Author::User => quote_spanned!(span=> __rt::at();),
            Author::Library => TokenStream::new(),
        }
    }

    /// Runs `translate`, then forgets the variables that it declared.
    fn scoped(&mut self, translate: impl FnOnce(&mut Self) -> Result<TokenStream>) -> Result<TokenStream> {
        let outer = self.locals.len();
        let code = translate(self)?;
        self.locals.truncate(outer);
        Ok(quote!({ #code }))
    }

    fn block(&mut self, block: &Block, destination: &Destination) -> Result<TokenStream> {
        self.scoped(|this| {
            let mut code = TokenStream::new();
            let mut has_value = diverge::block(block);
            for (n, stmt) in block.stmts.iter().enumerate() {
                let (expr, semicolon) = match stmt {
                    Stmt::Item(item) => {
                        item.to_tokens(&mut code);
                        continue;
                    }
                    Stmt::Local(local) => {
                        code.extend([this.at(local.let_token.span), this.local(local)?]);
                        continue;
                    }
                    Stmt::Expr(expr, semicolon) => (expr, semicolon),
                    Stmt::Macro(call) => (
                        &Expr::Macro(syn::ExprMacro { attrs: call.attrs.clone(), mac: call.mac.clone() }),
                        &call.semi_token,
                    ),
                };
                let is_tail = semicolon.is_none() && n + 1 == block.stmts.len();
                has_value |= is_tail;
                code.extend([
                    this.at(expr.span()),
                    this.deliver(expr, if is_tail { destination } else { &Destination::Discard })?,
                ]);
            }
            if !has_value {
                code.extend(deliver_unit(destination));
            }
            Ok(code)
        })
    }

    fn local(&mut self, local: &Local) -> Result<TokenStream> {
        let Local { attrs, let_token: _, pat, init, semi_token: _ } = local;
        check_attributes(attrs)?;
        let (pat, ty) = match pat {
            Pat::Type(typed) => (&*typed.pat, Some(&typed.ty)),
            _ => (pat, None),
        };
        check_types(|finder| ty.iter().for_each(|ty| finder.visit_type(ty)))?;
        let place = match init {
            Some(init) if ty.is_none() && pattern::plain_name(pat).is_none() => {
                self.scrutinee(&init.expr, [pat])?
            }
            Some(init) if pattern::binds_by_reference(pat) && self.is_place(&init.expr) => {
                return unsupported(ty, "with `ref`, device code takes no type here: remove it");
            }
            _ => {
                let (slot, ty) = (self.temporary(), ty.map_or(quote!(_), ToTokens::to_token_stream));
                let destination = Destination::Slot(slot.clone());
                let fill = init.as_ref().map(|init| self.deliver(&init.expr, &destination)).transpose()?;
                quote!({ let #slot = __rt::declare::<#ty>(); #fill #slot })
            }
        };
        match init.as_ref().map(|init| &init.diverge) {
            None => self.declare_variables(pat, place),
            Some(None) => self.bind_variable(pat, place),
            Some(Some((_, otherwise))) => {
                let [scrutinee, matched, unmatched] = self.temporaries();
                let otherwise = self.deliver(otherwise, &Destination::Discard)?;
                let (test, names) = self.test_pattern(pat, &scrutinee, Some(&unmatched))?;
                Ok(quote! {
                    let #scrutinee = #place;
                    let (#matched, #unmatched) = (__rt::begin_block(), __rt::begin_block());
                    let (#(#names,)*) = {
                        let __bound = { #test (#(#names,)*) };
                        __rt::jump(#matched);
                        __rt::end();
                        #otherwise
                        __rt::end();
                        __bound
                    };
                })
            }
        }
    }
}

fn deliver_unit(destination: &Destination) -> TokenStream {
    match destination {
        Destination::Discard => TokenStream::new(),
        Destination::Slot(slot) => quote!(#slot.set(__rt::unit());),
    }
}
