//! What the builder, the passes and the PTX writer make of small kernels.

use cuprous_compiler::build::Builder;
use cuprous_compiler::ir::{Access, Axis, Binary, Compare, Coordinate, Type, Value};
use cuprous_compiler::ptx::{self, Target};
use cuprous_compiler::uniformity::check_uniformity;
use cuprous_compiler::verify::{Verified, verify};
use cuprous_compiler::{opt, text};

/// The optimised kernel that `body` builds from an output pointer, a length and the thread's index.
fn optimised(body: impl FnOnce(&mut Builder, Value, Value, Value)) -> Verified {
    let mut b = Builder::new("k", [64, 1, 1]);
    let (out, len) = (b.param(Type::GlobalPtr), b.param(Type::U32));
    let thread = b.coordinate(Coordinate::Thread, Axis::X);
    body(&mut b, out, len, thread);
    opt::optimise(&verify(b.finish()).unwrap()).unwrap()
}

fn guarded_store(b: &mut Builder, out: Value, len: Value, thread: Value) {
    let beyond = b.compare(Compare::Le, len, thread);
    let done = b.begin_block();
    b.when(beyond, |b| b.jump(done, &[]));
    for index in [thread, b.binary(Binary::Mul, thread, thread)] {
        let inside = b.compare(Compare::Lt, index, len);
        b.check(inside, &["index ", ""], &[index]);
        let at = b.offset(out, index, 4);
        b.store(at.into(), thread, Access::Plain);
    }
    b.end();
}

#[test]
fn a_guard_settles_the_check_that_repeats_it_but_no_other() {
    insta::assert_snapshot!(format!("{:#}", *optimised(guarded_store)));
}

#[test]
fn variables_become_loop_parameters_and_unused_ones_go() {
    let kernel = optimised(|b, out, len, thread| {
        let (sum, unused, constant) = (b.variable(thread), b.variable(thread), b.variable(len));
        let (zero, one) = (b.constant(0u32), b.constant(1u32));
        b.count(zero, len, one, |b, i| {
            let step = b.read(constant);
            b.write(constant, step);
            for (variable, by) in [(sum, step), (unused, i)] {
                let before = b.read(variable);
                let after = b.add(before, by);
                b.write(variable, after);
            }
        });
        let total = b.read(sum);
        b.store(out.into(), total, Access::Plain);
    });
    insta::assert_snapshot!(format!("{:#}", *kernel));
}

#[test]
fn only_a_loop_that_watches_other_threads_polls_for_failure() {
    for (access, polls) in [(Access::Volatile, 1), (Access::ReadOnly, 0)] {
        let kernel = optimised(|b, flag, len, thread| {
            let inside = b.compare(Compare::Lt, thread, len);
            b.check(inside, &["outside"], &[]);
            b.repeat_while(|b| b.load(Type::Bool, flag.into(), access), |_| {});
        });
        assert_eq!(kernel.to_string().matches("leave_if_failed").count(), polls, "{}", *kernel);
    }
}

#[test]
fn a_bound_must_be_a_multiple_of_32_to_keep_warps_together() {
    for (bound, offset, is_uniform) in [(32u32, 0u32, true), (96, 64, true), (48, 0, false), (32, 16, false)]
    {
        let kernel = optimised(|b, out, _, thread| {
            let (bound, offset) = (b.constant(bound), b.constant(offset));
            let moved = b.add(thread, offset);
            let below = b.compare(Compare::Lt, moved, bound);
            b.when(below, |b| {
                let votes = b.ballot(below);
                b.store(out.into(), votes, Access::Plain);
            });
        });
        assert_eq!(check_uniformity(&kernel).is_ok(), is_uniform, "thread + {offset} < {bound}");
    }
}

#[test]
fn ptx_reports_failures_out_of_line() {
    insta::assert_snapshot!(ptx::write(&optimised(guarded_store), Target::from_name("sm_70").unwrap()).text);
}

#[test]
fn names_and_paths_stay_text_in_ptx() {
    let mut b = Builder::new("9 größe\"); exit;", [1, 1, 1]);
    b.locate(cuprous_compiler::ir::Source { file: "C:\\Çağrı\\\"a\"\n.rs".into(), line: 3, column: 1 });
    b.fail(&["é\"\n"], &[]);
    let kernel = verify(text::parse(&b.finish().to_string()).unwrap()).unwrap();
    let ptx = ptx::write(&kernel, Target::from_name("sm_35").unwrap());
    assert_eq!(ptx.entry, "k9_gr_e_exit_kernel");
    assert!(ptx.text.is_ascii() && ptx.text.contains(".file 1 \"C:/_a_r_/_a__.rs\"\n"), "{}", ptx.text);
}
