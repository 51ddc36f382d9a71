//! Containers that were started without what a GPU needs.

use crate::Finding;
use crate::system::{self, exists, setting};

const CAPABILITIES: &str = "NVIDIA_DRIVER_CAPABILITIES";

#[derive(Clone, Copy)]
pub(super) enum Container {
    Apptainer,
    Kubernetes,
    Podman,
    Docker,
}

impl Container {
    pub(super) fn detect() -> Option<Self> {
        let signs = [
            (Self::Apptainer, exists("/.singularity.d")),
            (Self::Kubernetes, setting("KUBERNETES_SERVICE_HOST").is_some()),
            (Self::Podman, exists("/run/.containerenv")),
            (Self::Docker, exists("/.dockerenv")),
        ];
        signs.into_iter().find(|&(_, is_there)| is_there && cfg!(target_os = "linux")).map(|(kind, _)| kind)
    }

    pub(super) fn lacks_gpus(self) -> Finding {
        let fix = match self {
            Self::Apptainer => "start it with `--nv`",
            Self::Kubernetes => "give it `nvidia.com/gpu: 1` under `resources.limits`",
            Self::Podman => {
                "start it with `--device nvidia.com/gpu=all`; the host needs the NVIDIA Container Toolkit"
            }
            Self::Docker => "start it with `--gpus all`; the host needs the NVIDIA Container Toolkit",
        };
        Finding::new("container-without-gpus", "this container was given no GPU", fix)
    }

    /// It has the devices, but not the driver's library.
    pub(super) fn lacks_library(self) -> Finding {
        let capabilities = system::setting(CAPABILITIES);
        let computes = |list: &str| list.split(',').any(|name| ["all", "compute"].contains(&name.trim()));
        match capabilities.filter(|list| !computes(&list.to_string_lossy())) {
            Some(list) => Finding::new(
                "container-without-compute",
                format!("{CAPABILITIES} is {list:?}, so this container was not given the CUDA driver"),
                format!(
                    "start it with {CAPABILITIES}=compute,utility in its environment, as by `docker run -e`"
                ),
            ),
            None => {
                Finding { cause: "this container was not given the CUDA driver".into(), ..self.lacks_gpus() }
            }
        }
    }
}
