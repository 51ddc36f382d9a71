//! The maths of complex numbers means what it does in `num_complex`.

use cuprous::prelude::*;
use cuprous::{Complex, Result};

crate::cases! {
    methods_match_the_host,
}

const NAMES: [&str; 15] = [
    "norm and arg",
    "l1_norm and the classes",
    "from_polar",
    "cis",
    "exp",
    "ln",
    "sqrt",
    "powf",
    "powc",
    "sin",
    "cos",
    "tan",
    "sinh",
    "cosh",
    "tanh",
];

#[device]
fn each(z: Complex<f64>) -> [Complex<f64>; NAMES.len()] {
    let (radius, angle) = z.to_polar();
    [
        Complex::new(z.norm(), z.arg()),
        Complex::new(z.l1_norm(), (z.is_nan() as u8 + 2 * z.is_finite() as u8) as f64),
        Complex::from_polar(radius, angle),
        Complex::cis(z.re),
        z.exp(),
        z.ln(),
        z.sqrt(),
        z.powf(z.re),
        z.powc(z.conj()),
        z.sin(),
        z.cos(),
        z.tan(),
        z.sinh(),
        z.cosh(),
        z.tanh(),
    ]
}

fn methods_match_the_host(dev: &Device) -> Result<()> {
    #[kernel]
    fn apply(z: &[Complex<f64>], results: &mut [[Complex<f64>; NAMES.len()]]) {
        let i = thread::global_x();
        if i < z.len() {
            results[i] = each(z[i]);
        }
    }

    let parts = [0.0, 0.3, 1.0, 2.7, f64::INFINITY, f64::NAN].into_iter().flat_map(|x| [x, -x]);
    let inputs: Vec<_> =
        parts.clone().flat_map(|re| parts.clone().map(move |im| Complex::new(re, im))).collect();
    let mut results = Array::zeros(dev, inputs.len())?;
    apply(Grid::cover(inputs.len()), &Array::from_slice(dev, inputs.len(), &inputs)?, &mut results)?;
    for (&z, found) in inputs.iter().zip(results.to_vec()?) {
        for ((name, found), expected) in NAMES.iter().zip(found).zip(each(z)) {
            // The rounding of an angle moves both parts, in proportion to the larger.
            let size = [expected.re, expected.im]
                .into_iter()
                .filter(|part| part.is_finite())
                .fold(1.0, |size, part| part.abs().max(size));
            let agree = |(a, b): (f64, f64)| match b {
                _ if b.is_nan() => a.is_nan(),
                _ if b == 0.0 || b.is_infinite() => a.to_bits() == b.to_bits(),
                _ => (a - b).abs() <= 1e-14 * size,
            };
            let pairs = [(found.re, expected.re), (found.im, expected.im)];
            assert!(pairs.into_iter().all(agree), "{name} of {z:?} is {found:?}, not {expected:?}");
        }
    }
    Ok(())
}
