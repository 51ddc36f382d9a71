//! The inherent methods of numbers. They win over any trait's, but their twins are traits' too.
//!
//! So a call by path uses a second sibling with a name of its own, and a method call looks first on
//! `cuprous::__twin::Inherent`, a wrapper that has the twins as inherent methods.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{FnArg, Ident, ItemTrait, Signature, Type, TypeParamBound};

use crate::sibling::{self, allow_lints};

/// Of both `f32` and `Complex`.
const ANALYTIC: &str = "acos acosh asin asinh atan atanh cbrt cos cosh exp exp2 is_finite is_infinite is_nan \
    is_normal ln log log10 log2 powf sin sinh sqrt tan tanh";
const FLOAT: &str = "abs atan2 ceil clamp classify copysign div_euclid exp_m1 floor fract hypot \
    is_sign_negative is_sign_positive is_subnormal ln_1p max midpoint min mul_add next_down next_up powi recip \
    rem_euclid round round_ties_even signum sin_cos to_bits to_degrees to_radians trunc";
const COMPLEX: &str = "arg expf fdiv finv norm powc to_polar";
const INTEGER: &str = "abs_diff count_ones count_zeros div_euclid ilog ilog10 ilog2 isqrt leading_ones \
    leading_zeros midpoint pow rem_euclid reverse_bits rotate_left rotate_right swap_bytes to_be to_be_bytes \
    to_le to_le_bytes trailing_ones trailing_zeros";
const INTEGER_PREFIXES: &str = "checked_ overflowing_ saturating_ strict_ unbounded_ wrapping_";
const SIGNED: &str = "abs cast_unsigned is_negative is_positive signum unsigned_abs";
const UNSIGNED: &str =
    "cast_signed div_ceil is_multiple_of is_power_of_two next_multiple_of next_power_of_two";

/// Types that have the same inherent methods.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Class {
    Float,
    Half,
    Signed,
    Unsigned,
    Complex,
}

fn lists(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace().any(|own| own == name)
}

impl Class {
    const ALL: [Self; 5] = [Self::Float, Self::Half, Self::Signed, Self::Unsigned, Self::Complex];

    /// The class of the type with this name.
    pub(crate) fn named(name: &Ident) -> Option<Self> {
        Some(match &*name.to_string() {
            "f32" | "f64" => Self::Float,
            "f16" | "bf16" => Self::Half,
            "i8" | "i16" | "i32" | "i64" | "isize" => Self::Signed,
            "u8" | "u16" | "u32" | "u64" | "usize" => Self::Unsigned,
            _ => return None,
        })
    }

    /// The class of `ty`, going by its spelling. A user may have a `Complex` too, so see [`Self::is_certain`].
    pub(crate) fn of(ty: &Type) -> Option<Self> {
        match ty {
            Type::Group(group) => Self::of(&group.elem),
            Type::Path(path) if path.qself.is_none() => {
                let name = &path.path.segments.last()?.ident;
                Self::named(name).or((name == "Complex").then_some(Self::Complex))
            }
            _ => None,
        }
    }

    /// The class whose inherent methods a trait of twins has, going by its first supertrait.
    pub(crate) fn served_by(twins: &ItemTrait) -> Option<Self> {
        let TypeParamBound::Trait(first) = twins.supertraits.first()? else { return None };
        let class = match &*first.path.segments.last()?.ident.to_string() {
            "Float" | "FullFloat" => Self::Float,
            "Integer" => Self::Signed,
            "ComplexParts" => Self::Complex,
            _ => return None,
        };
        twins.ident.to_string().ends_with("Twins").then_some(class)
    }

    pub(crate) fn is_certain(self) -> bool {
        self != Self::Complex
    }

    /// Whether it has a method of that name which takes `self` by value, and so is on the wrapper.
    fn wraps(self, name: &str) -> bool {
        let is_integers =
            || lists(INTEGER, name) || INTEGER_PREFIXES.split(' ').any(|prefix| name.starts_with(prefix));
        match self {
            Self::Float => lists(ANALYTIC, name) || lists(FLOAT, name),
            Self::Half => false,
            Self::Signed => is_integers() || lists(SIGNED, name),
            Self::Unsigned => is_integers() || lists(UNSIGNED, name),
            Self::Complex => lists(ANALYTIC, name) || lists(COMPLEX, name),
        }
    }

    /// Whether it has an inherent function of that name.
    pub(crate) fn has(self, name: &Ident) -> bool {
        let others = match self {
            Self::Float => "from_bits total_cmp",
            Self::Half => {
                "clamp copysign from_bits from_f32 from_f64 is_finite is_infinite is_nan is_normal \
                is_sign_negative is_sign_positive max min signum to_bits to_f32 to_f64 total_cmp"
            }
            Self::Signed | Self::Unsigned => "from_be from_be_bytes from_le from_le_bytes",
            Self::Complex => "cis conj from_polar i inv l1_norm new norm_sqr powi powu scale unscale",
        };
        let name = name.to_string();
        self.wraps(&name) || lists(others, &name)
    }

    /// Its marker in `cuprous::__twin::class`.
    fn marker(self) -> TokenStream {
        match self {
            Self::Float | Self::Half => quote!(::cuprous::__twin::class::Floats),
            Self::Signed | Self::Unsigned => quote!(::cuprous::__twin::class::Integers),
            Self::Complex => quote!(::cuprous::__twin::class::Complexes),
        }
    }
}

/// Whether a call of this method must look on the wrapper.
pub(crate) fn is_wrapped(method: &Ident) -> bool {
    let name = method.to_string();
    Class::ALL.iter().any(|class| class.wraps(&name))
}

/// The name of the sibling that no user's trait has.
pub(crate) fn unique_name(method: &Ident) -> Ident {
    format_ident!("{}_on_device_in_std", method, span = method.span())
}

/// What a user's trait must ask of `Self` to have `method`. On a reference to a number, Rust would prefer a
/// `&self` method to the number's own, and the wrapper would not.
pub(crate) fn exclusions(method: &Signature) -> Vec<TokenStream> {
    let name = method.ident.to_string();
    let borrows = method.receiver().is_some_and(|receiver| receiver.reference.is_some());
    let classes = Class::ALL.into_iter().filter(|class| borrows && class.wraps(&name));
    classes.map(Class::marker).map(|marker| quote!(::cuprous::__twin::class::Outside<#marker>)).collect()
}

/// For a method of one of cuprous's traits of twins: its sibling with the unique name, if it needs one.
pub(crate) fn unique_sibling(owner: &ItemTrait, method: &Signature) -> Option<TokenStream> {
    Class::ALL.iter().any(|class| class.has(&method.ident)).then(|| {
        let (signature, call) = forwarding(owner, method, unique_name(&method.ident));
        let allow = allow_lints();
        quote!(#[doc(hidden)] #allow #signature { #call })
    })
}

/// The wrapper's methods, for a trait of twins of the types of `class`.
pub(crate) fn wrapper(owner: &ItemTrait, methods: &[Signature], class: Class) -> TokenStream {
    let class = class.marker();
    let is_by_value = |method: &&Signature| method.receiver().is_some_and(|own| own.reference.is_none());
    let methods =
        methods.iter().filter(is_by_value).filter(|method| is_wrapped(&method.ident)).map(|method| {
            let (signature, call) = forwarding(owner, method, sibling::name(&method.ident));
            for_number(quote!(#[doc(hidden)] pub #signature { #call }))
        });
    let (name, params, allow) = (&owner.ident, &owner.generics.params, allow_lints());
    let (_, args, _) = owner.generics.split_for_impl();
    let part = owner.generics.type_params().map(|param| &param.ident);
    quote! {
        #allow
        impl<Receiver, Number: #name #args, #params> ::cuprous::__twin::Inherent<Receiver, #class>
        where
            Receiver: ::cuprous::__twin::class::Member<#class, Number = Number #(, Part = #part)*>,
        {
            #(#methods)*
        }
    }
}

/// The signature of a sibling called `name`, and a body that gives the twin of `owner`'s.
fn forwarding(owner: &ItemTrait, method: &Signature, name: Ident) -> (Signature, TokenStream) {
    let fakes = method.inputs.iter().map(|input| match input {
        FnArg::Receiver(syn::Receiver { ty, .. }) | FnArg::Typed(syn::PatType { ty, .. }) => {
            quote!(::cuprous::__twin::hole::<#ty>().fake())
        }
    });
    let (original, (_, args, _)) = (sibling::name(&method.ident), owner.generics.split_for_impl());
    let owner = &owner.ident;
    (sibling::signature(method, name), quote!(<Self as #owner #args>::#original(#(#fakes),*)))
}

/// `tokens`, with `Number` for `Self`.
fn for_number(tokens: TokenStream) -> TokenStream {
    let replace = |token| match token {
        TokenTree::Ident(name) if name == "Self" => quote!(Number),
        TokenTree::Group(group) => {
            Group::new(group.delimiter(), for_number(group.stream())).into_token_stream()
        }
        other => other.into(),
    };
    tokens.into_iter().map(replace).collect()
}
