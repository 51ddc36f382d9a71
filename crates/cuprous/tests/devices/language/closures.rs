//! Closures, and the methods of iterators and `Option` that take them.

use cuprous::Result;
use cuprous::prelude::*;

use super::{compare, pairs};
use crate::message;

crate::cases! {
    closures_capture,
    closures_are_passed_and_returned,
    a_variable_may_hold_either_of_two_functions,
    what_a_closure_has_taken_cannot_change_under_it,
    iterators_with_closures,
    adaptors_from_either_end,
    options_and_the_question_mark,
}

fn closures_capture(dev: &Device) -> Result<()> {
    #[device]
    fn capture(n: i32) -> [i32; 7] {
        let (mut total, mut scale, mut table) = (0, n, [1, 2, 3]);
        let mut add = |by| total += by;
        add(2);
        add(n);
        let scaled = move |x: i32| x * scale;
        scale += 100;
        let mut counter = move || {
            scale += 1;
            scale
        };
        counter();
        let mut copy = counter;
        copy();
        let mut part = &table[..2];
        let second = || part[1] + part.len() as i32;
        part = &table[1..];
        let before = second() + part[0];
        let mut bump = |(i, by): (usize, i32)| {
            if by < 0 {
                return;
            }
            let mut inner = || table[i] += by;
            inner();
        };
        bump((1, n));
        [total, scaled(3), scale, counter(), copy(), before, table[1]]
    }
    agree!(dev, capture: i32 => [i32; 7], -2..3);
    Ok(())
}

fn closures_are_passed_and_returned(dev: &Device) -> Result<()> {
    #[device]
    fn midpoint<T: Float, F: Fn(&T) -> T>(f: F, y: T, h: T) -> T {
        y + h * f(&(y + T::of(0.5) * h * f(&y)))
    }

    #[device]
    fn twice(mut f: impl FnMut(f32) -> f32, x: f32) -> f32 {
        let once = f(x);
        f(once)
    }

    #[device]
    fn adder(by: f32) -> impl Fn(f32) -> f32 {
        move |x| x + by
    }

    #[device]
    fn square<T: Float>(x: T) -> T {
        x * x
    }

    #[device]
    struct Spring(f32);

    #[device]
    impl Spring {
        fn step(&self, y: f32) -> f32 {
            midpoint(|y| -self.0 * y.abs(), y, 0.25)
        }
    }

    #[device]
    fn pass(x: f32) -> [f32; 6] {
        let mut step = 1.0;
        let chosen = if x > 1.0 { adder(1.0) } else { adder(x) };
        [
            // The closure takes its copy before the next argument changes it.
            twice(move |y| y + step, std::mem::replace(&mut step, x)),
            Spring(3.0).step(x),
            twice(&chosen, 2.0),
            twice(square, x),
            twice(f32::sqrt, x),
            twice(|y| twice(|z| z * y, x), 1.5),
        ]
    }
    agree!(dev, pass: f32 => [f32; 6], [0.5, 1.75, 16.0]);
    Ok(())
}

fn a_variable_may_hold_either_of_two_functions(dev: &Device) -> Result<()> {
    #[device]
    fn twice(x: f32) -> f32 {
        2.0 * x
    }

    #[device]
    fn choose(x: f32) -> [f32; 3] {
        let mut pointer: fn(f32) -> f32 = if x > 1.0 { twice } else { f32::sqrt };
        let mut total = 0.0;
        for _ in 0..2 {
            total += pointer(x);
            pointer = f32::recip;
        }
        let (add, square) = (|y| x + y, |y| y * y);
        let object: &dyn Fn(f32) -> f32 = if x > 2.0 { &add } else { &square };
        let table: [fn(f32) -> f32; 2] = [f32::abs, twice];
        [total, object(3.0), table[x as usize % 2](-x)]
    }
    agree!(dev, choose: f32 => [f32; 3], [0.25, 1.5, 4.0]);
    Ok(())
}

fn what_a_closure_has_taken_cannot_change_under_it(dev: &Device) -> Result<()> {
    #[device]
    struct Ticket(i32);

    #[device]
    impl Ticket {
        fn redeem(self) -> i32 {
            self.0
        }
    }

    #[device]
    struct Cursor<'a> {
        target: &'a mut i32,
        moves: i32,
    }

    #[device]
    fn allowed(n: i32) -> [i32; 3] {
        let mut kept = [None, None];
        for i in 0..2 {
            let ticket = Ticket(n + i);
            kept[i as usize] = Some(|| ticket.redeem());
        }
        let mut value = n;
        let mut cursor = Cursor { target: &mut value, moves: 0 };
        let mut bump = || *cursor.target += 1;
        for _ in 0..2 {
            bump();
            cursor.moves += 1;
        }
        let [first, _] = kept;
        let mut pair = [n, 2];
        let mut flip = || pair.reverse();
        if n > 1 {
            pair[0] = 7
        } else {
            flip()
        }
        [first.unwrap()() + pair[0], cursor.moves, value]
    }
    agree!(dev, allowed: i32 => [i32; 3], [1, 5]);

    #[kernel]
    fn consumed(x: &mut [i32]) {
        let mut ticket = Ticket(1);
        let redeem = || ticket.redeem();
        ticket = Ticket(2);
        x[0] = redeem() + ticket.0;
    }

    #[kernel]
    fn redirected(x: &mut [i32]) {
        let (mut a, mut others) = (0, [0; 2]);
        let mut cursor = Cursor { target: &mut a, moves: 0 };
        let mut bump = || *cursor.target += 1;
        for other in &mut others {
            bump();
            cursor.target = other;
        }
        x[0] = *cursor.target + a;
    }

    let (mut x, grid) = (Array::zeros(dev, 1)?, Grid::new(1, 1));
    for refusal in [message(consumed(grid, &mut x)), message(redirected(grid, &mut x))] {
        assert!(
            refusal.contains("give the closure a variable of its own") && refusal.contains(file!()),
            "{refusal}"
        );
    }
    Ok(())
}

fn iterators_with_closures(dev: &Device) -> Result<()> {
    #[device]
    fn consume(n: i32) -> [i32; 10] {
        let (items, mut calls, mut seen) = ([4, -1, 7, 7, 0, n], 0, 0);
        let dot = items.iter().zip(&items[1..]).enumerate().map(|(i, (a, b))| a * b * i as i32).sum();
        // A closure runs only for the items that are asked for.
        let lazy = (0..9)
            .map(|i| {
                calls += 1;
                items[i]
            })
            .step_by(2)
            .take(3)
            .fold(0, |hash, item| hash * 5 + item);
        items.iter().cloned().filter(|&item| item > n).for_each(|item| seen = seen * 10 + item);
        let mut rest = items.iter().copied();
        let found = rest.find(|item| *item >= n).unwrap_or(-9) * 100 + rest.next().unwrap_or(9);
        [
            dot,
            lazy,
            calls,
            seen,
            found,
            rest.count() as i32,
            items.iter().position(|&item| item == n).map_or(-1, |at| at as i32),
            items.iter().any(|&item| item > 7) as i32 + 2 * (0..n).all(|i| i < 4) as i32,
            (0..n).map(|i| (i * i % 7, i)).max().map_or(-1, |(_, i)| i) + 10 * *items.iter().min().unwrap(),
            (1..n).reduce(|a, b| a * 3 - b).unwrap_or_else(|| n - 50),
        ]
    }
    agree!(dev, consume: i32 => [i32; 10], -3..10);
    Ok(())
}

fn adaptors_from_either_end(dev: &Device) -> Result<()> {
    #[device]
    fn digest(hash: usize, item: usize) -> usize {
        hash.wrapping_mul(31).wrapping_add(item)
    }

    #[device]
    fn visit([a, b]: [usize; 2]) -> [usize; 7] {
        [
            (0..9).skip(a).take(b).fold(1, digest),
            (0..9).skip(a).take(b).rev().fold(1, digest),
            (0..a).chain(b..7).rev().fold(1, digest),
            (0..a).chain([b, 3]).filter(|i| i % 2 == 1).fold(1, digest),
            (a..20).map(|i| i * 3).step_by(b + 1).rev().fold(1, digest),
            (a..20).rev().step_by(b + 1).skip(1).enumerate().rev().map(|(i, j)| i * j).fold(1, digest),
            (a..).filter(|i| i % 3 == 0).skip(b).next().unwrap(),
        ]
    }
    agree!(dev, visit: [usize; 2] => [usize; 7], pairs(&[0, 1, 2, 5, 9, 12]));
    Ok(())
}

fn options_and_the_question_mark(dev: &Device) -> Result<()> {
    #[device]
    fn follow(links: &[usize], from: usize) -> Option<usize> {
        let next = *links.get(from)?;
        links.get(next).map(|last| last + 1).filter(|&last| last != 3)
    }

    #[device]
    fn chase(n: usize) -> [usize; 4] {
        let mut links = [2, 9, 1, 0];
        if let Some(link) = links.get_mut(n + 2) {
            *link += n;
        }
        let found = follow(&links, n);
        let flags = found.is_none() as usize + 2 * found.is_some_and(|last| last > 2) as usize;
        let ends = links[n.min(4)..].first().or(links[..0].last()).copied();
        [
            found.unwrap_or(77),
            found.and_then(|from| follow(&links, from)).unwrap_or(88),
            flags,
            ends.unwrap_or(99),
        ]
    }
    agree!(dev, chase: usize => [usize; 4], 0..6);
    Ok(())
}
