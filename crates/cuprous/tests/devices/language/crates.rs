//! Device code from another crate.

use cuprous::Result;
use cuprous::prelude::*;
use test_geometry::shapes::{self, total_mass as mass_of};
use test_geometry::{Shape, Solid, Vec2, nearly_equal, weigh};

use super::{compare, pairs};

crate::cases! {
    items_of_another_crate,
    a_kernel_of_another_crate,
}

#[derive(Clone, Copy, Debug, Element)]
struct Plate(Vec2<f32>);

#[device]
impl Solid for Plate {
    const DENSITY: f32 = 7.5;
    fn volume(&self) -> f32 {
        self.0[0] * self.0[1]
    }
}

fn items_of_another_crate(dev: &Device) -> Result<()> {
    #[device]
    fn survey([a, b]: [f32; 2]) -> [f32; 6] {
        let v = Vec2::new(a, b) * 0.5 + Vec2::default();
        [
            v.dot(v) + v.x,
            mass_of(&[Shape::Point, Shape::Cube(a)]),
            shapes::total_mass::<1>(&[Plate(v)]),
            <Shape as Solid>::mass(&Shape::Cube(b)),
            nearly_equal(a, b) as u8 as f32 + test_geometry::shapes::tolerance::nearly(a, 1.0) as u8 as f32,
            (v == Vec2::new(0.5, 0.5)) as u8 as f32,
        ]
    }
    agree!(dev, survey: [f32; 2] => [f32; 6], pairs(&[1.0, 1.25, -3.0]));
    Ok(())
}

fn a_kernel_of_another_crate(dev: &Device) -> Result<()> {
    let plates = Array::from_slice(dev, 2, &[Plate(Vec2::new(1.0, 2.0)), Plate(Vec2::new(4.0, 0.25))])?;
    let mut masses = Array::zeros(dev, 2)?;
    weigh(Grid::cover(2), &plates, &mut masses)?;
    assert_eq!(masses.to_vec()?, [15.0, 7.5]);
    Ok(())
}
