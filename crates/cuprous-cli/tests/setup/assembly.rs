//! The mock hands each kernel to the assembler that a real driver of its version has.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::{env, fs};

use crate::cases;
use crate::machine::Machine;

cases! {
    [Linux, Ptxas] {
        cuda_11_assembles_for_kepler,
        cuda_12_assembles_for_volta,
        cuda_13_assembles_for_blackwell,
        a_later_driver_assembles_for_a_later_gpu,
        too_new_a_target_would_be_refused,
    }
}

fn assemble(machine: &mut Machine, cuda: &str, gpu: &str, ptxas: &str, arch: &str) -> usize {
    let ptxas = PathBuf::from(env::var_os("CUPROUS_TEST_PTXAS").unwrap()).join(format!("ptxas-{ptxas}"));
    machine.set("MOCK_CUDA", cuda).set("MOCK_GPUS", gpu).set("MOCK_PTXAS", ptxas).set("MOCK_ARCH", arch);
    machine.set_path("MOCK_LOG", "log").write("log", "").program("kernels");
    let log = fs::read_to_string(machine.path("log")).unwrap();
    BTreeSet::from_iter(log.lines().skip(1)).iter().for_each(|line| _ = machine.note(line));
    log.matches("assembled").count()
}

fn cuda_11_assembles_for_kepler(machine: &mut Machine) {
    assert!(assemble(machine, "11040", "35", "11.8.89", "sm_35") > 8);
}

fn cuda_12_assembles_for_volta(machine: &mut Machine) {
    assert!(assemble(machine, "12090", "70", "12.9.86", "sm_70") > 8);
}

fn cuda_13_assembles_for_blackwell(machine: &mut Machine) {
    assert!(assemble(machine, "13000", "120", "13.0.88", "sm_120") > 8);
}

/// No assembler knows a GPU that cuprous does not. So the newest target stands in for 14.0, and sm_107 for 10.6.
fn a_later_driver_assembles_for_a_later_gpu(machine: &mut Machine) {
    assert!(assemble(machine, "15000", "140", "13.5.37", "sm_121") > 8);
    assert!(assemble(machine, "15000", "106", "13.5.37", "sm_107") > 8);
}

/// This shows that the cases above could fail.
fn too_new_a_target_would_be_refused(machine: &mut Machine) {
    assert_eq!(assemble(machine, "13000", "120", "11.8.89", "sm_90"), 0);
}
