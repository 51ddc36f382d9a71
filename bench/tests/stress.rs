//! A short stress, on small arrays.

use std::process::Command;

#[test]
fn nothing_goes_wrong() -> anyhow::Result<()> {
    let output = Command::new(env!("CARGO_BIN_EXE_cuprous-stress"))
        .args(["--seconds", "3", "--max-len", "5000"])
        .output()?;
    let text = String::from_utf8([output.stdout, output.stderr].concat())?;
    assert!(output.status.success() && text.contains("all memory is back"), "{text}");
    Ok(())
}
