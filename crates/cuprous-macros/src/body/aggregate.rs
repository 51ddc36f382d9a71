//! Values that are built at the type which their context expects: tuples, arrays, ranges and structs.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Expr, Ident, Member, Path, Result};

use super::closure::Closure;
use super::{Translator, bare, check_attributes, near, unsupported, witness};
use crate::data::field_name;

/// The last name in `path`.
pub(super) fn last_name(path: &Path) -> String {
    path.segments.last().map(|segment| segment.ident.unraw().to_string()).unwrap_or_default()
}

/// Whether `path` is spelt like a unit struct or variant, not a constant. A wrong guess fails to compile.
pub(super) fn is_unit(path: &Path) -> bool {
    let name = last_name(path);
    name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase) && !name.contains('_')
}

/// Whether `path` is spelt like a constant or a static.
pub(super) fn is_constant(path: &Path) -> bool {
    !last_name(path).contains(char::is_lowercase)
}

/// The path of the tuple struct or variant, if `function` is spelt like one.
fn constructor(function: &Expr) -> Option<&Path> {
    match bare(function) {
        Expr::Path(path) if path.qself.is_none() && last_name(&path.path).starts_with(char::is_uppercase) => {
            Some(&path.path)
        }
        _ => None,
    }
}

pub(super) fn is_aggregate(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Tuple(_)
        | Expr::Array(_)
        | Expr::Repeat(_)
        | Expr::Range(_)
        | Expr::Struct(_)
        | Expr::Closure(_) => true,
        Expr::Call(call) => constructor(&call.func).is_some(),
        Expr::Path(path) => path.qself.is_none() && is_unit(&path.path),
        _ => false,
    }
}

/// The operands of a call or constructor: a hole for the type of each, and its value.
pub(super) struct Operands {
    /// Declares the holes.
    pub(super) holes: TokenStream,
    /// A fake value of each hole's type, for the witness that settles them.
    pub(super) fakes: Vec<TokenStream>,
    /// Evaluates the operands in order.
    pub(super) evaluate: TokenStream,
    pub(super) ids: Vec<TokenStream>,
}

impl Translator {
    pub(super) fn operands<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Result<Operands> {
        let mut operands =
            Operands { holes: quote!(), fakes: Vec::new(), evaluate: quote!(), ids: Vec::new() };
        // rustc checks closures last, when the other operands have settled their parameters' types.
        let mut closures = TokenStream::new();
        for expr in exprs {
            self.span = expr.span();
            let [hole, handle] = self.temporaries();
            if let Expr::Closure(closure) = bare(expr) {
                let Closure { holes, shape, captured, modes, twin, .. } = self.closure(closure)?;
                operands.holes.extend(holes);
                operands.fakes.push(shape);
                operands.evaluate.extend(quote! {
                    let #hole = __rt::hole();
                    let #handle = __rt::closure(&[#((#captured.id, __rt::Capture::#modes)),*], #hole);
                });
                closures.extend(quote!(#hole.tie(#twin);));
                operands.ids.push(quote!(#handle));
                continue;
            }
            let value = self.coerced(expr, &hole)?;
            operands.holes.extend(quote!(let #hole = __rt::hole();));
            operands.fakes.push(quote_spanned!(expr.span()=> #hole.fake()));
            operands.evaluate.extend(quote!(let #handle = #value;));
            operands.ids.push(quote!(#handle.id));
        }
        operands.evaluate.extend(closures);
        Ok(operands)
    }

    /// Builds `expr`, whose type is that of the handle `expected`.
    pub(super) fn aggregate(&mut self, expr: &Expr, expected: &Ident) -> Result<TokenStream> {
        let numbered = |count: usize| (0..count).map(Member::from).collect::<Vec<_>>();
        let (parts, literal, action) = match expr {
            Expr::Tuple(tuple) => {
                let parts = self.operands(&tuple.elems)?;
                let (fakes, ids, names) =
                    (&parts.fakes, &parts.ids, (0..parts.ids.len()).map(|n| n.to_string()));
                let (literal, action) = (quote!((#(#fakes,)*)), quote!(__rt::tuple(&[#((#names, #ids)),*])));
                (parts, literal, action)
            }
            Expr::Array(array) => {
                let parts = self.operands(&array.elems)?;
                let (fakes, ids) = (&parts.fakes, &parts.ids);
                let (literal, action) = (quote!([#(#fakes),*]), quote!(__rt::array(&[#(#ids),*])));
                (parts, literal, action)
            }
            Expr::Repeat(repeat) => {
                let (parts, len) = (self.operands([&*repeat.expr])?, &repeat.len);
                let (fake, id) = (&parts.fakes[0], &parts.ids[0]);
                let (literal, action) =
                    (quote!(__rt::fake_array::<_, { #len }>(#fake)), quote!(__rt::repeat(#id, #len)));
                (parts, literal, action)
            }
            Expr::Range(range) => {
                let (parts, dots) = (
                    self.operands(range.start.iter().chain(&range.end).map(|bound| &**bound))?,
                    range.limits,
                );
                let mut bounds = parts.fakes.iter().zip(&parts.ids);
                let [start, end] = [&range.start, &range.end]
                    .map(|bound| bound.as_ref().and_then(|_| bounds.next()).unzip());
                let ((first, last), inclusive) =
                    ((start.0, end.0), matches!(dots, syn::RangeLimits::Closed(_)));
                let [start, end] = [start.1, end.1].map(super::pattern::optional);
                let (literal, action) =
                    (quote!(#first #dots #last), quote!(__rt::range(#start, #end, #inclusive)));
                (parts, literal, action)
            }
            Expr::Struct(literal) if literal.qself.is_none() => {
                literal.fields.iter().try_for_each(|field| check_attributes(&field.attrs))?;
                let members = literal.fields.iter().map(|field| field.member.clone()).collect();
                let values = literal.fields.iter().map(|field| &field.expr);
                return self.construct(&literal.path, members, values, literal.rest.as_deref(), expected);
            }
            Expr::Call(call) => {
                let Some(path) = constructor(&call.func) else {
                    return unsupported(expr, "this is no constructor");
                };
                return self.construct(path, numbered(call.args.len()), &call.args, None, expected);
            }
            Expr::Closure(_) => {
                let parts = self.operands([expr])?;
                let (literal, action) = (parts.fakes[0].clone(), parts.ids[0].clone());
                (parts, literal, action)
            }
            Expr::Path(path) => return self.construct(&path.path, Vec::new(), [], None, expected),
            _ => {
                return unsupported(
                    expr,
                    "device code cannot name a struct through `<T as Trait>`: use a type alias",
                );
            }
        };
        let Operands { holes, evaluate, .. } = parts;
        let typing = witness(quote_spanned!(expr.span()=> #expected.tie(#literal)));
        Ok(quote!({ #holes #typing #evaluate #expected.with(#action) }))
    }

    /// Braces work for every constructor and for no function, so they also check the guess.
    fn construct<'e>(
        &mut self,
        path: &Path,
        members: Vec<Member>,
        values: impl IntoIterator<Item = &'e Expr>,
        rest: Option<&Expr>,
        expected: &Ident,
    ) -> Result<TokenStream> {
        let Operands { holes, fakes, evaluate, ids } = self.operands(values)?;
        let (name, names, at) = (last_name(path), members.iter().map(field_name), self.at(path.span()));
        let others = rest.map(|_| quote!(..#expected.fake()));
        let typing =
            witness(quote_spanned!(path.span()=> #expected.tie(#path { #(#members: #fakes,)* #others })));
        let rest = rest.map(|rest| self.coerced(rest, expected)).transpose()?.map(|rest| quote!((#rest).id));
        let (rest, fields) = (super::pattern::optional(rest.as_ref()), quote!(&[#((#names, #ids)),*]));
        let build = quote_spanned!(near(path.span())=> __rt::construct(#expected, #name, #fields, #rest));
        Ok(quote!({ #holes #typing #evaluate #at #build }))
    }
}
