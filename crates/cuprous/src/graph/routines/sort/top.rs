//! The greatest `k` elements of each row, without sorting all of a long one.
//!
//! Cut a row into groups of neighbours. Its greatest `k` elements are in the `k` groups with the greatest maxima, or in
//! the few elements that are left over. That holds with ties too, since both choices give them to the first.

use cuprous_compiler::ir::Binary;

use super::{Direction, as_rows, columns, from_rows, gathered, sort_rows};
use crate::graph::codegen::power_of_two_below;
use crate::graph::{Edge, Reducer};
use crate::{Error, Integer, Result};

/// Smaller groups save less than the further kernels cost, and so do fewer elements in all.
const MIN_GROUP_LEN: usize = 8;
const MIN_NARROWED_TOTAL: usize = 1 << 13;

impl Edge {
    /// The elements, greatest first, and their indices.
    #[track_caller]
    pub(crate) fn top_k(input: Result<Self>, k: usize, axis: impl Integer) -> Result<[Self; 2]> {
        let (rows, axis) = as_rows(input, axis)?;
        let len = row_len(&rows);
        if k > len {
            return Err(Error::mismatch(format_args!(
                "cannot take the top {k} of the {len} elements along axis {axis}"
            )));
        }
        from_rows(top(rows, k)?, axis)
    }
}

#[track_caller]
fn top(rows: Edge, k: usize) -> Result<[Edge; 2]> {
    // With this length, there are about as many groups as candidates.
    let group_len = power_of_two_below((row_len(&rows) / k.max(1)).isqrt());
    if group_len < MIN_GROUP_LEN || rows.len() < MIN_NARROWED_TOTAL || rows.element().scalar().is_none() {
        return Ok(sort_rows(rows, Direction::Descending)?.map(|sorted| columns(&sorted, 0..k)));
    }
    let candidates = candidates(&rows, k, group_len)?;
    let [values, chosen] = top(gathered(&rows, &candidates)?, k)?;
    Ok([values, gathered(&candidates, &chosen)?])
}

/// The indices of the elements that may be among the top `k`, in ascending order.
fn candidates(rows: &Edge, k: usize, group_len: usize) -> Result<Edge> {
    let (len, outer) = (row_len(rows), &rows.shape()[..rows.shape().len() - 1]);
    let (groups, shape) = (len / group_len, |inner: &[usize]| [outer, inner].concat());
    let grouped = Edge::reshape(Ok(columns(rows, 0..groups * group_len)), &shape(&[groups, group_len]));
    let [_, best] = top(Edge::reduce(Reducer::Max.into(), grouped, Some(&-1))?, k)?;
    let [best, _] = sort_rows(best, Direction::Ascending)?;

    let best = Edge::reshape(Ok(best), &shape(&[k, 1]));
    let starts = Edge::binary(Binary::Mul, best, Ok(Edge::scalar(&(group_len as i64))));
    let members = Edge::binary(Binary::Add, starts, Ok(Edge::positions(group_len)));
    let members = Edge::reshape(members, &shape(&[k * group_len]))?;
    let rest =
        columns(&Edge::positions(len), groups * group_len..len).broadcast_to(&shape(&[len % group_len]))?;
    Edge::concat(Ok(vec![members, rest]), -1)
}

fn row_len(rows: &Edge) -> usize {
    rows.shape().last().copied().unwrap_or(1)
}
