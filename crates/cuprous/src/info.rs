//! A description of the installation.

use std::env::consts::{ARCH, OS};

use cuprous_compiler::ptx::Target;
use cuprous_cuda::diagnosis::{JIT_SWITCHES, VISIBLE_DEVICES};
use cuprous_cuda::system::without_password;
use cuprous_cuda::toolkit::{self, IfAbsent, Library};
use cuprous_cuda::{CudaVersion, Driver};

use crate::__command::Progress::{self, Line, Step};
use crate::__command::Stage;
use crate::device::DUMP_VARIABLE;
use crate::device::choice::{self, DEVICE_VARIABLE, TARGET_VARIABLE};

/// Those of other programs that change what cuprous finds or runs.
const FOREIGN_VARIABLES: &str = "CUDA_DEVICE_ORDER CUDA_FORCE_PTX_JIT CUDA_LAUNCH_BLOCKING CUDA_MODULE_LOADING \
    CUDA_CACHE_DISABLE CUDA_CACHE_PATH CUDA_HOME CUDA_PATH CONDA_PREFIX VIRTUAL_ENV LD_LIBRARY_PATH LD_PRELOAD \
    NVIDIA_VISIBLE_DEVICES NVIDIA_DRIVER_CAPABILITIES SSL_CERT_FILE";

/// Describes the installation: cuprous, the variables that matter, the driver, each GPU, and each of NVIDIA's
/// libraries. Where something is missing or broken, it says why. The text is for people, and may change.
///
/// It loads the libraries that it finds, to ask for their versions. It downloads nothing, and opens no GPU.
///
/// ```
/// println!("{}", cuprous::versioninfo());
/// ```
pub fn versioninfo() -> String {
    let mut lines = Vec::new();
    describe(&mut |progress| {
        if let Line(line) = progress {
            lines.push(line);
        }
    });
    lines.join("\n")
}

/// [`versioninfo`], line by line.
pub fn describe(tell: &mut dyn FnMut(Progress)) {
    tell(Line(format!("cuprous {} on {OS} {ARCH}", env!("CARGO_PKG_VERSION"))));
    variables().for_each(|line| tell(Line(line)));
    tell(Step(Stage::new("starting the driver")));
    if let Err(cause) = describe_driver(tell) {
        tell(Line(format!("no GPU: {cause}")));
    }
    match toolkit::current_set() {
        Ok(set) => tell(Line(format!("libraries: {set}"))),
        Err(finding) => return tell(Line(format!("libraries: {}", finding.cause))),
    }
    for library in Library::ALL {
        let title = library.title();
        tell(Step(Stage::new(format!("loading {title}"))));
        tell(Line(match toolkit::load(library, IfAbsent::Leave) {
            Ok(Some(loaded)) => {
                let version = loaded.version().unwrap_or_else(|| "of unknown version".into());
                format!("  {title} {version}: {}", loaded.path.display())
            }
            Ok(None) => format!("  {title}: downloaded when it is first used"),
            Err(finding) if finding.code == "cuda-version-unknown" => format!("  {title}: not found"),
            Err(finding) => format!("  {title}: {}", finding.cause),
        }));
    }
    toolkit::warning().into_iter().for_each(|warning| tell(Line(format!("warning: {warning}"))));
}

fn variables() -> impl Iterator<Item = String> {
    let own = [DEVICE_VARIABLE, TARGET_VARIABLE, DUMP_VARIABLE, crate::profile::TIMER_VARIABLE]
        .into_iter()
        .chain(toolkit::VARIABLES);
    let names = own.chain([VISIBLE_DEVICES]).chain(JIT_SWITCHES).chain(FOREIGN_VARIABLES.split_whitespace());
    // On Windows the spellings in lower case are the same variables.
    let proxies = toolkit::PROXY_VARIABLES.into_iter().chain(["NO_PROXY", "no_proxy"]);
    names.chain(proxies.filter(|name| !cfg!(windows) || name.ends_with("PROXY"))).filter_map(|name| {
        let value = std::env::var_os(name)?.display().to_string();
        let is_url = ["_URL", "_PROXY", "_proxy"].iter().any(|ending| name.ends_with(ending));
        Some(format!("{name}={}", if is_url { without_password(&value) } else { value }))
    })
}

/// As in `580.65.06 for CUDA 13.0, /usr/lib/libcuda.so.580.65.06`.
pub(crate) fn driver_summary(driver: &Driver) -> String {
    let release = driver.release().map_or(String::new(), |release| format!("{release} "));
    format!("{release}for CUDA {}, {}", driver.version(), driver.location().display())
}

fn describe_driver(tell: &mut dyn FnMut(Progress)) -> cuprous_cuda::Result<()> {
    let driver = Driver::get()?;
    let cuda @ CudaVersion { major, minor } = driver.version();
    tell(Line(format!("driver: {}", driver_summary(driver))));
    if let Some((major, minor)) = Target::newest_isa((major, minor)) {
        tell(Line(format!("PTX: up to {major}.{minor}")));
    }
    for ordinal in 0..driver.gpu_count()? {
        let gpu = driver.properties(ordinal)?;
        let ((major, minor), gibibytes) = (gpu.capability, gpu.memory_bytes as f64 / f64::from(1 << 30));
        let target = match choice::target(cuda, &gpu) {
            Ok(target) => format!("PTX {}.{} for {target}", target.isa().0, target.isa().1),
            Err(cause) => cause.to_string(),
        };
        tell(Line(format!(
            "cuda:{ordinal}: {}, capability {major}.{minor}, {gibibytes:.1} GiB, {target}",
            gpu.name
        )));
    }
    Ok(())
}
