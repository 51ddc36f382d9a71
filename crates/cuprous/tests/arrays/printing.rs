//! `Display` and `Debug`.

use cuprous::prelude::*;
use cuprous::{Complex, Result, bf16, f16};

crate::cases! {
    brackets_nest_and_columns_align,
    floats_of_any_size_are_readable,
    precision_is_honoured,
    structs_show_their_fields,
    long_rows_wrap,
    large_arrays_show_their_edges,
    huge_views_print_little,
    debug_names_type_shape_and_device,
    a_failed_kernel_prints_its_error,
}

fn row<T: Element>(dev: &Device, elements: &[T]) -> Result<String> {
    Ok(Array::from_slice(dev, elements.len(), elements)?.to_string())
}

fn brackets_nest_and_columns_align(dev: &Device) -> Result<()> {
    let x = Array::from_slice(dev, [2, 2, 2], &[1i8, -20, 3, 4, 5, 6, 7, -128])?;
    assert_eq!(x.to_string(), "[[[   1,  -20],\n  [   3,    4]],\n\n [[   5,    6],\n  [   7, -128]]]");
    assert_eq!(x.slice(s![0])?.t().to_string(), "[[  1,   3],\n [-20,   4]]");
    assert_eq!(x.slice(s![1, 0, 1])?.to_string(), "6");
    assert_eq!(x.slice(s![.., ..0])?.to_string(), "[]");
    assert_eq!(row(dev, &[true, false])?, "[ true, false]");
    assert_eq!(row(dev, &[u64::MAX])?, "[18446744073709551615]");
    Ok(())
}

fn floats_of_any_size_are_readable(dev: &Device) -> Result<()> {
    assert_eq!(row(dev, &[0.1f32, -12.25, f32::NAN])?, "[  0.10, -12.25,    NaN]");
    assert_eq!(row(dev, &[1.0 / 3.0, 2.0])?, "[0.33333333, 2.00000000]");
    assert_eq!(row(dev, &[1.5e30f32, 0.0, 2e-9, f32::INFINITY])?, "[1.5e+30, 0.0e+00, 2.0e-09,     inf]");
    assert_eq!(row(dev, &[f64::MAX])?, "[1.79769313e+308]");
    assert_eq!(row(dev, &[f16::from_f32(0.1), f16::MAX])?, "[    0.1, 65504.0]");
    assert_eq!(row(dev, &[bf16::from_f32(0.3)])?, "[0.3]");
    assert_eq!(row(dev, &[Complex::new(1.0f32, 2.0), Complex::new(-3.0, -4.0)])?, "[ 1+2i, -3-4i]");
    Ok(())
}

fn precision_is_honoured(dev: &Device) -> Result<()> {
    let x = Array::from_slice(dev, 3, &[1.0f32, 0.126, 1e-9])?;
    assert_eq!(format!("{x:.2}"), "[1.00, 0.13, 0.00]");
    assert_eq!(format!("{:.1}", x.slice(s![2])?), "1.0e-09");
    assert!(format!("{x:.1?}").ends_with("[1.0, 0.1, 0.0]"));
    Ok(())
}

fn structs_show_their_fields(dev: &Device) -> Result<()> {
    #[derive(Clone, Copy, Element)]
    struct Tag(u8, bool);

    #[derive(Clone, Copy, Element)]
    struct Body {
        position: [f32; 2],
        tag: Tag,
    }

    let bodies = [
        Body { position: [1.0, 0.5], tag: Tag(7, true) },
        Body { position: [-2.0, 3.0], tag: Tag(10, true) },
    ];
    let expected = "[Body { position: [ 1, 0.5], tag: Tag( 7, true) },\n \
        Body { position: [-2, 3.0], tag: Tag(10, true) }]";
    assert_eq!(row(dev, &bodies)?, expected);
    Ok(())
}

fn long_rows_wrap(dev: &Device) -> Result<()> {
    let text = Array::<i32>::arange(dev, 0..1000)?.to_string();
    assert!(text.lines().all(|line| line.len() <= 80));
    assert_eq!(text.split(',').count(), 1000);
    Ok(())
}

fn large_arrays_show_their_edges(dev: &Device) -> Result<()> {
    let x = Array::<i32>::arange(dev, 0..1001)?;
    assert_eq!(x.flip(0)?.to_string(), "[1000,  999,  998, ...,    2,    1,    0]");
    let halves = Array::<i32>::arange(dev, 0..1002)?;
    let text = halves.reshaped([2, 501])?.t().to_string();
    assert_eq!(
        text,
        "[[   0,  501],\n [   1,  502],\n [   2,  503],\n ...,\n [ 498,  999],\n [ 499, 1000],\n [ 500, 1001]]"
    );
    Ok(())
}

fn huge_views_print_little(dev: &Device) -> Result<()> {
    let seven = Array::full(dev, [], 7u8)?;
    assert_eq!(seven.broadcast_to(1 << 60)?.to_string(), "[7, 7, 7, ..., 7, 7, 7]");
    for shape in [vec![2; 32], vec![7; 20], vec![1000; 6]] {
        let text = seven.broadcast_to(shape)?.to_string();
        assert!(text.contains("...") && text.matches('7').count() <= 1296);
    }
    Ok(())
}

fn debug_names_type_shape_and_device(dev: &Device) -> Result<()> {
    let mut x = Array::<f32>::ones(dev, 2)?;
    assert_eq!(format!("{x:?}"), format!("Array<f32> of shape [2] on {dev}:\n[1, 1]"));
    assert_eq!(format!("{:?}", x.slice_mut(s![0])?), format!("ViewMut<f32> of shape [] on {dev}:\n1"));
    assert_eq!(format!("{:?}", x.gt(0.0)), "Expr<bool> of shape [2]");
    let mismatch = format!("{:?}", &x + Array::ones(dev, 3)?);
    assert!(mismatch.starts_with("Expr<f32> with an error: shapes [2] and [3]"), "{mismatch}");
    Ok(())
}

fn a_failed_kernel_prints_its_error(dev: &Device) -> Result<()> {
    let text = (Array::<i32>::ones(dev, 2000)? / Array::zeros(dev, 2000)?).eval()?.to_string();
    assert!(text.starts_with("<unreadable: ") && text.contains("zero"), "{text}");
    Ok(())
}
