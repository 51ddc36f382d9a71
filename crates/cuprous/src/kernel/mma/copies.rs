//! Copies to shared memory that run behind the thread that starts them.

use cuprous_compiler::build::Layout;
use cuprous_compiler::ir::{Binary, Compare, Feature, TensorOp, Type};
use cuprous_compiler::trace::{Datum, Tracer};
use cuprous_macros::library;

use super::Factor;
use super::tile::CHUNK_BYTES;
use crate::kernel::features::{issue, issue_with};
use crate::kernel::outside_kernel;
use crate::{Element, NdRef};

/// Starts `*to = *from`. Until [`wait_for_copies()`] has seen it end, `to` has an unspecified value.
///
/// It runs behind if it is from global to shared memory, and `T` is aligned to 4 bytes or more. Any other is done at once.
///
/// ```
/// use cuprous::{mma, prelude::*};
///
/// #[kernel]
/// fn reverse(x: &[f32], out: &mut [f32]) {
///     let (staged, t) = (block::shared::<f32, 4>(), thread::local_x());
///     mma::copy_async(&mut staged[t], &x[t]);
///     mma::commit_copies();
///     mma::wait_for_copies::<0>();
///     block::sync();
///     out[t] = staged[3 - t];
/// }
///
/// let dev = Device::auto()?;
/// let mut out = Array::zeros(&dev, 4)?;
/// reverse(Grid::new(1, 4), &Array::arange(&dev, 0..4)?, &mut out)?;
/// assert_eq!(out.to_vec()?, [3.0, 2.0, 1.0, 0.0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[library]
#[intrinsic(|t, args| copy(t, args, T::LAYOUT))]
#[expect(unused_variables)]
pub fn copy_async<T: Element>(to: &mut T, from: &T) {
    outside_kernel()
}

/// Makes a group of the copies that this thread has started since the last.
#[library]
#[intrinsic(|t, _| if t.b.has(Feature::Feeding) { issue(t, TensorOp::CommitCopies, &[]) } else { Some(Datum::UNIT) })]
pub fn commit_copies() {
    outside_kernel()
}

/// Waits for all but the last `PENDING` of this thread's groups. Other threads see them after a barrier.
#[library]
#[intrinsic(|t, _| if t.b.has(Feature::Feeding) { issue_with(t, TensorOp::WaitForCopies, PENDING) } else { Some(Datum::UNIT) })]
pub fn wait_for_copies<const PENDING: usize>() {
    outside_kernel()
}

fn copy(t: &mut Tracer, args: &[Datum], element: &Layout) -> Option<Datum> {
    let (to, from) = (args[0].referent()?, args[1].referent()?);
    let addresses = t.address(&to).zip(t.address(&from));
    let suits = |&(to, from): &_| [to, from].map(|own| t.b.ty(own)) == [Type::SharedPtr, Type::GlobalPtr];
    let Some((target, source)) =
        addresses.filter(|own| suits(own) && element.align >= 4 && t.b.has(Feature::Feeding))
    else {
        return t.load(&from).and_then(|value| t.store(&to, &value)).map(|()| Datum::UNIT);
    };
    let piece = element.align.min(CHUNK_BYTES);
    let bytes = t.b.constant(piece as u32);
    for n in 0..element.bytes / piece {
        let n = t.b.constant(n as u32);
        let [to, from] = [target, source].map(|start| t.b.offset(start, n, piece));
        t.b.tensor(TensorOp::Copy, Type::U32, &[], &[to, from, bytes, bytes]);
    }
    Some(Datum::UNIT)
}

/// Whether each row is contiguous, and starts a chunk.
#[library]
#[intrinsic(|t, args| are_rows_aligned(t, &args[0], T::LAYOUT))]
#[expect(unused_variables)]
pub(super) fn has_aligned_rows<T: Factor>(view: NdRef<T, 2>) -> bool {
    outside_kernel()
}

fn are_rows_aligned(t: &mut Tracer, view: &Datum, element: &Layout) -> Option<Datum> {
    let Datum::Array(strides) = view.field("strides")? else { return None };
    let (start, pitch, step) =
        (t.address(&view.field("first")?.referent()?)?, t.scalar(&strides[0])?, t.scalar(&strides[1])?);
    let b = &mut t.b;
    let [zero, one, chunk] = [0, 1, (CHUNK_BYTES / element.bytes) as u64].map(|number| b.constant(number));
    let rest = b.binary(Binary::Rem, pitch, chunk);
    let (is_even, is_dense) = (b.compare(Compare::Eq, rest, zero), b.compare(Compare::Eq, step, one));
    let (starts_well, goes_on_well) =
        (b.tensor(TensorOp::IsAligned, Type::U32, &[Type::Bool], &[start])[0], b.and(is_even, is_dense));
    Some(b.and(starts_well, goes_on_well).into())
}

/// Starts to fill a chunk with `count` elements, which `from` has `at` that position, and then zeros.
#[library]
#[intrinsic(|t, args| chunk(t, args, T::LAYOUT))]
#[expect(unused_variables)]
pub(super) fn copy_chunk<T: Factor>(to: &mut T, from: NdRef<T, 2>, at: [usize; 2], count: usize) {
    outside_kernel()
}

fn chunk(t: &mut Tracer, args: &[Datum], element: &Layout) -> Option<Datum> {
    let (Datum::Array(coordinates), view) = (&args[2], t.temporary(&args[1])?) else { return None };
    let (source, count) = (t.strided_item(&view, coordinates, false)?, t.scalar(&args[3])?);
    let (to, from) = (t.address(&args[0].referent()?)?, t.address(&source)?);
    let [whole, each] = [CHUNK_BYTES, element.bytes].map(|bytes| t.b.constant(bytes as u32));
    let count = t.b.convert(Type::U32, count);
    let bytes = t.b.mul(count, each);
    t.b.tensor(TensorOp::Copy, Type::U32, &[], &[to, from, whole, bytes]);
    Some(Datum::UNIT)
}
