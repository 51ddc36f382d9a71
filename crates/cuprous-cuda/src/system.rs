//! The machine's files and variables.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

/// The variable that lists the folders in which the loader looks first.
pub const LIBRARY_PATH: &str = if cfg!(windows) { "PATH" } else { "LD_LIBRARY_PATH" };

/// The value of a variable. An empty one counts as unset.
pub fn setting(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

/// The folder that a variable names. No shell expands a `~` that is in quotes, or in a job's or a service's file.
pub(crate) fn folder_setting(name: &str) -> Option<PathBuf> {
    let folder = PathBuf::from(setting(name)?);
    Some(
        folder
            .strip_prefix("~")
            .ok()
            .zip(env::home_dir())
            .map_or(folder.clone(), |(rest, home)| home.join(rest)),
    )
}

/// The folders that a variable such as `PATH` lists.
pub(crate) fn folders_in(variable: &str) -> Vec<PathBuf> {
    setting(variable).iter().flat_map(env::split_paths).collect()
}

/// `url` with stars in place of any user name and password.
pub fn without_password(url: &str) -> String {
    let start = url.find("://").map_or(0, |scheme| scheme + "://".len());
    url.rfind('@')
        .filter(|&at| at >= start)
        .map_or_else(|| url.into(), |at| format!("{}***{}", &url[..start], &url[at..]))
}

/// The folder that tests put in place of the root.
pub(crate) fn fake_root() -> Option<PathBuf> {
    cfg!(feature = "fake-machine").then(|| setting("CUPROUS_FAKE_MACHINE")).flatten().map(PathBuf::from)
}

/// Where that absolute path of the system is.
pub(crate) fn path(absolute: &str) -> PathBuf {
    fake_root().map_or_else(|| absolute.into(), |root| root.join(absolute.trim_start_matches('/')))
}

pub(crate) fn exists(absolute: &str) -> bool {
    path(absolute).exists()
}

pub(crate) fn text(file: impl AsRef<Path>) -> Option<String> {
    fs::read(file).ok().map(|bytes| String::from_utf8_lossy(&bytes).trim().into())
}

/// What `folder` holds under names that start with `prefix`, in order.
pub(crate) fn entries(folder: impl AsRef<Path>, prefix: &str) -> Vec<PathBuf> {
    let all = fs::read_dir(folder).into_iter().flatten().flatten();
    let chosen = all.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes()));
    let mut paths: Vec<PathBuf> = chosen.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// The last part of `path`, for matching against names of our own.
pub(crate) fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

/// `path` with its links followed. On Windows that would only add a prefix.
pub fn real(path: &Path) -> PathBuf {
    path.canonicalize().ok().filter(|_| cfg!(unix)).unwrap_or_else(|| path.into())
}

pub(crate) fn is_same_file(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

pub(crate) fn is_jetson() -> bool {
    exists("/etc/nv_tegra_release")
}

pub(crate) fn is_wsl() -> bool {
    let release = text(path("/proc/sys/kernel/osrelease")).unwrap_or_default();
    exists("/dev/dxg") || release.to_ascii_lowercase().contains("microsoft")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passwords_are_hidden() {
        assert_eq!(
            without_password("https://me:p@ss/1@example.org/simple"),
            "https://***@example.org/simple"
        );
        assert_eq!(without_password("me:secret@proxy:3128"), "***@proxy:3128");
        assert_eq!(without_password("https://example.org"), "https://example.org");
    }
}
