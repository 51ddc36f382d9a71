//! The maths binary judges rightly, on the CPU.

use std::process::Command;

/// Whether it succeeded, and all that it printed.
fn run(arguments: &[&str]) -> (bool, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cuprous-maths"));
    let output = command.env("CUPROUS_DEVICE", "cpu").args(arguments).output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn a_coarse_sweep_meets_every_bound() {
    let (succeeded, text) = run(&["sweep", "--step", "65537"]);
    assert!(succeeded && text.contains("lgamma"), "{text}");
}

#[test]
fn tables_fail_on_a_wrong_or_malformed_row() {
    let folder = tempfile::tempdir().unwrap();
    let with_row = |row: &str| {
        let text = format!("dtype,input,output,ulperrortol\n{row}\n");
        std::fs::write(folder.path().join("umath-validation-set-exp.csv"), text).unwrap();
        run(&["tables", folder.path().to_str().unwrap()])
    };
    for (row, should_succeed, expected) in [
        ("np.float32,0x00000000,0x3f800002,2", true, "1 of 1 rows pass"),
        ("np.float32,0x00000000,0x3f800003,2", false, "exp(0.0) is 1.0, not 1.0000004"),
        ("np.float32,0x00000000", false, "bad row"),
        ("", false, "has no umath-validation-set"),
    ] {
        let (succeeded, text) = with_row(row);
        assert!(succeeded == should_succeed && text.contains(expected), "{row}: {text}");
    }
}
