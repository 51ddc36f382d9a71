//! Graphs that share work, and graphs too large for one kernel.

use std::iter::successors;

use cuprous::prelude::*;
use cuprous::{Result, plan};

use crate::reference::Host;

crate::cases! {
    several_results_each_own_their_memory,
    results_of_one_shape_share_a_kernel,
    a_lattice_is_streamed_and_relaxed_in_one_kernel,
    a_reshape_of_contiguous_work_fuses,
    axes_of_length_1_cost_no_copy,
    a_plan_shows_each_stage,
    a_shared_node_is_computed_once,
    a_loop_that_keeps_every_turn_does_not_redo_them,
    a_broadcast_is_not_stored_to_share_it,
    a_chain_of_100_000_operations,
    a_chain_of_reductions_and_views,
    thousands_of_inputs_are_summed,
    a_stencil_is_repeated_in_one_expression,
}

fn several_results_each_own_their_memory(dev: &Device) -> Result<()> {
    let x = Array::from_slice(dev, 3, &[1, 8, 3])?;
    let (next, top) = (&x + 1, x.max());
    let (mut a, b, (c, position), mut rest) =
        eval((&next, &next, (&next - &top, x.argmax()), vec![top.clone(), x.expr(), 5.into_expr()]))?;
    a.assign(0)?;
    rest[1].assign(0)?;
    assert_eq!((b.to_vec()?, c.to_vec()?, position.item()?), (vec![2, 9, 4], vec![-6, 1, -4], 1));
    assert_eq!((rest[0].item()?, rest[2].item()?, x.to_vec()?), (8, 5, vec![1, 8, 3]));
    assert!(eval(Vec::<Expr<i32>>::new())?.is_empty());
    Ok(())
}

fn results_of_one_shape_share_a_kernel(dev: &Device) -> Result<()> {
    let x = Array::<i32>::arange(dev, 0..100)?;
    let many: Vec<_> = (0..32).map(|n| &x * n).collect();
    assert_eq!(plan(&many)?.stages(), 2);
    for (n, result) in (0..).zip(eval(&many)?) {
        assert_eq!(result.sum().item()?, 4950 * n);
    }
    // The second needs all of the first, by way of a reduction too long to share its kernel.
    let first = Array::<i32>::ones(dev, 50_000)? + 1;
    let (first, second) = eval((&first, &first + first.sum()))?;
    assert_eq!((first.max().item()?, second.min().item()?), (2, 100_002));

    let (mut a, mut b, mut c) = (x.eval()?, Array::<f32>::zeros(dev, [2, 100])?, x.eval()?);
    assign((&mut a, vec![&mut b], &mut c), (&x + 1, vec![x.cast::<f32>()], x.sum()))?;
    assert_eq!((a.sum().item()?, b.sum().item()?, c.min().item()?), (5050, 9900.0, 4950));
    assert!(crate::message(assign(vec![&mut a], many)).contains("cannot assign 32 expressions to 1 targets"));
    Ok(())
}

fn a_lattice_is_streamed_and_relaxed_in_one_kernel(dev: &Device) -> Result<()> {
    const SIDE: i32 = 5;
    let moves: [[i32; 2]; 9] = std::array::from_fn(|n| [n as i32 / 3 - 1, n as i32 % 3 - 1]);
    let start =
        |n: usize, [y, x]: [i32; 2]| (n as i32 + 1) * (y.rem_euclid(SIDE) * SIDE + x.rem_euclid(SIDE));
    let cells = || (0..SIDE * SIDE).map(|cell| [cell / SIDE, cell % SIDE]);
    let field =
        |n| Array::from_slice(dev, [SIDE as usize; 2], &cells().map(|at| start(n, at)).collect::<Vec<_>>());
    let fields = (0..9).map(field).collect::<Result<Vec<_>>>()?;

    let moved: Vec<_> = fields.iter().zip(moves).map(|(f, [y, x])| f.roll(y, 0).roll(x, 1)).collect();
    let total: Expr<i32> = moved.iter().sum();
    let relaxed: Vec<_> =
        moved.iter().map(|f| (0..8).fold(f.clone(), |f, turn| (f + &total) ^ turn)).collect();
    assert_eq!(plan(&relaxed)?.stages(), 1);
    for (n, found) in eval(&relaxed)?.iter().enumerate() {
        let expected = cells().map(|[y, x]| {
            let moved = |n: usize| start(n, [y - moves[n][0], x - moves[n][1]]);
            (0..8).fold(moved(n), |f, turn| (f + (0..9).map(moved).sum::<i32>()) ^ turn)
        });
        assert_eq!(found.to_vec()?, expected.collect::<Vec<_>>());
    }
    // Fused, the four parts of a diagonal roll would each have the code for all that.
    assert_eq!(plan(relaxed[0].roll(1, 0).roll(1, 1))?.to_string().matches("xor").count(), 8);
    Ok(())
}

fn a_reshape_of_contiguous_work_fuses(dev: &Device) -> Result<()> {
    let host = Host::new(&[6, 4], |n| n as i32);
    let (x, one) = (host.on(dev)?, Array::ones(dev, [1, 1])?);
    let turned = (2 * &x - &x + &one - 1).reshape([3, 8]).t();
    assert_eq!(plan(&turned)?.stages(), 1);
    host.reshape(&[3, 8]).permute(&[1, 0]).check(turned, "a fused reshape")?;
    assert_eq!(plan((x.t() + 1).reshape(24))?.stages(), 1);
    let copied = (x.t() + 0).reshape([2, 12]).sum_axis(1);
    assert_eq!((plan(&copied)?.stages(), copied.to_vec()?), (2, vec![126, 150]));
    Ok(())
}

fn a_plan_shows_each_stage(dev: &Device) -> Result<()> {
    let x = Array::<f32>::zeros(dev, [200, 100])?;
    let expected = "\
stage 1: over [200, 100], reducing axes [0]
  v0: f32 = array0 from 0 by [100, 1]
  v1: f32 = mean(v0)
  write temporary0: f32 [100] = v1
stage 2: over [200, 100]
  v0: f32 = array0 from 0 by [100, 1]
  v1: f32 = temporary0 from 0 by [0, 1]
  v2: f32 = sub(v0, v1)
  v3: f32 = exp(v2)
  write result0: f32 [200, 100] = v3
";
    assert_eq!(plan((&x - x.mean_axis(0)).exp())?.to_string(), expected);
    Ok(())
}

fn a_shared_node_is_computed_once(dev: &Device) -> Result<()> {
    let x = Array::from_slice(dev, 2, &[1.0f32, 3.0])?;
    let doubled = (0..64).fold(x.expr(), |x, _| &x + &x);
    assert_eq!(doubled.to_vec()?, [1.0, 3.0].map(|x| x * (1u128 << 64) as f32));
    Ok(())
}

fn a_chain_of_100_000_operations(dev: &Device) -> Result<()> {
    let x = Array::from_slice(dev, 2, &[0u32, 1])?;
    let chain = (0..50_000).fold(x.expr(), |x, n| x * 3 + n);
    let expected = [0u32, 1].map(|x| (0..50_000).fold(x, |x, n| x.wrapping_mul(3).wrapping_add(n)));
    assert_eq!(chain.to_vec()?, expected);
    Ok(())
}

fn a_chain_of_reductions_and_views(dev: &Device) -> Result<()> {
    let x = Array::from_slice(dev, 2, &[2u32, 5])?;
    let chain = (0..2000).fold(x.expr(), |x, _| (x.flip(0) + x.sum()).reshape([2, 1]).reshape(2));
    let step = |[a, b]: [u32; 2], _| [b, a].map(|own| own.wrapping_add(a).wrapping_add(b));
    assert_eq!(chain.to_vec()?, (0..2000).fold([2, 5], step));
    Ok(())
}

fn thousands_of_inputs_are_summed(dev: &Device) -> Result<()> {
    let inputs = (0..3000).map(|n| Array::from_slice(dev, 2, &[n, 1i64])).collect::<Result<Vec<_>>>()?;
    let sum = inputs.iter().fold(0.into_expr(), |sum, x| sum + x);
    assert_eq!(sum.to_vec()?, [2999 * 1500, 3000]);
    let weighted = inputs.iter().zip(0i64..).fold(0.into_expr(), |sum, (x, weight)| sum + x * weight);
    assert_eq!(weighted.to_vec()?, [(0..3000).map(|n| n * n).sum(), 2999 * 1500]);
    let mut level: Vec<Expr<i64>> = inputs[..2048].iter().map(Array::expr).collect();
    while level.len() > 1 {
        level = level.chunks(2).map(|pair| &pair[0] + &pair[1]).collect();
    }
    assert_eq!(level[0].to_vec()?, [2047 * 1024, 2048]);
    Ok(())
}

fn a_stencil_is_repeated_in_one_expression(dev: &Device) -> Result<()> {
    let mut host = Host::new(&[90], |n| (n * n * n) as u64);
    let x = host.on(dev)?;
    let mut smoothed = x.expr();
    for _ in 0..40 {
        smoothed = smoothed.slice(s![1..]) + smoothed.slice(s![..-1]);
        host = Host::new(&[host.data.len() - 1], |n| host.data[n] + host.data[n + 1]);
    }
    host.check(smoothed, "forty steps")
}

fn axes_of_length_1_cost_no_copy(dev: &Device) -> Result<()> {
    let x = Host::new(&[2, 3], |n| n as i32).on(dev)?;
    let cases = [
        (x.sum_axis(1).expand_dims(1), Host { shape: vec![2, 1], data: vec![3, 12] }),
        (x.max_axis(keep(0)).t(), Host { shape: vec![3, 1], data: vec![3, 4, 5] }),
        (x.cumsum(1).reshape(6).expand_dims(0), Host { shape: vec![1, 6], data: vec![0, 1, 3, 3, 7, 12] }),
    ];
    for (expr, expected) in cases {
        assert_eq!(plan(&expr)?.stages(), 1);
        expected.check(expr, "a view with other axes of length 1")?;
    }
    assert_eq!(x.sum_axis(1).flip(0).expand_dims(0).to_vec()?, [12, 3]);
    Ok(())
}

fn a_loop_that_keeps_every_turn_does_not_redo_them(dev: &Device) -> Result<()> {
    const TURNS: usize = 300;
    let x = Array::from_slice(dev, 2, &[1u32, 2])?;
    let turns: Vec<_> = successors(Some(x.expr()), |x| Some(x * 3 + 1)).take(TURNS).collect();
    let next = |x: &[u32; 2]| Some(x.map(|x| x.wrapping_mul(3).wrapping_add(1)));
    let expected: Vec<_> = successors(Some([1, 2]), next).take(TURNS).collect();
    let (history, tops) = (stack(&turns, 0), stack(turns.iter().map(Expr::max), 0));
    for printed in [plan(&history)?, plan(&tops)?].map(|plan| plan.to_string()) {
        let products = printed.matches("mul(").count();
        assert!(products < 2 * TURNS, "{products} products");
    }
    assert_eq!(history.to_vec()?, expected.concat());
    assert_eq!(tops.to_vec()?, expected.iter().map(|&[a, b]| a.max(b)).collect::<Vec<_>>());
    Ok(())
}

fn a_broadcast_is_not_stored_to_share_it(dev: &Device) -> Result<()> {
    let x = Array::<f32>::zeros(dev, 1000)?;
    let pairs = (0..20).fold(x.expand_dims(1)? - x.broadcast_to([1000, 1000])?, |pairs, _| pairs * 0.5);
    let printed = plan((0..10).map(|n| (&pairs + n as f32).sum()).collect::<Vec<_>>())?.to_string();
    assert!(!printed.contains("temporary"), "{printed}");
    Ok(())
}
