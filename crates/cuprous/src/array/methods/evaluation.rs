//! Running an expression, and bringing its result to the host.

use cuprous_macros::for_arrays;

use crate::array::dims;
use crate::graph::{self, Edge};
use crate::{Array, Device, Element, Error, Expr, Result};

#[for_arrays]
impl<'a, T: Element> Expr<'a, T> {
    /// The shape, at a known rank: `let [rows, columns] = x.dims()?`.
    #[track_caller]
    pub fn dims<const N: usize>(&self) -> Result<[usize; N]> {
        dims(self.shape()?)
    }

    /// Computes the elements into a new array, on the queue of the first array involved. It does not wait.
    #[track_caller]
    pub fn eval(&self) -> Result<Array<T>> {
        graph::evaluate(self.root()?, None).map(Array::new)
    }

    /// As [`eval`](Self::eval), on `queue`.
    #[track_caller]
    pub fn eval_on(&self, queue: &Device) -> Result<Array<T>> {
        graph::evaluate(self.root()?, Some(queue)).map(Array::new)
    }

    /// Waits for the elements, and copies them to the host in row-major order.
    #[track_caller]
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let edge = self.root()?;
        match edge.stored().filter(|stored| stored.geometry.is_contiguous()) {
            Some(stored) => stored.storage().download(),
            None => graph::evaluate(edge, None)?.storage().download(),
        }
    }

    /// Waits for the only element, and copies it to the host.
    #[track_caller]
    pub fn item(&self) -> Result<T> {
        let shape = self.shape()?;
        if shape.iter().any(|&len| len != 1) {
            return Err(Error::mismatch(format_args!(
                "`item` needs exactly one element, but the shape is {shape:?}"
            )));
        }
        Ok(self.to_vec()?[0])
    }

    fn root(&self) -> Result<&Edge> {
        self.edge.as_ref().map_err(Clone::clone)
    }
}
