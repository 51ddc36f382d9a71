//! An array on the host, on its way to a file.

use std::io::{self, Write};

use cuprous_compiler::build::Layout;

use super::{Dtype, header};
use crate::array::{Lens, Strided};
use crate::element::Described;
use crate::graph::{self, Edge};
use crate::{Expr, Result, Scalar};

pub(crate) struct Elements {
    pub(crate) layout: &'static Layout,
    pub(crate) shape: Lens,
    data: Box<dyn AsRef<[u8]> + Send + Sync>,
}

struct Scalars<T>(Vec<T>);

impl<T: Scalar> AsRef<[u8]> for Scalars<T> {
    fn as_ref(&self) -> &[u8] {
        // SAFETY: a scalar has no padding, so all of these bytes are initialised.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr().cast(), size_of_val(&*self.0)) }
    }
}

impl Elements {
    #[track_caller]
    pub(crate) fn of<T: Scalar>(x: &Expr<T>) -> Result<Self> {
        Ok(Self { layout: T::LAYOUT, data: Box::new(Scalars(x.to_vec()?)), shape: x.shape()?.into() })
    }

    /// As [`Self::of`], for a type that is known only at run time.
    pub(crate) fn of_any(x: &Edge) -> Result<Self> {
        let bytes = Strided::whole(graph::evaluate(x, None)?.buffer, &[x.len() * x.element().bytes]);
        let bytes = Expr::<u8>::new(Ok(Edge::read(bytes, u8::LAYOUT))).to_vec()?;
        Ok(Self::from_bytes(x.element(), x.shape(), bytes))
    }

    /// The inverse of [`Self::bytes`].
    pub(crate) fn from_bytes(layout: &'static Layout, shape: &[usize], bytes: Vec<u8>) -> Self {
        Self { layout, shape: shape.into(), data: Box::new(bytes) }
    }

    /// Little-endian, in row-major order.
    pub(crate) fn bytes(&self) -> &[u8] {
        (*self.data).as_ref()
    }

    pub(crate) fn write_npy(&self, dtype: Dtype, to: &mut impl Write) -> io::Result<()> {
        to.write_all(&header::encode(dtype, &self.shape))?;
        to.write_all(self.bytes())
    }
}
