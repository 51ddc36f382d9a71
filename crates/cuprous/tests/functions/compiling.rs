//! What `compile` keeps from run to run.

use std::sync::atomic::{AtomicUsize, Ordering};

use cuprous::archive::Contents;
use cuprous::prelude::*;
use cuprous::{Complex, Result, for_loop, safetensors};

use crate::message;

crate::cases![
    it_traces_once_for_each_set_of_shapes,
    inputs_may_be_anything_and_anywhere,
    huge_arrays_are_used_where_they_lie,
    outputs_are_the_callers_own,
    states_may_be_exchanged,
    structs_and_lists_are_trees,
    a_tree_is_saved_by_its_names,
    a_solver_runs_without_a_graph,
    an_error_leaves_no_mixed_state,
    work_on_constants_is_done_once,
    state_may_be_borrowed,
    it_can_be_captured,
    it_moves_between_threads_and_queues,
    misuse_is_explained,
];

type F = Expr<'static, f32>;

fn it_traces_once_for_each_set_of_shapes(dev: &Device) -> Result<()> {
    let traces = AtomicUsize::new(0);
    let mut f = compile(|(), (x, k): (F, F)| {
        traces.fetch_add(1, Ordering::Relaxed);
        ((), (x * k).sum())
    });
    for round in 0..2 {
        for len in 0..20 {
            assert_eq!(
                f.run(&mut (), (&Array::ones(dev, len)?, round as f32 + 2.0))?.item()?,
                (len * (round + 2)) as f32
            );
        }
    }
    assert_eq!(traces.load(Ordering::Relaxed), 20);
    Ok(())
}

fn inputs_may_be_anything_and_anywhere(dev: &Device) -> Result<()> {
    let mut f = compile(|(), (a, b, k): (F, F, F)| ((), a - b * k));
    let mut x = Array::<f32>::arange(dev, 0..9)?.reshape([3, 3]).eval()?;
    for k in [1.0, 1.0, 2.0, 1.0] {
        assert_eq!(f.run(&mut (), (&x, &x, k))?.to_vec()?, (&x - &x * k).to_vec()?);
        assert_eq!(f.run(&mut (), (x.t(), &x + 1.0, k))?.to_vec()?, (x.t() - (&x + 1.0) * k).to_vec()?);
        assert_eq!(
            f.run(&mut (), (&x, x.flip(0)?, x.max()))?.to_vec()?,
            (&x - x.flip(0)? * x.max()).to_vec()?
        );
        for row in 0..3 {
            let own = x.slice(s![row])?;
            assert_eq!(f.run(&mut (), (&own, 1.0, k))?.to_vec()?, (&own - k).to_vec()?);
        }
        x.update(|x| x + 1.0)?;
    }
    assert!(f.obstacle().is_none());
    Ok(())
}

/// More arrays take turns than there are recordings.
fn huge_arrays_are_used_where_they_lie(dev: &Device) -> Result<()> {
    let mut f =
        compile(|(), x: Expr<[f64; 8]>| ((), x.slice(s![..;1000]).map(closure!(|v: [f64; 8]| v[0])).sum()));
    let arrays = (0..6).map(|n| Array::full(dev, 66_000, [f64::from(n); 8])).collect::<Result<Vec<_>>>()?;
    for n in [0, 0, 1, 0, 1, 0, 1, 2, 3, 2, 3, 4, 5, 4, 5, 0, 1, 0, 1, 5] {
        assert_eq!(f.run(&mut (), &arrays[n])?.item()?, 66.0 * n as f64);
    }
    Ok(())
}

fn outputs_are_the_callers_own(dev: &Device) -> Result<()> {
    let constant = Array::full(dev, 2, 9.0f32)?;
    let mut f = compile(|x: Expr<f32>, k: Expr<f32>| {
        let next = &x + &k;
        (
            next.clone(),
            [next.clone(), next, x, k.broadcast_to(2), constant.expr(), &constant + 1.0, Expr::full(2, 7.0)],
        )
    });
    let mut x = Array::zeros(dev, 2)?;
    let mut runs = (0..5).map(|_| f.run(&mut x, 2.0)).collect::<Result<Vec<_>>>()?;
    runs[0][0].assign(-1.0)?;
    for (n, outputs) in runs.iter().enumerate() {
        let (old, found) = (2.0 * n as f32, stack(outputs, 0).slice(s![.., 1]).to_vec()?);
        assert_eq!(found, [if n == 0 { -1.0 } else { old + 2.0 }, old + 2.0, old, 2.0, 9.0, 10.0, 7.0]);
    }
    assert_eq!(x.to_vec()?, [10.0; 2]);
    Ok(())
}

fn states_may_be_exchanged(dev: &Device) -> Result<()> {
    let mut f = compile(|x: F, ()| (x * 2.0, ()));
    let mut states = [Array::ones(dev, 2)?, Array::full(dev, 2, 3.0)?];
    for n in [0, 1, 0, 1, 1, 0, 1] {
        f.run(&mut states[n], ())?;
    }
    assert_eq!(concat(&states, 0).to_vec()?, [8.0, 8.0, 48.0, 48.0]);
    Ok(())
}

#[derive(Tree)]
struct Pair<A>(A, A);

#[derive(Tree)]
struct Nest<A, C, const N: usize> {
    pairs: Vec<Pair<A>>,
    extra: Option<A>,
    counts: [C; N],
}

fn structs_and_lists_are_trees(dev: &Device) -> Result<()> {
    type Traced<'a> = Nest<Expr<'a, Complex<f32>>, Expr<'a, u8>, 1>;
    let mut f = compile(|nest: Traced, by: Pair<Expr<Complex<f32>>>| {
        let pairs = nest.pairs.iter().map(|pair| pair.zip_with(&by, |own, by| own * by)).collect();
        let [count] = nest.counts;
        (Nest { pairs, extra: nest.extra.map_leaves(|own| -own), counts: [count + 1] }, nest.pairs)
    });
    let one = || Array::<Complex<f32>>::ones(dev, 1);
    let mut nest = Nest { pairs: vec![Pair(one()?, one()?)], extra: None, counts: [Array::zeros(dev, [])?] };
    let by = Pair(Array::full(dev, 1, Complex::I)?, (one()? * 2.0).eval()?);
    f.run(&mut nest, by.exprs())?;
    nest.extra = Some(one()?);
    let before = f.run(&mut nest, Pair(by.0.expr(), Complex::ONE.into_expr()))?;
    let found = concat((nest.pairs.exprs(), nest.extra.exprs(), before.exprs()).leaves(), 0).to_vec()?;
    assert_eq!(
        found,
        [(-1.0, 0.0), (2.0, 0.0), (-1.0, 0.0), (0.0, 1.0), (2.0, 0.0)].map(|(re, im)| Complex::new(re, im))
    );
    assert_eq!(nest.counts[0].item()?, 2);
    Ok(())
}

fn a_tree_is_saved_by_its_names(dev: &Device) -> Result<()> {
    let nest = |value: f32, len: usize| -> Result<_> {
        let pair = Pair(Array::full(dev, 2, value)?, Array::full(dev, [], -value)?);
        Ok(Nest { pairs: vec![pair], extra: None, counts: [Array::full(dev, len, value > 0.0)?] })
    };
    let file = tempfile::NamedTempFile::new().expect("a temporary file").into_temp_path();
    safetensors::write(&file, &Contents::new().with_tree(&nest(3.0, 1)?)?)?;
    let (mut saved, mut same, mut other) = (safetensors::open(&file)?, nest(0.0, 1)?, nest(0.0, 2)?);
    assert_eq!(saved.names(), ["counts.0", "pairs.0.0", "pairs.0.1"]);
    saved.read_into(&mut same)?;
    assert_eq!(
        (same.pairs[0].0.to_vec()?, same.pairs[0].1.item()?, same.counts[0].item()?),
        (vec![3.0; 2], -3.0, true)
    );
    assert!(message(saved.read_into(&mut other)).contains("it is bool [1], not bool [2]"));
    assert_eq!(other.pairs[0].0.to_vec()?, [0.0; 2]);
    Ok(())
}

fn a_solver_runs_without_a_graph(dev: &Device) -> Result<()> {
    let mut f = compile(|x: F, a: F| (a.solve(x), ()));
    let (mut x, a) = (Array::full(dev, 2, 8.0)?, Array::from_slice(dev, [2, 2], &[2.0, 0.0, 0.0, 4.0])?);
    (0..2).try_for_each(|_| f.run(&mut x, &a))?;
    assert!(f.obstacle().is_some_and(|cause| cause.to_string().contains("`solve`")));
    assert!(message(f.run(&mut x, 0.0 * &a)).contains("singular"));
    assert_eq!(x.to_vec()?, [2.0, 0.5]);
    Ok(())
}

fn an_error_leaves_no_mixed_state(dev: &Device) -> Result<()> {
    let mut state = [Array::<f32>::ones(dev, [1, 1])?, Array::ones(dev, [1, 1])?];
    let mut f = compile(|[a, b]: [F; 2], ()| ([&a - 2.0, b + (&a - 2.0).cholesky()], ()));
    let text = message(f.run(&mut state, ()));
    assert!(text.contains("compiling.rs"), "{text}");
    assert_eq!([state[0].item()?, state[1].item()?], [1.0; 2]);

    // Outside `compile`, a loop writes its target as it goes.
    let text = message(state[0].update(|a| for_loop(3, a, |_, a| a.cholesky() - 1.0)));
    assert_eq!(message(state[0].item()), text);
    state[0].assign(5.0)?;
    assert_eq!(state[0].item()?, 5.0);
    Ok(())
}

fn work_on_constants_is_done_once(dev: &Device) -> Result<()> {
    let (table, order) = (Array::<f32>::eye(dev, [2, 2], 0)?, Array::from_slice(dev, 2, &[1i64, 0])?);
    let mut f = compile(|(), x: F| ((), (4.0 * &table).cholesky().take(&order, 0).matmul(x)));
    // The first shape rests, and is then needed again.
    for columns in (1..20).chain([1]) {
        let x = Array::ones(dev, [2, columns])?;
        assert_eq!(f.run(&mut (), &x)?.to_vec()?, vec![2.0; 2 * columns]);
        assert!(f.obstacle().is_none() && f.plan(&(), &x)?.stages() == 1);
    }
    Ok(())
}

fn state_may_be_borrowed(dev: &Device) -> Result<()> {
    let (mut a, mut b) = (Array::ones(dev, 1)?, Array::ones(dev, 1)?);
    let mut f = compile(|(a, b): (F, F), ()| ((&a + b, a), ()));
    (0..3).try_for_each(|_| f.run(&mut (&mut a, &mut b), ()))?;
    assert_eq!([a.item()?, b.item()?], [5.0, 3.0]);
    Ok(())
}

fn it_can_be_captured(dev: &Device) -> Result<()> {
    let base = Array::full(dev, 2, 1.0f32)?;
    let mut f = compile(|x: Expr<f32>, k: Expr<f32>| (for_loop(2, x, |_, x| x * &k) + base.exp().ln(), ()));
    let mut x = Array::ones(dev, 2)?;
    let mut graph = dev.capture(&mut x, |x| f.run(x, 2.0).and_then(|()| f.run(x, 1.0)))?;
    graph.replay(&mut x)?;
    f.run(&mut x, 0.5)?;
    graph.replay(&mut x)?;
    assert!((x.mean().item()? - 12.0).abs() < 1e-5);
    Ok(())
}

fn it_moves_between_threads_and_queues(dev: &Device) -> Result<()> {
    let (mut f, other) = (compile(|x: F, y: F| (x + y, ())), dev.new_stream()?);
    let (mut x, mut y) = (Array::zeros(dev, 2)?, Array::ones(&other, 2)?);
    f.run(&mut x, &y)?;
    std::thread::scope(|scope| scope.spawn(|| f.run(&mut y, &x).and_then(|()| f.run(&mut x, &y))).join())
        .expect("no panic")?;
    assert_eq!(concat([&x, &y], 0).to_vec()?, [3.0, 3.0, 2.0, 2.0]);
    Ok(())
}

fn misuse_is_explained(dev: &Device) -> Result<()> {
    let (mut x, wide) = (Array::ones(dev, 2)?, Array::ones(dev, [3, 2])?);
    let mut f = compile(|x: F, y: F| (x + y, ()));
    assert!(message(f.run(&mut x, &wide)).contains("array 0 goes from [2] to [3, 2]"));
    assert!(message(f.run(&mut x, wide.t())).contains("do not broadcast"));
    assert!(
        message(compile(|(), k: F| ((), k)).run(&mut (), 1.0)).contains("no array to take a device from")
    );
    assert!(
        message(compile(|_: Vec<F>, ()| (Vec::new(), ())).run(&mut vec![x.eval()?], ()))
            .contains("lists of different lengths")
    );
    if dev.is_gpu() {
        assert!(message(f.run(&mut x, &Array::ones(&Device::cpu(), 2)?)).contains("cannot combine"));
    }
    f.run(&mut x, 1.0)?;
    assert_eq!(x.to_vec()?, [2.0; 2]);
    Ok(())
}
