//! `einsum` and its relatives, and norms. `tests/numpy` compares more of them with NumPy.

use cuprous::Result;
use cuprous::linalg::MatrixNorm;
use cuprous::prelude::*;

use crate::message;
use crate::support::{C32, Host, random};

crate::cases! {
    random_subscripts_give_the_sum_that_they_spell,
    a_chain_is_multiplied_in_a_cheap_order,
    bad_subscripts_are_explained,
    the_named_products_give_their_values,
    norms_neither_overflow_nor_fail_on_nothing,
}

fn random_subscripts_give_the_sum_that_they_spell(dev: &Device) -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..if dev.is_gpu() { 60 } else { 30 } {
        let lens: [usize; 4] = std::array::from_fn(|_| [1, 2, 3, 3, 5, 7, 7, 0][rng.usize(..8)]);
        let inputs: Vec<Vec<usize>> =
            (0..rng.usize(1..4)).map(|_| (0..rng.usize(..4)).map(|_| rng.usize(..4)).collect()).collect();
        let mut output: Vec<usize> =
            (0..4).filter(|label| inputs.concat().contains(label) && rng.bool()).collect();
        rng.shuffle(&mut output);
        let shape = |labels: &[usize]| labels.iter().map(|&label| lens[label]).collect::<Vec<_>>();
        let word =
            |labels: &Vec<usize>| labels.iter().map(|&label| ['i', 'J', 'k', 'a'][label]).collect::<String>();
        let subscripts =
            format!("{} -> {}", inputs.iter().map(word).collect::<Vec<_>>().join(", "), word(&output));

        let operands = inputs
            .iter()
            .map(|labels| random::<f64>(dev, &shape(labels), rng.u64(..99)))
            .collect::<Result<Vec<_>>>()?;
        let (values, mut wanted) = (
            operands.iter().map(Array::to_vec).collect::<Result<Vec<_>>>()?,
            Host::new(&shape(&output), |_| 0.0.into()),
        );
        let ranges = [0, 1, 2, 3].map(|label| if inputs.concat().contains(&label) { lens[label] } else { 1 });
        for point in 0..ranges.iter().product() {
            let index = |label: usize| point / ranges[..label].iter().product::<usize>() % ranges[label];
            let at = |labels: &[usize]| labels.iter().fold(0, |at, &label| at * lens[label] + index(label));
            wanted.data[at(&output)] +=
                inputs.iter().zip(&values).map(|(labels, own)| own[at(labels)]).product::<f64>();
        }
        wanted.check(
            linalg::einsum(&subscripts, &operands),
            1e-13,
            &format!("{subscripts} with {lens:?}"),
        )?;
    }
    Ok(())
}

fn a_chain_is_multiplied_in_a_cheap_order(dev: &Device) -> Result<()> {
    // From the left, it would take a matrix of 2^38 elements.
    let (one, len) = (Array::<f32>::ones(dev, [])?, 1 << 19);
    let (tall, wide) = (one.broadcast_to([len, 2])?, one.broadcast_to([2, len])?);
    let product = linalg::einsum("ij,jk,kl->il", [&tall, &wide, &tall]);
    assert_eq!(product.slice(s![-1]).to_vec()?, [2.0 * len as f32; 2]);
    Ok(())
}

fn bad_subscripts_are_explained(dev: &Device) -> Result<()> {
    let a = Array::<i32>::ones(dev, [2, 3])?;
    let causes = [
        ("ij", "it names 1 operands"),
        ("ij,ijk", "\"ijk\" does not fit 2 axes"),
        ("ij,jk", "`j` stands for the lengths 3 and 2"),
        ("ii,jk", "`i` stands for the lengths 2 and 3"),
        ("ij,ij->ii", "`i` twice"),
        ("ij,ij->z", "no operand has it"),
        ("i1,ij", "'1' is neither"),
        ("i..,ij", "'.' is neither"),
        ("...j,...j->j", "needs `...` too"),
    ];
    for (subscripts, cause) in causes {
        let text = message(linalg::einsum(subscripts, [&a, &a]).eval());
        assert!(
            text.contains(cause) && text.contains("[[2, 3], [2, 3]]") && text.contains("contractions.rs"),
            "{text}"
        );
    }
    assert!(message(linalg::einsum("ij", std::iter::repeat(&a)).eval()).contains("the limit is 64"));
    assert!(message(linalg::tensordot(&a, &a, 0, 1).eval()).contains("axes [0] of shape [2, 3]"));
    Ok(())
}

fn the_named_products_give_their_values(dev: &Device) -> Result<()> {
    let (a, v) = (Array::from_slice(dev, [2, 2], &[1, 2, 3, 4])?, Array::from_slice(dev, 2, &[1, 10])?);
    assert_eq!(
        [linalg::dot(&a, &v).to_vec()?, linalg::dot(&v, &a).to_vec()?, linalg::dot(&v, 2).to_vec()?],
        [[21, 43], [31, 42], [2, 20]]
    );
    assert_eq!(linalg::outer(&v, a.slice(s![1])?).to_vec()?, [3, 4, 30, 40]);
    assert_eq!(linalg::kron(&v, &a).eval()?.shape(), [2, 4]);
    assert_eq!(linalg::kron(&v, &a).to_vec()?, [1, 2, 10, 20, 3, 4, 30, 40]);
    assert_eq!(
        [
            linalg::trace(&a, 0).item()?,
            linalg::trace(&a, -1).item()?,
            linalg::tensordot(&a, &a, [0, 1], [1, 0]).item()?
        ],
        [5, 3, 29]
    );
    assert_eq!(linalg::einsum("...j,...j", [a.expr(), v.reshape([1, 2])]).to_vec()?, [21, 43]);
    assert_eq!(linalg::einsum("ba", [&a]).to_vec()?, [1, 3, 2, 4]);
    let z = Array::from_slice(dev, 2, &[C32::new(1.0, 2.0), C32::new(0.0, -3.0)])?;
    assert_eq!(linalg::vdot(&z, &z).item()?, C32::new(14.0, 0.0));
    Ok(())
}

fn norms_neither_overflow_nor_fail_on_nothing(dev: &Device) -> Result<()> {
    for scale in [2f32.powi(100), 2f32.powi(-100)] {
        let z = Array::from_slice(dev, 2, &[C32::new(3.0 * scale, 0.0), C32::new(0.0, -4.0 * scale)])?;
        assert_eq!(linalg::norm(&z).item()?, 5.0 * scale);
        let norms = [0.0, 1.0, 2.0, f64::INFINITY, f64::NEG_INFINITY].map(|p| linalg::vector_norm(&z, p, 0));
        assert_eq!(stack(norms, 0).to_vec()?, [2.0, 7.0 * scale, 5.0 * scale, 4.0 * scale, 3.0 * scale]);
    }
    let (a, empty) =
        (Array::from_slice(dev, [2, 2], &[3.0f64, 0.0, -4.0, 0.0])?, Array::<f64>::zeros(dev, [0, 3])?);
    for (norm, wanted) in [
        (MatrixNorm::Frobenius, 5.0),
        (MatrixNorm::One, 7.0),
        (MatrixNorm::Infinity, 4.0),
        (MatrixNorm::Two, 5.0),
        (MatrixNorm::Nuclear, 5.0),
    ] {
        assert!((linalg::matrix_norm(&a, norm)?.item()? - wanted).abs() < 1e-14, "{norm:?}");
        assert_eq!(linalg::matrix_norm(&empty, norm)?.item()?, 0.0);
    }
    assert_eq!(linalg::vector_norm(&empty, f64::INFINITY, 0).to_vec()?, [0.0; 3]);
    Ok(())
}
