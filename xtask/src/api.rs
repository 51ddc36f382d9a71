//! The listing of the public API.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::{examples, run, workspace_root};

const LISTING: &str = "api.txt";
/// The traits that every type gets by itself, other than `Send` and `Sync`.
const UNLISTED: [&str; 4] = ["Freeze for", "Unpin for", "::UnwindSafe for", "RefUnwindSafe for"];

pub(crate) fn compare(is_renewed: bool) -> Result<()> {
    let root = workspace_root();
    // Build scripts would run again if they saw what Cargo has told this program about itself.
    let mut cargo = Command::new(env!("CARGO"));
    let is_ours = |name: &String| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    std::env::vars_os()
        .filter_map(|(name, _)| name.into_string().ok())
        .filter(is_ours)
        .for_each(|name| _ = cargo.env_remove(name));
    // The features are those of the other checks, whose builds it then shares.
    run(cargo
        .args(["doc", "--workspace", "--no-deps", "--all-features", "--lib"])
        .env("RUSTDOC", root.join("tools/rustdoc-json"))
        .env("RUSTDOCFLAGS", "-Z unstable-options --output-format json")
        .current_dir(root))?;
    let docs = root.join("target/doc/cuprous.json");
    let unshown = examples::unshown(&serde_json::from_slice(&fs::read(&docs)?)?);
    ensure!(
        unshown.is_empty(),
        "no example that runs shows {}: add one to each, or to its parent",
        unshown.join(", ")
    );
    let api = public_api::Builder::from_rustdoc_json(docs).omit_blanket_impls(true).build()?;
    let is_listed = |line: &String| !UNLISTED.iter().any(|own| line.contains(own));
    // An item comes again for each path that leads to it.
    let mut seen = BTreeSet::new();
    let lines = api.items().map(|item| format!("{item}\n").replace("cuprous::", ""));
    let found: String = lines.filter(|line| is_listed(line) && seen.insert(line.clone())).collect();
    if is_renewed {
        return Ok(fs::write(root.join(LISTING), found)?);
    }
    let kept = fs::read_to_string(root.join(LISTING))?;
    let [old, new] = [&kept, &found].map(|text| text.lines().collect::<BTreeSet<_>>());
    old.difference(&new).for_each(|line| eprintln!("- {line}"));
    new.difference(&old).for_each(|line| eprintln!("+ {line}"));
    ensure!(
        old == new,
        "the public API differs from {LISTING}: if no program can break, run `cargo xtask api --renew`"
    );
    Ok(())
}
