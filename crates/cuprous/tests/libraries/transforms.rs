//! Fourier transforms, against their definition.

use std::f64::consts::TAU;

use cuprous::fft::{Norm, Plan};
use cuprous::prelude::*;
use cuprous::{Complex, Inexact, Result, complex};

use crate::message;
use crate::support::{C32, C64, Host, epsilon, for_types, layouts, name, random};

crate::cases! {
    any_axes_are_transformed,
    an_inverse_leaves_its_input,
    a_real_inverse_takes_any_spectrum,
    a_plan_serves_many_arrays_and_queues,
    more_shapes_than_a_queue_keeps_plans_for,
    frequencies_and_shifts_agree,
    axes_without_points_are_refused,
}

fn by_definition(x: &Host, axes: &[usize], sign: f64) -> Host {
    axes.iter().fold(x.clone(), |x, &axis| {
        let (len, inner) = (x.shape[axis], x.shape[axis + 1..].iter().product::<usize>());
        let turns: Vec<C64> = (0..len).map(|n| C64::cis(sign * TAU * n as f64 / len as f64)).collect();
        Host::new(&x.shape, |at| {
            (0..len)
                .map(|n| {
                    x.data[at - at / inner % len * inner + n * inner] * turns[at / inner % len * n % len]
                })
                .sum()
        })
    })
}

fn scaled(x: &Host, factor: f64) -> Host {
    Host::new(&x.shape, |n| x.data[n] * factor)
}

const PROBLEMS: [(&[usize], &[usize]); 14] = [
    (&[1], &[0]),
    (&[2], &[0]),
    (&[3, 64], &[1]),
    (&[131], &[0]),
    (&[0, 4], &[1]),
    (&[6, 5], &[0]),
    (&[6, 5], &[0, 1]),
    (&[6, 5], &[1, 0]),
    (&[4, 1], &[0, 1]),
    (&[1, 4, 3], &[1]),
    (&[3, 4, 5], &[1]),
    (&[3, 4, 5], &[0, 1]),
    (&[3, 4, 5], &[2, 0]),
    (&[2, 3, 2, 4, 3], &[4, 0, 1, 2, 3]),
];

fn any_axes_are_transformed(dev: &Device) -> Result<()> {
    fn of<T: Float>(dev: &Device) -> Result<()>
    where
        Complex<T>: Inexact<Real = T>,
    {
        for (n, (shape, axes)) in PROBLEMS.into_iter().enumerate() {
            let (z, x) = (random::<Complex<T>>(dev, shape, 1)?, random::<T>(dev, shape, 2)?);
            let (points, last) =
                (axes.iter().map(|&axis| shape[axis] as f64).product::<f64>(), axes[axes.len() - 1]);
            let (norm, factor) = [
                (Norm::Backward, 1.0),
                (Norm::Ortho, points.sqrt().recip()),
                (Norm::Forward, points.recip()),
            ][n % 3];
            let (what, allowed) =
                (format!("{axes:?} of {shape:?} of {}", name::<T>()), 20.0 * epsilon::<T>());
            let (given, signal) = (Host::of(&z)?, Host::of(&x)?);
            let whole = scaled(&by_definition(&signal, axes, -1.0), factor).on::<Complex<T>>(dev)?;
            let half =
                whole.moveaxis(last, 0)?.slice(s![..shape[last] / 2 + 1])?.moveaxis(0, last)?.eval()?;
            for layout in [0, 1 + n % 4] {
                let [z, spectrum] = [layouts(&z)?, layouts(&half)?].map(|all| all[layout].clone());
                scaled(&by_definition(&given, axes, -1.0), factor).check(
                    z.fft(axes, norm),
                    allowed,
                    &what,
                )?;
                scaled(&by_definition(&given, axes, 1.0), 1.0 / (factor * points)).check(
                    z.ifft(axes, norm),
                    allowed,
                    &what,
                )?;
                Host::of(&half)?.check(
                    layouts(&x)?[layout].rfft(axes, norm),
                    allowed,
                    &format!("rfft over {what}"),
                )?;
                signal.check(
                    spectrum.irfft(axes, shape[last], norm),
                    allowed,
                    &format!("irfft over {what}"),
                )?;
            }
            Host::of(&whole)?.check(x.fft(axes, norm), allowed, &what)?;
            given.check(&z, 0.0, "the input")?;
        }
        Ok(())
    }
    for_types!(of(dev): f32, f64)
}

fn an_inverse_leaves_its_input(dev: &Device) -> Result<()> {
    let values = [C64::new(21.0, 0.0), C64::new(-3.0, 3f64.sqrt()), C64::new(-9.0, 0.0), C64::default()];
    let spectrum = Array::from_slice(dev, [2, 2], &values)?;
    Host::new(&[2, 3], |n| (n as f64 + 1.0).into()).check(
        fft::irfft(&spectrum, [0, 1], 3)?,
        1e-15,
        "the signal",
    )?;
    assert_eq!(spectrum.to_vec()?, values);
    Ok(())
}

/// NumPy transforms the other axes first, and then drops the imaginary parts that a real signal cannot have.
fn a_real_inverse_takes_any_spectrum(dev: &Device) -> Result<()> {
    let spectrum = random::<C64>(dev, &[3, 8, 9], 1)?;
    for (axes, len) in [
        (&[2][..], 16),
        (&[1, 2], 16),
        (&[0, 1, 2], 16),
        (&[1, 2], 17),
        (&[1, 2], 6),
        (&[0, 2], 32),
        (&[1, 2], 2),
        (&[1, 2], 1),
    ] {
        let lines = by_definition(&Host::of(&spectrum)?, &axes[..axes.len() - 1], 1.0);
        let wanted = Host::new(&[3, 8, len], |at| {
            let term = |k: usize| {
                (lines.data[at / len * 9 + k] * C64::cis(TAU * (k * (at % len)) as f64 / len as f64)).re
            };
            (0..9.min(len / 2 + 1))
                .map(|k| term(k) * if k == 0 || 2 * k == len { 1.0 } else { 2.0 })
                .sum::<f64>()
                .into()
        });
        wanted.check(spectrum.irfft(axes, len, Norm::Forward), 1e-14, &format!("{len} over {axes:?}"))?;
    }
    Ok(())
}

fn a_plan_serves_many_arrays_and_queues(dev: &Device) -> Result<()> {
    let plan = Plan::new([12, 7], [0, 1], Norm::Ortho)?;
    let work = |salt| {
        let x = random::<f32>(&dev.new_stream()?, &[12, 7], salt)?;
        Host::of(x.rfft([0, 1], Norm::Ortho))?.check(plan.rfft(&x), 1e-6, "rfft")?;
        Host::of(&x)?.check(plan.irfft(plan.rfft(&x)), 1e-6, "real")?;
        Host::of(&x)?.check(plan.ifft(plan.fft(&x)), 1e-6, "complex")
    };
    std::thread::scope(|scope| {
        [1, 2, 3]
            .map(|salt| scope.spawn(move || work(salt)))
            .into_iter()
            .try_for_each(|thread| thread.join().unwrap())
    })?;
    let text = message(plan.fft(Array::<f32>::zeros(dev, [7, 12])?).eval());
    assert!(text.contains("takes shape [12, 7], not [7, 12]") && text.contains("transforms.rs"), "{text}");
    Ok(())
}

fn more_shapes_than_a_queue_keeps_plans_for(dev: &Device) -> Result<()> {
    let spectra = (1..40)
        .chain(1..4)
        .map(|count| fft::fft(Array::<C32>::ones(dev, [count, 8])?, 1))
        .collect::<Result<Vec<_>>>()?;
    for spectrum in spectra {
        Host::new(spectrum.shape(), |n| if n % 8 == 0 { 8.0 } else { 0.0 }.into()).check(
            &spectrum,
            1e-6,
            "a constant",
        )?;
    }
    Ok(())
}

fn frequencies_and_shifts_agree(dev: &Device) -> Result<()> {
    let (odd, even) = (fft::fftfreq::<f32>(dev, 5, 0.1)?, fft::fftfreq::<f32>(dev, 4, 0.25)?);
    assert_eq!(
        (odd.to_vec()?, even.to_vec()?),
        (vec![0.0, 2.0, 4.0, -4.0, -2.0], vec![0.0, 1.0, -2.0, -1.0])
    );
    assert_eq!(fft::rfftfreq::<f32>(dev, 4, 0.25)?.to_vec()?, [0.0, 1.0, 2.0]);
    let grid = complex(odd.expand_dims(1)?, &even);
    let centred = fft::fftshift(&grid, [0, 1]);
    assert!(centred.re().diff(0).eq(2.0).all().item()? && centred.im().diff(1).eq(1.0).all().item()?);
    assert_eq!(fft::ifftshift(centred, [0, 1]).to_vec()?, grid.to_vec()?);
    Ok(())
}

fn axes_without_points_are_refused(dev: &Device) -> Result<()> {
    let (x, none) = (Array::<f32>::zeros(dev, [0, 4])?, [0; 0]);
    let messages = [
        (message(fft::fft(&x, 0)), "axis 0 of shape [0, 4], which has no points"),
        (message(fft::irfft(x.cast::<C32>(), 1, 0)), "no points"),
        (message(fft::rfft(&x, none)), "needs an axis"),
        (message(fft::rfft(&x, [1, -1])), "twice"),
    ];
    for (text, wanted) in messages {
        assert!(text.contains(wanted) && text.contains("transforms.rs"), "{text}");
    }
    assert_eq!(fft::fft(Array::full(dev, 1, 2.0f32)?, none)?.item()?, C32::new(2.0, 0.0));
    Ok(())
}
