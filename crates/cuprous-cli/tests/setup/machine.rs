//! A fake machine: a tree of system files, the mock under a driver's name, and the variables of its processes.

use std::collections::BTreeMap;
use std::env::consts::{ARCH, DLL_PREFIX, DLL_SUFFIX};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::LazyLock;
use std::{env, fs};

use tempfile::TempDir;

use crate::programs;

/// No code page of eight bits has all these letters.
pub(crate) const HOME: &str = "home/Çağrı Şen";
pub(crate) const CARD: &str = "sys/bus/pci/devices/01.0";
pub(crate) const DRIVER_FOLDER: &str = if cfg!(windows) { "System32" } else { "usr/lib/nvidia" };
pub(crate) const DRIVER: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
const NVML: &str = if cfg!(windows) { "nvml.dll" } else { "libnvidia-ml.so.1" };

/// It must list every code.
pub(crate) const MANUAL: &str = include_str!("../../../../docs/troubleshooting.md");

/// Cargo builds it beside the test.
pub(crate) static MOCK: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let name = format!("{DLL_PREFIX}mock_nvidia{DLL_SUFFIX}");
    fs::read(env::current_exe().unwrap().with_file_name(name)).expect("the mock is built")
});

pub(crate) struct Machine {
    root: TempDir,
    variables: BTreeMap<String, OsString>,
    /// Text that differs from run to run, and what stands for it.
    masks: Vec<(String, &'static str)>,
    transcript: String,
}

impl Machine {
    /// With one GPU of compute capability 9.0, and a driver for CUDA 13.
    pub(crate) fn working() -> Self {
        let root = tempfile::tempdir_in(cuprous_cuda::system::real(&env::temp_dir())).unwrap();
        let masks = vec![
            (root.path().display().to_string(), ""),
            (format!("-{ARCH}/"), "-ARCH/"),
            (format!("on linux-{ARCH}"), "on linux-ARCH"),
            (format!(" {ARCH}"), " ARCH"),
        ];
        let mut machine = Self { root, variables: BTreeMap::new(), masks, transcript: String::new() };
        // Windows and qemu need these to start a process.
        for name in ["SYSTEMROOT", "QEMU_LD_PREFIX"] {
            machine.pass_on(name);
        }
        machine.set_path("CUPROUS_FAKE_MACHINE", "").write(&format!("{HOME}/notes"), "");
        machine.write(&format!("{CARD}/vendor"), "0x10de\n").write(&format!("{CARD}/class"), "0x030200\n");
        machine
            .write("sys/bus/pci/devices/00.0/vendor", "0x8086\n")
            .write("sys/bus/pci/devices/00.0/class", "0x030000\n");
        machine.write(&format!("{DRIVER_FOLDER}/{NVML}"), &*MOCK);
        if cfg!(windows) {
            machine.set_path("USERPROFILE", HOME).set_path("LOCALAPPDATA", &format!("{HOME}/AppData/Local"));
            machine.write(&format!("{DRIVER_FOLDER}/{DRIVER}"), &*MOCK);
        } else {
            machine
                .set_path("HOME", HOME)
                .install_driver(DRIVER_FOLDER, "580.65.06")
                .link("../nvidia", &format!("{CARD}/driver"));
            let version = "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  580.65.06  Release Build\nGCC version: 12.2.0";
            machine.write("proc/driver/nvidia/version", version);
            machine.write("dev/nvidiactl", "").write("dev/nvidia0", "").write("dev/nvidia-uvm", "");
        }
        machine
    }

    pub(crate) fn path(&self, relative: &str) -> PathBuf {
        relative
            .split('/')
            .filter(|part| !part.is_empty())
            .fold(self.root.path().into(), |path, part| path.join(part))
    }

    pub(crate) fn write(&mut self, relative: &str, contents: impl AsRef<[u8]>) -> &mut Self {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        fs::write(self.path(relative), contents).unwrap();
        self
    }

    pub(crate) fn delete(&mut self, relative: &str) -> &mut Self {
        fs::remove_file(self.path(relative)).or_else(|_| fs::remove_dir_all(self.path(relative))).unwrap();
        self
    }

    /// Only the cases for Linux have links.
    pub(crate) fn link(&mut self, _target: &str, relative: &str) -> &mut Self {
        _ = fs::remove_file(self.path(relative));
        #[cfg(unix)]
        std::os::unix::fs::symlink(_target, self.path(relative)).unwrap();
        self
    }

    /// Puts a Linux driver first on the library path.
    pub(crate) fn install_driver(&mut self, folder: &str, release: &str) -> &mut Self {
        let real = format!("libcuda.so.{release}");
        self.write(&format!("{folder}/{real}"), &*MOCK).link(&real, &format!("{folder}/{DRIVER}"));
        self.put_first(folder)
    }

    /// On the library path.
    pub(crate) fn put_first(&mut self, folder: &str) -> &mut Self {
        let name = cuprous_cuda::system::LIBRARY_PATH;
        let rest = self.variables.get(name).into_iter().flat_map(env::split_paths);
        let list = env::join_paths([self.path(folder)].into_iter().chain(rest)).unwrap();
        self.set(name, list)
    }

    pub(crate) fn set(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.variables.insert(name.into(), value.as_ref().into());
        self
    }

    pub(crate) fn set_path(&mut self, name: &str, relative: &str) -> &mut Self {
        self.set(name, self.path(relative))
    }

    pub(crate) fn pass_on(&mut self, name: &str) {
        self.variables.extend(env::var_os(name).map(|value| (name.into(), value)));
    }

    pub(crate) fn unset(&mut self, name: &str) -> &mut Self {
        self.variables.remove(name);
        self
    }

    pub(crate) fn mask(&mut self, text: impl ToString, with: &'static str) -> &mut Self {
        self.masks.push((text.to_string(), with));
        self
    }

    /// Adds to the snapshot.
    pub(crate) fn note(&mut self, text: &str) -> &mut Self {
        self.transcript += &format!("{}\n", text.trim_end());
        self
    }

    pub(crate) fn transcript(&self) -> String {
        let masked =
            self.masks.iter().fold(self.transcript.clone(), |text, (old, new)| text.replace(old, new));
        if cfg!(windows) { masked.replace('\r', "") } else { masked }
    }

    fn process(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(&self.variables)
            .current_dir(self.path(HOME))
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    /// `cuprous` with those arguments.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = self.process(env!("CARGO_BIN_EXE_cuprous").as_ref());
        command.args(arguments.split(' '));
        command
    }

    fn program_output(&self, name: &str) -> Output {
        finish(self.process(&env::current_exe().unwrap()).env(programs::VARIABLE, name))
    }

    /// Adds what a process said to the snapshot, and gives that.
    pub(crate) fn record(&mut self, title: &str, output: &Output) -> String {
        let text = String::from_utf8_lossy(&[&output.stderr[..], &output.stdout].concat()).into_owned();
        self.note(&format!("$ {title}\n{text}(exit {})", output.status.code().unwrap_or(-1))).note("");
        text
    }

    pub(crate) fn run(&mut self, arguments: &str) -> String {
        let output = finish(&mut self.command(arguments));
        self.record(&format!("cuprous {arguments}"), &output)
    }

    /// One of `programs`.
    pub(crate) fn program(&mut self, name: &str) -> String {
        self.record(name, &self.program_output(name))
    }

    /// Runs the doctor, which must find just those `codes`. Gives each finding as an error prints it.
    #[track_caller]
    pub(crate) fn doctor(&mut self, arguments: &str, gpu_usable: bool, codes: &[&str]) -> Vec<String> {
        let text = self.run(&format!("doctor{arguments}"));
        assert!(
            text.lines().map(|line| line.len().div_ceil(80).max(1)).sum::<usize>() <= 24,
            "more than a screen:\n{text}"
        );
        let output = self.command(&format!("doctor --json{arguments}")).output().unwrap();
        let json: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(
            (json["gpu_usable"].as_bool(), output.status.code()),
            (Some(gpu_usable), Some(i32::from(!gpu_usable))),
            "{text}"
        );
        let findings = json["findings"].as_array().unwrap();
        assert_eq!(
            findings.iter().map(|finding| finding["code"].as_str().unwrap()).collect::<Vec<_>>(),
            codes,
            "{text}"
        );
        assert!(
            codes.iter().all(|code| MANUAL.contains(&format!("`{code}`"))),
            "the manual lacks one of {codes:?}"
        );
        findings
            .iter()
            .map(|finding| {
                format!("{}; {}", finding["cause"].as_str().unwrap(), finding["fix"].as_str().unwrap())
            })
            .collect()
    }

    /// The doctor, `functional`, `Device::cuda` and `Device::auto` must all give the one diagnosis.
    #[track_caller]
    pub(crate) fn fails_with(&mut self, code: &str) -> &mut Self {
        let [reason] = &self.doctor("", false, &[code])[..] else { unreachable!() };
        let Output { stdout, stderr, .. } = self.program_output("devices");
        assert_eq!(
            String::from_utf8_lossy(&stdout),
            format!("functional: {reason}\ncuda: {reason}\nauto: cpu\nauto: cpu\n")
        );
        assert_eq!(
            String::from_utf8_lossy(&stderr),
            format!("cuprous: running on the CPU, since {reason}\n")
        );
        self
    }
}

/// Under qemu, the emulator's own loader also tries `LD_PRELOAD`, and its complaints are left out.
fn finish(command: &mut Command) -> Output {
    let output = command.output().unwrap();
    let lines = output.stderr.split_inclusive(|&byte| byte == b'\n');
    let stderr = lines.filter(|line| !line.starts_with(b"ERROR: ld.so:")).flatten().copied().collect();
    Output { stderr, ..output }
}
