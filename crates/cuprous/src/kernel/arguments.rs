//! Host values on their way into a kernel.
//!
//! Arguments are flattened into tokens, which give their structure and are part of the cache's key,
//! and words, which are passed as parameters. So a new value is never traced again.

use std::sync::Arc;

use cuprous_compiler::build::{Builder, FloatMode, Layout};
use cuprous_compiler::ir::{Access, MAP_WORDS, Type, Value};
use cuprous_compiler::trace::{Capture, Code, Datum, Kind, Tracer, Variant};
use smallvec::SmallVec;

use crate::array::Storage;
use crate::device::{Buffer, Mode, Touch};
use crate::element::for_each_word;
use crate::twin::Composite;
use crate::{Element, Stored, StoredMut};

/// A value that can be a kernel's argument, or a constant in device code.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "a value of type `{Self}` cannot be brought into device code",
    note = "elements, tuples, arrays, `Option`, `NdRef`, `NdMut` and `#[device]` types made of these can"
)]
pub trait Argument {
    /// Appends itself.
    fn describe<'host>(&'host self, to: &mut Arguments<'host>);

    /// Appends an array of itself.
    fn describe_array<'host, const N: usize>(items: &'host [Self; N], to: &mut Arguments<'host>)
    where
        Self: Sized,
    {
        to.items(items);
    }
}

impl<T: Argument> Argument for Option<T> {
    fn describe<'host>(&'host self, to: &mut Arguments<'host>) {
        to.variant::<Self>(if self.is_some() { "Some" } else { "None" });
        to.record(if self.is_some() { &["0"] } else { &[] });
        self.iter().for_each(|inner| inner.describe(to));
    }
}

macro_rules! tuples {
    ($(($($T:ident $n:tt)*))*) => { $(
        impl<$($T: Argument),*> Argument for ($($T,)*) {
            fn describe<'host>(&'host self, to: &mut Arguments<'host>) {
                to.record(&[$(stringify!($n)),*]);
                $(self.$n.describe(to);)*
            }
        }
    )* };
}

tuples!(() (A 0) (A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3) (A 0 B 1 C 2 D 3 E 4) (A 0 B 1 C 2 D 3 E 4 F 5));

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[allow(
    unpredictable_function_pointer_comparisons,
    reason = "equal addresses mean equal code, which is enough"
)]
pub(super) enum Token {
    /// Takes a word for each scalar.
    Element(&'static Layout),
    /// Takes an address and a length.
    Slice(&'static Layout, Access),
    /// Takes an address, then that many lengths and that many strides.
    Strided(&'static Layout, Access, usize),
    /// Its fields follow.
    Record(&'static [&'static str]),
    /// That many items follow.
    Array(usize),
    /// Its start and end follow.
    Range,
    /// What it refers to follows.
    Reference,
    /// Its record follows.
    Variant(Variant),
    /// Its captures follow, nested as `(first, rest)`.
    Closure(Code),
    /// Stands before the arguments.
    Setting(Setting),
}

/// An option of `#[kernel(..)]`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Setting {
    /// `contract` or `fast_math`.
    Floats(FloatMode),
    /// `min_blocks = N`.
    MinBlocks(u32),
    /// `cluster = N`.
    Cluster(u32),
}

/// Gives the IR value of a scalar, from its type and from its bits or its position among the words.
type Realise<'a, W> = &'a mut dyn FnMut(&mut Builder, Type, W) -> Value;

/// The arguments of one launch.
#[derive(Default)]
pub struct Arguments<'host> {
    pub(super) tokens: SmallVec<[Token; 8]>,
    pub(super) words: SmallVec<[u64; 24]>,
    pub(super) touches: SmallVec<[Touch<'host>; 8]>,
    /// Why the first argument that does not suit its parameter does not.
    pub(super) misfit: Option<String>,
    /// If present, it gets a handle to the buffer of each `NdRef`, for a caller that outlasts the borrow.
    pub(super) shared: Option<Vec<Arc<Buffer>>>,
}

impl<'host> Arguments<'host> {
    /// Compiles the kernel with `setting`.
    pub fn set(&mut self, setting: Setting) {
        self.tokens.push(Token::Setting(setting));
    }

    /// Passes a value.
    pub fn value(&mut self, value: &'host impl Argument) {
        value.describe(self);
    }

    /// Passes an element.
    pub fn element<T: Element>(&mut self, element: &T) {
        self.tokens.push(Token::Element(T::LAYOUT));
        for_each_word(element, |word| self.words.push(word));
    }

    pub(crate) fn items(&mut self, items: &'host [impl Argument]) {
        self.tokens.push(Token::Array(items.len()));
        items.iter().for_each(|item| item.describe(self));
    }

    pub(crate) fn range(&mut self, range: &'host std::ops::Range<impl Argument>) {
        self.tokens.push(Token::Range);
        range.start.describe(self);
        range.end.describe(self);
    }

    pub(crate) fn reference(&mut self, referent: &'host (impl Argument + ?Sized)) {
        self.tokens.push(Token::Reference);
        referent.describe(self);
    }

    /// Opens a struct with these fields.
    pub fn record(&mut self, names: &'static [&'static str]) {
        self.tokens.push(Token::Record(names));
    }

    /// Opens a variant of the enum `T`.
    pub fn variant<T: Composite>(&mut self, name: &'static str) {
        self.tokens.push(Token::Variant(Variant { name, family: T::VARIANTS }));
    }

    pub(super) fn closure(&mut self, code: Code) {
        self.tokens.push(Token::Closure(code));
    }

    /// Passes an array to the `&[T]` parameter `name`.
    pub fn slice<T: Element>(&mut self, name: &str, array: &'host impl Stored<T>) {
        self.push_slice(name, array.storage(), T::LAYOUT, Mode::Read);
    }

    /// Passes an array to the `&mut [T]` or `&[Atomic<T>]` parameter `name`.
    pub fn slice_mut<T: Element>(&mut self, name: &str, array: &'host mut impl StoredMut<T>) {
        self.push_slice(name, (*array).storage(), T::LAYOUT, Mode::Write);
    }

    /// Passes an array to the `NdRef` parameter `name`.
    pub fn strided<T: Element, const N: usize>(&mut self, name: &str, array: &'host impl Stored<T>) {
        self.push_view(name, array.storage(), T::LAYOUT, Mode::Read, N);
    }

    /// Passes an array to the `NdMut` or atomic `NdRef` parameter `name`.
    pub fn strided_mut<T: Element, const N: usize>(
        &mut self,
        name: &str,
        array: &'host mut impl StoredMut<T>,
    ) {
        self.push_view(name, (*array).storage(), T::LAYOUT, Mode::Write, N);
    }

    fn push_slice(
        &mut self,
        name: &str,
        Storage { buffer, geometry }: Storage<'host, '_>,
        element: &'static Layout,
        mode: Mode,
    ) {
        let len = geometry.contiguous_len().unwrap_or_else(|| {
            let (shape, strides) = (&geometry.shape, &geometry.strides);
            self.misfit.get_or_insert(format!(
                "`{name}` is a slice, but its argument is not contiguous (shape {shape:?}, strides {strides:?}): \
                 copy it with `.eval()?`, or take an `NdRef` or `NdMut`"
            ));
            0
        });
        let access = self
            .push_memory(Touch { buffer, mode, bytes: len * element.bytes }, geometry.offset * element.bytes);
        self.tokens.push(Token::Slice(element, access));
        self.words.push(len as u64);
    }

    fn push_view(
        &mut self,
        name: &str,
        Storage { buffer, geometry }: Storage<'host, '_>,
        element: &'static Layout,
        mode: Mode,
        rank: usize,
    ) {
        if geometry.shape.len() != rank {
            self.misfit.get_or_insert(format!(
                "`{name}` has {rank} axes, but its argument has shape {:?}",
                geometry.shape
            ));
        }
        self.push_strided(buffer, element, mode, geometry.offset, &geometry.shape, &geometry.strides);
    }

    pub(super) fn push_strided(
        &mut self,
        buffer: &'host Arc<Buffer>,
        element: &'static Layout,
        mode: Mode,
        offset: usize,
        shape: &[usize],
        strides: &[isize],
    ) {
        if let Some(shared) = &mut self.shared {
            shared.push(buffer.clone());
        }
        let bytes = crate::array::distinct_len(shape, strides).saturating_mul(element.bytes);
        let access = self.push_memory(Touch { buffer, mode, bytes }, offset * element.bytes);
        self.tokens.push(Token::Strided(element, access, shape.len()));
        self.words
            .extend(shape.iter().map(|&len| len as u64).chain(strides.iter().map(|&stride| stride as u64)));
    }

    pub(super) fn push_map(&mut self, words: &[u64; MAP_WORDS], touch: Touch<'host>) {
        self.element(words);
        self.touches.push(touch);
    }

    #[inline]
    fn push_memory(&mut self, touch: Touch<'host>, offset: usize) -> Access {
        self.touches.push(touch);
        self.words.push(touch.buffer.address() + offset as u64);
        if touch.mode == Mode::Read { Access::ReadOnly } else { Access::Plain }
    }

    /// The datum of each argument.
    pub(crate) fn data(&self, t: &mut Tracer, realise: Realise<u64>) -> Vec<Datum> {
        data(t, &self.tokens, &mut |b, ty, word| realise(b, ty, self.words[word]))
    }
}

/// The datum of each argument that `tokens` describe.
pub(super) fn data(t: &mut Tracer, tokens: &[Token], realise: Realise<usize>) -> Vec<Datum> {
    let mut reader = Reader { tokens: tokens.iter(), words: 0.., realise };
    std::iter::from_fn(|| reader.datum(t)).collect()
}

struct Reader<'a, 'r> {
    tokens: std::slice::Iter<'a, Token>,
    words: std::ops::RangeFrom<usize>,
    realise: Realise<'r, usize>,
}

impl Reader<'_, '_> {
    fn scalar(&mut self, t: &mut Tracer, ty: Type) -> Option<Value> {
        self.words.next().map(|word| (self.realise)(&mut t.b, ty, word))
    }

    fn datum(&mut self, t: &mut Tracer) -> Option<Datum> {
        match *self.tokens.next()? {
            Token::Element(layout) => Datum::from_leaves(
                layout,
                &mut layout.leaves().iter().map_while(|leaf| self.scalar(t, leaf.ty)),
            ),
            Token::Slice(layout, access) => {
                let (start, len) = (self.scalar(t, Type::GlobalPtr)?, self.scalar(t, Type::U64)?);
                Some(t.memory(layout, access, start, Some(len)).into())
            }
            Token::Strided(layout, access, rank) => {
                let start = self.scalar(t, Type::GlobalPtr)?;
                let first = t.memory(layout, access, start, None).into();
                let mut words =
                    || (0..rank).map(|_| self.scalar(t, Type::U64).map(Datum::from)).collect::<Option<_>>();
                let fields = [
                    ("first", first),
                    ("shape", Datum::Array(words()?)),
                    ("strides", Datum::Array(words()?)),
                ];
                Some(Datum::record(Kind::Strided, fields))
            }
            Token::Array(len) => (0..len).map(|_| self.datum(t)).collect::<Option<_>>().map(Datum::Array),
            Token::Range => {
                Some(Datum::record(Kind::Range, [("start", self.datum(t)?), ("end", self.datum(t)?)]))
            }
            Token::Reference => self.datum(t).and_then(|referent| t.temporary(&referent)).map(Datum::from),
            Token::Record(names) => {
                let fields =
                    names.iter().map(|&name| Some((name, self.datum(t)?))).collect::<Option<Vec<_>>>()?;
                Some(Datum::record(Kind::Plain, fields))
            }
            Token::Closure(code) => {
                let (mut list, mut captures) = (self.datum(t)?, Vec::new());
                while let Datum::Record(link) = &list
                    && let Some((first, rest)) = link.field("0").zip(link.field("1"))
                {
                    captures.push((t.variable(first)?, Capture::Copy));
                    list = rest.clone();
                }
                t.closure(code, &captures)
            }
            Token::Setting(setting) => {
                match setting {
                    Setting::Floats(mode) => _ = t.b.set_float_mode(mode.max(t.b.float_mode())),
                    Setting::MinBlocks(count) => t.b.set_min_blocks(count),
                    Setting::Cluster(count) => t.b.set_cluster(count),
                }
                self.datum(t)
            }
            Token::Variant(variant) => self.datum(t).and_then(|payload| t.variant(variant, payload)),
        }
    }
}
