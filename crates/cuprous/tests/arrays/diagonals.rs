//! Diagonals, triangles and `eye`.

use cuprous::Result;
use cuprous::prelude::*;

use crate::message;
use crate::reference::Host;

crate::cases! {
    diagonals_and_triangles_take_any_offset,
    a_diagonal_of_an_expression_fuses,
    a_diagonal_can_be_written,
    a_diagonal_needs_two_axes,
}

fn diagonals_and_triangles_take_any_offset(dev: &Device) -> Result<()> {
    for [rows, columns] in [[0, 3], [1, 1], [3, 5], [33, 4]] {
        let stored = Host::new(&[columns, rows, 2], |n| n as i32 + 1);
        let (array, host) = (stored.on(dev)?, stored.permute(&[2, 1, 0]));
        let x = array.t();
        for offset in [i64::MIN, -33, -2, 0, 1, 4, 5, i64::MAX] {
            let what = format!("offset {offset} of {rows} by {columns}");
            let side = |n: usize| ((n % columns) as i64 - (n / columns % rows) as i64).cmp(&offset);
            let on_it = (0..host.data.len()).filter(|&n| side(n).is_eq());
            let data: Vec<i32> = on_it.map(|n| host.data[n]).collect();
            let diagonal = Host { shape: vec![2, data.len() / 2], data };
            diagonal.check(x.diagonal(offset)?, &what)?;
            diagonal.check((&x + 0).diagonal(offset), &what)?;
            Host::new(&host.shape, |n| host.data[n] * i32::from(side(n).is_le()))
                .check(x.tril(offset), &what)?;
            Host::new(&host.shape, |n| host.data[n] * i32::from(side(n).is_ge()))
                .check(x.triu(offset), &what)?;
            let eye = Array::<bool>::eye(dev, [rows, columns], offset)?;
            Host::new(&[rows, columns], |n| side(n).is_eq()).check(eye, &what)?;
        }
    }
    Ok(())
}

fn a_diagonal_of_an_expression_fuses(dev: &Device) -> Result<()> {
    let x = Array::<i32>::arange(dev, 0..27)?;
    let (cube, square) = (x.reshaped([3, 3, 3])?, (&x + 0).slice(s![..9]).reshape([3, 3]));
    assert_eq!(cube.sum_axis(2).diagonal(0).to_vec()?, [3, 39, 75]);
    assert_eq!((&cube - cube.max_axis(keep(2))).diagonal(0).diagonal(0).to_vec()?, [-2, -1, 0]);
    assert_eq!(square.flip(1).diagonal(0).flip(0).to_vec()?, [6, 4, 2]);
    assert_eq!(square.roll(1, 0).roll(-1, 1).diagonal(0).to_vec()?, [7, 2, 3]);
    assert_eq!(square.take(Array::from_slice(dev, 3, &[2, 0, 0])?, 0).diagonal(0).to_vec()?, [6, 1, 2]);
    assert_eq!(square.diagonal(0).sum().item()?, 12);
    Ok(())
}

fn a_diagonal_can_be_written(dev: &Device) -> Result<()> {
    let mut x = Array::<f32>::full(dev, [2, 3], f32::NAN)?.triu(3).eval()?;
    x.diagonal_mut(1)?.assign(Array::arange(dev, 1..3)?)?;
    x.slice_mut(s![.., 1..])?.diagonal_mut(0)?.update(|diagonal| diagonal.flip(0) * 10.0)?;
    assert_eq!(x.to_vec()?, [0.0, 20.0, 0.0, 0.0, 0.0, 10.0]);
    Ok(())
}

fn a_diagonal_needs_two_axes(dev: &Device) -> Result<()> {
    let x = Array::<u8>::zeros(dev, 3)?;
    for message in [message(x.diagonal(0)), message(x.expr().diagonal(0).eval()), message(x.tril(0).eval())] {
        assert!(message.contains("two axes") && message.contains("tests/arrays/diagonals.rs"), "{message}");
    }
    assert!(message(Array::<u8>::eye(dev, [usize::MAX; 2], i64::MAX)).contains("shape"));
    Ok(())
}
