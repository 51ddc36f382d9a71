//! Where methods share a name, device code calls the one that Rust does. Each gives a different result here.

use cuprous::{Array, Complex, Device, Element, Grid, Result, device, kernel};

use super::compare;

crate::cases! {
    a_trait_may_name_its_methods_like_a_number,
    an_inherent_method_may_hide_a_trait_method,
    associated_items_and_supertraits,
    traits_of_slices_and_of_objects,
}

#[device]
trait Real: Copy + PartialOrd + Default + std::ops::Add<Output = Self> {
    fn from_f64(value: f64) -> Self;
    fn sqrt(self) -> Self;
    fn abs(self) -> Self;
    fn powi(self, n: i32) -> Self;
    fn min(self, other: Self) -> Self {
        self + other
    }
}

macro_rules! reals {
    ($($t:ty)*) => { $(
        #[device]
        impl Real for $t {
            fn from_f64(value: f64) -> Self {
                value as $t
            }
            fn sqrt(self) -> $t {
                <$t>::sqrt(self) + 100.0
            }
            fn powi(self, n: i32) -> Self {
                self.powi(n) - 1.0
            }
            fn abs(self) -> Self {
                self.abs() + Self::abs(self)
            }
        }
    )* };
}

reals!(f32 f64);

fn a_trait_may_name_its_methods_like_a_number(dev: &Device) -> Result<()> {
    #[device]
    fn generic<T: Real>(x: &T) -> T {
        x.sqrt() + x.powi(2) + T::abs(*x) + x.min(T::from_f64(0.5)) + T::default()
    }

    #[device]
    trait Field {
        fn conj(self) -> Self;
        fn abs(self) -> u32;
        fn is_nan(self) -> bool;
    }

    #[device]
    impl Field for Complex<f32> {
        fn conj(self) -> Self {
            Complex::conj(&self) + 1.0
        }
        fn abs(self) -> u32 {
            7
        }
        fn is_nan(self) -> bool {
            !self.is_nan()
        }
    }

    #[device]
    impl Field for u32 {
        fn conj(self) -> Self {
            self + 1
        }
        fn abs(self) -> u32 {
            self * 2
        }
        fn is_nan(self) -> bool {
            true
        }
    }

    #[device]
    fn call(x: f32) -> [f32; 11] {
        let z = Complex::new(x, 1.0);
        [
            x.sqrt(),
            Real::sqrt(x),
            f32::sqrt(x) + f32::from_f64(2.0),
            [x, -2.0].iter().map(|x| x.abs()).sum(),
            [x, 1.0].into_iter().fold(3.0, f32::min),
            generic(&x),
            generic(&(x as f64)) as f32,
            z.conj().re + Complex::<f32>::scale(&z, 2.0).im,
            (z.abs() + (x as u32).abs() + u32::abs(3).conj()) as f32,
            (z.is_nan() as u8 + 2 * Field::is_nan(z) as u8 + 4 * 1u32.is_nan() as u8) as f32,
            (0.max(x as i32) + (-x as i32).abs()) as f32,
        ]
    }
    agree!(dev, call: f32 => [f32; 11], [0.25, 9.0, -4.0]);
    Ok(())
}

fn an_inherent_method_may_hide_a_trait_method(dev: &Device) -> Result<()> {
    #[derive(Clone, Copy, Debug, Element)]
    struct Spin(i32);

    #[device]
    impl Spin {
        fn norm(&self) -> i32 {
            self.0 * self.0
        }
        fn abs(self) -> i32 {
            self.0 + 1
        }
    }

    #[device]
    trait Normed {
        fn norm(&self) -> i32;
    }

    #[device]
    impl Normed for Spin {
        fn norm(&self) -> i32 {
            Spin::norm(self) + 10
        }
    }

    #[device]
    impl Normed for f32 {
        fn norm(&self) -> i32 {
            *self as i32
        }
    }

    #[device]
    fn through(item: &impl Normed) -> i32 {
        item.norm()
    }

    #[device]
    fn call(spin: Spin) -> [i32; 5] {
        [spin.norm(), through(&spin), Normed::norm(&spin), (&&spin).abs(), (&2.5f32).norm()]
    }
    agree!(dev, call: Spin => [i32; 5], [Spin(3), Spin(-1)]);
    Ok(())
}

fn associated_items_and_supertraits(dev: &Device) -> Result<()> {
    #[device]
    trait Lattice {
        type Site: Copy + Default + PartialEq + Into<f64>;
        const STEPS: &'static [(i32, i32)];
        const WEIGHTS: [f64; 2] = [0.25, 0.75];
        fn site(&self, x: i32, y: i32) -> Self::Site;
        fn neighbours(&self, x: i32) -> impl Iterator<Item = Self::Site> {
            Self::STEPS.iter().map(move |&(dx, dy)| self.site(x + dx, dy))
        }
    }

    #[device]
    trait Model: Lattice + Sized {
        fn energy(&self, x: i32) -> f64 {
            let occupied = self.neighbours(x).filter(|site| *site != Self::Site::default());
            occupied.zip(Self::WEIGHTS).map(|(site, weight)| weight * site.into()).sum()
        }
    }

    #[device]
    struct Square<T>(std::marker::PhantomData<T>);

    #[device]
    impl<T> Lattice for Square<T> {
        type Site = u8;
        const STEPS: &'static [(i32, i32)] = &[(1, 0), (0, 1), (-1, 0)];
        fn site(&self, x: i32, y: i32) -> u8 {
            (x + 2 * y) as u8
        }
    }

    #[device]
    impl<T> Model for Square<T> {}

    #[device]
    fn total(values: impl IntoIterator<Item = f64>, scale: impl Into<f64>) -> f64 {
        values.into_iter().sum::<f64>() * scale.into()
    }

    #[device]
    fn call(x: i32) -> f64 {
        total([Square::<bool>(std::marker::PhantomData).energy(x), 1.0], 2u8)
    }
    agree!(dev, call: i32 => f64, -3..4);
    Ok(())
}

fn traits_of_slices_and_of_objects(dev: &Device) -> Result<()> {
    #[device]
    trait Inner {
        fn dot(&self, other: &Self) -> i32;
        fn squared(&self) -> i32 {
            self.dot(self)
        }
    }

    #[device]
    impl Inner for [i32] {
        fn dot(&self, other: &Self) -> i32 {
            self.iter().zip(other).map(|(a, b)| a * b).sum()
        }
    }

    #[device]
    trait Scale {
        fn scale(&self, x: i32) -> i32;
    }

    #[device]
    impl<F: Fn(i32) -> i32> Scale for F {
        fn scale(&self, x: i32) -> i32 {
            self(x)
        }
    }

    #[device]
    fn call(x: i32) -> i32 {
        (|y| x * y).scale([x, 2, 3].squared() + [1, x][1..].dot(&[5]))
    }
    agree!(dev, call: i32 => i32, -1..3);

    let on_the_host: &dyn Scale = &call;
    assert_eq!(on_the_host.scale(1), 19);
    Ok(())
}
