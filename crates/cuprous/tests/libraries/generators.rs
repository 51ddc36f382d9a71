//! cuRAND's generators, and Sobol's sequence.

use cuprous::prelude::*;
use cuprous::random::{Engine, Generator, Sobol};
use cuprous::{Result, Scalar, f16};

use crate::message;

crate::cases! {
    a_draw_has_exactly_its_shape,
    each_engine_has_the_distributions,
    poissons_counts_have_their_probabilities,
    sobols_points_are_even,
    sobols_points_are_those_of_the_cpu,
}

fn engines(dev: &Device) -> &'static [Engine] {
    &[Engine::Xorwow, Engine::Mrg32k3a, Engine::Mtgp32, Engine::Mt19937, Engine::Philox]
        [..if dev.is_gpu() { 5 } else { 1 }]
}

/// Within five standard errors, for a distribution whose tails are no heavier than a lognormal's with a `sigma` of ½.
#[track_caller]
fn expect_moments<T: Scalar>(x: &Array<T>, mean: f64, variance: f64, what: &str) -> Result<()> {
    let (x, root) = (x.cast::<f64>(), (x.len() as f64).sqrt());
    let found = [x.mean().item()?, x.var(1.0).item()?];
    assert!(
        (found[0] - mean).abs() < 5.0 * variance.sqrt() / root
            && (found[1] / variance - 1.0).abs() < 15.0 / root,
        "{what}: {found:?}"
    );
    Ok(())
}

fn a_draw_has_exactly_its_shape(dev: &Device) -> Result<()> {
    for &engine in engines(dev) {
        let mut generator = Generator::new(dev, engine, 1)?;
        for len in [0, 1, 7, 8] {
            let (single, double) = (generator.normal::<f32>(len)?, generator.normal::<f64>([len, 1])?);
            assert_eq!((single.shape(), double.shape()), (&[len][..], &[len, 1][..]));
            assert_eq!(
                [
                    single.unique_values()?.len(),
                    double.unique_values()?.len(),
                    generator.bits(len)?.unique_values()?.len()
                ],
                [len; 3]
            );
            assert_eq!(
                [generator.lognormal::<f16>(len, 0.0, 1.0)?.len(), generator.poisson(len, 2.0)?.len()],
                [len; 2]
            );
        }
    }
    Ok(())
}

fn each_engine_has_the_distributions(dev: &Device) -> Result<()> {
    const LEN: usize = 1 << 14;
    let mut firsts = Vec::new();
    for &engine in engines(dev) {
        let (mut generator, what) = (Generator::new(dev, engine, 1)?, format!("{engine:?}"));
        let bits = generator.bits(LEN)?;
        assert_eq!(bits.to_vec()?, Generator::new(dev, engine, 1)?.bits(LEN)?.to_vec()?);
        firsts.extend([
            bits.to_vec()?[0],
            Generator::new(dev, engine, 2)?.bits(1)?.item()?,
            generator.bits(1)?.item()?,
        ]);
        expect_moments(&bits, 2f64.powi(31), 2f64.powi(64) / 12.0, &what)?;
        let halves = generator.uniform::<f16>(LEN)?;
        assert!((halves.ge(0.0) & halves.lt(1.0)).all().item()?);
        expect_moments(&generator.uniform::<f32>(LEN)?, 0.5, 1.0 / 12.0, &what)?;
        expect_moments(&generator.uniform::<f64>(LEN)?, 0.5, 1.0 / 12.0, &what)?;
        expect_moments(&generator.normal::<f16>(LEN)?, 0.0, 1.0, &what)?;
        expect_moments(
            &generator.lognormal::<f64>(LEN, 1.0, 0.5)?,
            1.125f64.exp(),
            0.25f64.exp_m1() * 2.25f64.exp(),
            &what,
        )?;
        expect_moments(&generator.poisson(LEN, 400_000.0)?, 400_000.0, 400_000.0, &what)?;
    }
    assert!((1..firsts.len()).all(|n| !firsts[..n].contains(&firsts[n])), "{firsts:?}");
    Ok(())
}

fn poissons_counts_have_their_probabilities(dev: &Device) -> Result<()> {
    let (mut generator, len) = (Generator::new(dev, Engine::Philox, 1)?, 20_000);
    for mean in [0.0, 0.5, 9.0, 12.0] {
        let mut probability = f64::exp(-mean);
        for (k, count) in (1..).zip(generator.poisson(len, mean)?.bincount(60).to_vec()?) {
            let expected = probability * len as f64;
            assert!(
                (count as f64 - expected).abs() <= 5.0 * expected.sqrt() + 2.0,
                "{count} of {} for a mean of {mean}",
                k - 1
            );
            probability *= mean / f64::from(k);
        }
    }
    assert!(
        [-1.0, f64::NAN, 1e6]
            .into_iter()
            .all(|mean| message(generator.poisson(1, mean)).contains("from 0 to 400000"))
    );
    Ok(())
}

fn sobols_points_are_even(dev: &Device) -> Result<()> {
    for mut sobol in [Sobol::new(dev, 5)?, Sobol::shifted(dev, 5, 1)?] {
        let cells = (sobol.uniform::<f32>(256)? * 256.0).cast::<i64>().eval()?;
        assert!(cells.sort(0).t().eq(Array::arange(dev, 0..256)?).all().item()?);
        assert!(
            (cells.slice(s![.., 0])? / 16 * 16 + cells.slice(s![.., 1])? / 16)
                .bincount(256)
                .eq(1)
                .all()
                .item()?
        );
        assert!(sobol.uniform::<f16>(4096)?.lt(1.0).all().item()?);
        assert_eq!(sobol.uniform::<f64>(0)?.shape(), [0, 5]);
    }
    assert!(Sobol::new(dev, 1)?.normal::<f32>(1)?.is_finite().item()?);
    let normals = Sobol::shifted(dev, 2, 1)?.normal::<f64>(4096)?;
    assert!(normals.mean().item()?.abs() < 1e-3 && (normals.var(0.0).item()? - 1.0).abs() < 5e-3);
    assert!(
        [0, 20_001]
            .into_iter()
            .all(|dimensions| message(Sobol::new(dev, dimensions)).contains("1 to 20000 dimensions"))
    );
    Ok(())
}

fn sobols_points_are_those_of_the_cpu(dev: &Device) -> Result<()> {
    for (dimensions, first) in
        [(3, 0), (40, 1_000_003), (7, 1 << 40), (if dev.is_gpu() { 20_000 } else { 2 }, 77)]
    {
        let (mut own, mut reference) =
            (Sobol::new(dev, dimensions)?, Sobol::new(&Device::cpu(), dimensions)?);
        own.skip(first);
        reference.skip(first);
        assert_eq!(
            concat([own.uniform::<f64>(3)?, own.uniform(6)?], 0).to_vec()?,
            reference.uniform::<f64>(9)?.to_vec()?
        );
    }
    Ok(())
}
