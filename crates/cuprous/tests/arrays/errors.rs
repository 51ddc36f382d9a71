//! What errors say, and the line that they name.

use cuprous::prelude::*;
use cuprous::{ErrorKind, Result};

use crate::message;

crate::cases! {
    a_mismatch_names_the_shapes_and_the_line,
    a_mismatch_is_carried_from_where_it_arose,
    devices_do_not_mix,
    a_failed_division_names_its_line,
    a_failure_lasts_until_it_is_overwritten,
}

/// `result` is a mismatch that says exactly `text`, and names the line of this call.
#[track_caller]
fn says<T>(result: Result<T>, text: &str) {
    let (error, here) = (result.err().expect("expected an error"), std::panic::Location::caller());
    let whole = error.to_string();
    let (without_column, _) = whole.rsplit_once(':').expect("expected a location");
    assert_eq!(without_column, format!("{text}, at {}:{}", here.file(), here.line()));
    assert_eq!(error.kind(), ErrorKind::Mismatch);
}

fn a_mismatch_names_the_shapes_and_the_line(dev: &Device) -> Result<()> {
    let (mut x, y) = (Array::<f32>::zeros(dev, [2, 3])?, Array::<f32>::zeros(dev, 4)?);
    let apart = "shapes [2, 3] and [4] do not broadcast together";
    says((&x + &y).eval(), apart);
    says(x.lt(&y).to_vec(), apart);
    says(x.maximum(&y).item(), apart);
    says(eval((x.expr(), x.gt(0.0).select(1.0, &y))), apart);
    says(x.update(|x| x * &y), apart);
    says(x.assign(&y), "shape [4] does not broadcast to [2, 3]");
    says(x.update_slice(s![0], |x| x), "shape [2, 3] does not broadcast to [3]");
    says(x.broadcast_to([3, 3]), "shape [2, 3] does not broadcast to [3, 3]");
    says(x.expr().broadcast_to(3).eval(), "shape [2, 3] does not broadcast to [3]");
    says(Array::from_slice(dev, [2, 2], &[1u8]), "shape [2, 2] has 4 elements, but the slice has 1");
    says(Array::<u8>::ones(dev, [1; 33]), "an array has 32 axes at most, not 33");
    says(x.slice(s![0, 0, 0]), "cannot slice 3 axes of shape [2, 3]");
    says(x.slice_mut(s![.., -4]), "index -4 is outside axis 1 of shape [2, 3]");
    says(x.expr().slice(s![2]).eval(), "index 2 is outside axis 0 of shape [2, 3]");
    says(x.slice(s![0, Ellipsis, 0, 0]), "cannot slice 3 axes of shape [2, 3]");
    says(x.slice(s![Ellipsis, 0, Ellipsis]), "a slice has one `Ellipsis` at most");
    says(x.slice(s![Ellipsis;2]), "a slice has a step of 2: only a range has one, and it is not 0");
    says(x.slice(s![..;0]), "a slice has a step of 0: only a range has one, and it is not 0");
    says(x.flip(2), "shape [2, 3] has no axis 2");
    says(x.sum_axis(keep(-3)).eval(), "shape [2, 3] has no axis -3");
    says(x.mean_axis([1, -1]).eval(), "the axes [1, -1] of shape [2, 3] name one twice");
    says(x.permute(1), "a permutation of shape [2, 3] names every axis, not only [1]");
    says(x.reshape([4, REST]).eval(), "cannot reshape [2, 3] to [4, REST]");
    says(x.reshaped([REST, REST]), "cannot reshape [2, 3] to [REST, REST]");
    says(x.dims::<1>(), "expected 1 axes, but the shape is [2, 3]");
    says(x.item(), "`item` needs exactly one element, but the shape is [2, 3]");
    let text = "a view of shape [3, 2] and strides [1, 3] needs a copy to become [6]: use `reshape`";
    says(x.t().reshaped(6), text);
    let text = "there is no max of no elements: axes [0] of shape [0, 3] are empty";
    says(x.slice(s![..0])?.max_axis(0).eval(), text);
    says(1u8.into_expr().item(), "this expression has no array to take a device from: use `eval_on`");
    Ok(())
}

fn a_mismatch_is_carried_from_where_it_arose(dev: &Device) -> Result<()> {
    let x = Array::<f32>::zeros(dev, [2, 3])?;
    let (wrong, line) = (&x + x.t(), line!());
    let text = message((2.0 * wrong.exp().t().reshape(REST)).sum().cast::<f64>().item());
    assert!(text.contains(&format!("{}:{line}:", file!())), "{text}");
    Ok(())
}

fn devices_do_not_mix(dev: &Device) -> Result<()> {
    let (x, queue) = (Array::<i32>::arange(dev, 0..2)?, dev.new_stream()?);
    assert_eq!((&x + Array::<i32>::arange(&queue, 0..2)?).eval_on(&queue)?.to_vec()?, [0, 2]);
    if dev.is_gpu() {
        let (cpu, fix) = (Device::cpu(), "copy it with `to_vec` and `from_slice`");
        let text = format!("cannot combine work on {cpu} with an array on {dev}: {fix}");
        let mut y = Array::<i32>::zeros(&cpu, 2)?;
        says((&y + &x).eval(), &text);
        says(x.eval_on(&cpu), &text);
        says(eval((y.expr(), x.expr())), &text);
        says(y.assign(&x), &text);
    }
    Ok(())
}

fn a_failed_division_names_its_line(dev: &Device) -> Result<()> {
    #[track_caller]
    fn fails<T>(result: Result<T>, cause: &str) {
        let (text, here) = (message(result), std::panic::Location::caller());
        assert!(
            text.contains(&format!("{}:{}:", here.file(), here.line())) && text.contains(cause),
            "{text}"
        );
    }
    let x = Array::from_slice(dev, 3, &[7, i32::MIN, 9])?;
    let y = Array::from_slice(dev, 3, &[0, 1, 2])?;
    fails((&x / &y).to_vec(), "attempt to divide 7 by zero");
    fails((&x % &y).to_vec(), "attempt to take the remainder of 7 by zero");
    fails((&x / -1).to_vec(), "attempt to divide -2147483648 by -1, which overflows");
    // One lane fails while the others wait for it at shuffles and a barrier.
    let long = Array::<i32>::arange(dev, -77_777..200_000)?;
    fails((5 / &long).sum().item(), "attempt to divide 5 by zero");
    assert_eq!((&x / &y).slice(s![1..]).to_vec()?, [i32::MIN, 4]);
    Ok(())
}

fn a_failure_lasts_until_it_is_overwritten(dev: &Device) -> Result<()> {
    let mut x = (1 / Array::<i32>::arange(dev, 0..3)?).eval()?;
    let text = message(x.to_vec());
    assert_eq!(message(x.sum().item()), text);
    x.update(|x| x + 1)?;
    x.slice_mut(s![0])?.assign(0)?;
    assert_eq!(message(x.to_vec()), text);
    x.assign(4)?;
    assert_eq!(x.to_vec()?, [4; 3]);
    Ok(())
}
