//! What every rank of a communicator checks, however many there are.

use cuprous::comm::{Communicator, Reduction};
use cuprous::prelude::*;
use cuprous::{Complex, ErrorKind, Number, Result, bf16};

pub(crate) fn all(comm: &mut Communicator) -> Result<()> {
    let orders = [Reduction::Sum, Reduction::Product, Reduction::Min, Reduction::Max];
    [
        reduces::<i8>,
        reduces::<u16>,
        reduces::<u32>,
        reduces::<i64>,
        reduces::<bf16>,
        reduces::<f32>,
        reduces::<f64>,
    ]
    .into_iter()
    .try_for_each(|check| check(comm, &orders))?;
    reduces::<Complex<f32>>(comm, &orders[..2])?;
    [edge_values, copies, messages, disagreements].into_iter().try_for_each(|check| check(comm))
}

/// Small enough for any type, and different on each rank.
fn number(rank: usize, position: usize) -> i32 {
    ((rank + position) % 3 + 1) as i32
}

fn reduces<T: Number>(comm: &mut Communicator, reductions: &[Reduction]) -> Result<()> {
    let (dev, rank, size) = (comm.device().clone(), comm.rank(), comm.size());
    let typed = |numbers: Vec<i32>| Array::from_slice(&dev, [size, 2], &numbers)?.cast::<T>().eval();
    for &reduction in reductions {
        let combine = |a: i32, b| match reduction {
            Reduction::Sum => a + b,
            Reduction::Product => a * b,
            Reduction::Min => a.min(b),
            _ => a.max(b),
        };
        let expected = typed(
            (0..2 * size).filter_map(|n| (0..size).map(|rank| number(rank, n)).reduce(combine)).collect(),
        )?;
        let mut x = typed((0..2 * size).map(|n| number(rank, n)).collect())?;
        assert_eq!(
            comm.reduce_scatter(&x, reduction)?.to_vec()?,
            expected.slice(s![rank])?.to_vec()?,
            "{reduction:?}"
        );
        let mut strided = x.eval()?;
        comm.all_reduce(&mut x, reduction)?;
        (0..2).try_for_each(|column| comm.all_reduce(&mut strided.slice_mut(s![.., column])?, reduction))?;
        assert_eq!(
            [x.to_vec()?, strided.to_vec()?],
            [expected.to_vec()?, expected.to_vec()?],
            "{reduction:?}"
        );
    }
    Ok(())
}

fn edge_values(comm: &mut Communicator) -> Result<()> {
    let (dev, rank, size) = (comm.device().clone(), comm.rank(), comm.size());
    let mut x =
        Array::from_slice(&dev, 2, &[0, size - 1].map(|own| if own == rank { f32::NAN } else { 1.0 }))?;
    comm.all_reduce(&mut x, Reduction::Max)?;
    assert!(x.is_nan().all().item()?);
    let mut bytes = Array::full(&dev, 100, 200u8)?;
    comm.all_reduce(&mut bytes, Reduction::Sum)?;
    assert_eq!(bytes.to_vec()?, [(200 * size) as u8; 100]);
    let mut empty = Array::<f64>::zeros(&dev, [size, 0])?;
    comm.all_reduce(&mut empty, Reduction::Sum).and_then(|()| comm.broadcast(&mut empty, 0))?;
    assert_eq!(
        (comm.all_gather(&empty)?.shape(), comm.reduce_scatter(&empty, Reduction::Sum)?.shape()),
        (&[size, size, 0][..], &[0][..])
    );
    comm.barrier()
}

fn copies(comm: &mut Communicator) -> Result<()> {
    let (dev, rank, size) = (comm.device().clone(), comm.rank(), comm.size());
    let mut x = Array::from_slice(&dev.new_stream()?, 3, &[[rank as u8; 3], [7; 3], [9; 3]])?;
    let all = comm.all_gather(x.slice(s![..;2])?)?;
    assert_eq!(
        (all.shape(), all.to_vec()?),
        (&[size, 2][..], (0..size as u8).flat_map(|own| [[own; 3], [9; 3]]).collect())
    );
    comm.broadcast(&mut x.slice_mut(s![..;2])?, size - 1)?;
    assert_eq!(x.to_vec()?, [[size as u8 - 1; 3], [7; 3], [9; 3]]);
    Ok(())
}

fn messages(comm: &mut Communicator) -> Result<()> {
    let (dev, rank, size) = (comm.device().clone(), comm.rank(), comm.size());
    let (next, previous) = ((rank + 1) % size, (rank + size - 1) % size);
    // More than MPI would buffer.
    let (x, mut y) = (Array::full(&dev, 50_000, rank as u32)?, Array::<u32>::zeros(&dev, [50_000, 2])?);
    comm.send_recv(&x + 1, next, &mut y.slice_mut(s![.., 1])?, previous)?;
    assert_eq!(y.sum_axis(0).to_vec()?, [0, 50_000 * (previous as u32 + 1)]);

    let mut token = Array::<i32>::zeros(&dev, [])?;
    if rank > 0 {
        comm.recv(&mut token, previous)?;
    }
    if next > 0 {
        comm.send(&token + 1, next)?;
    }
    assert_eq!(token.item()?, rank as i32);
    Ok(())
}

fn disagreements(comm: &mut Communicator) -> Result<()> {
    let (dev, rank, size) = (comm.device().clone(), comm.rank(), comm.size());
    let (mut x, mut complex) =
        (Array::<f32>::ones(&dev, [size + 1, 1])?, Array::<Complex<f32>>::ones(&dev, 1)?);
    let refusals = [
        (comm.broadcast(&mut x, size), "there is no rank"),
        (comm.send(&x, size), "there is no rank"),
        (comm.send(&x, rank), "can only reach itself"),
        (comm.reduce_scatter(&x, Reduction::Sum).map(drop), "a part for each"),
        (comm.all_reduce(&mut complex, Reduction::Min), "no minimum"),
        (comm.send_recv(&x, (rank + 1) % size, &mut complex, (rank + size - 1) % size), "the ranks disagree"),
    ];
    refusals
        .into_iter()
        .for_each(|(outcome, cause)| assert!(outcome.unwrap_err().to_string().contains(cause), "{cause}"));
    if size > 1 {
        let error = comm.all_reduce(&mut x.slice_mut(s![..1 + rank.min(1)])?, Reduction::Sum).unwrap_err();
        assert!(
            error.to_string().contains("`all_reduce` by Sum of [2, 1] of f32")
                && error.kind() == ErrorKind::Communication,
            "{error}"
        );
        assert!(if rank == 0 { comm.barrier() } else { comm.broadcast(&mut x, 0) }.is_err());
        let error = comm.all_gather(x.reshape(if rank == 0 { 99 } else { REST })).unwrap_err();
        assert!(
            error.to_string().contains(if rank == 0 {
                "cannot reshape"
            } else {
                "rank 0 has a call that failed there"
            }),
            "{error}"
        );
    }
    let (mut token, last) = (Array::<f32>::zeros(&dev, [size + 1, 1])?, size - 1);
    // Those at the ends name a rank that is not there, and still do the other half.
    let open_ring = comm.send_recv(&x, rank + 1, &mut token, rank.wrapping_sub(1));
    assert_eq!((open_ring.is_err(), token.min().item()?), (rank == 0 || rank == last, rank.min(1) as f32));

    let mut quotient = (1 / Array::full(&dev, 1, (last - rank) as i32)?).eval()?;
    assert_eq!(dev.sync().is_err(), rank == last);
    assert!(comm.all_reduce(&mut quotient, Reduction::Sum).is_err());

    // None of that has done any harm.
    comm.all_reduce(&mut x, Reduction::Sum)?;
    assert_eq!(x.min().item()?, size as f32);
    Ok(())
}
