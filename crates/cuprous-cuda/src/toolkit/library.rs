//! The libraries, and what their files are called.

use super::Major;

/// One of NVIDIA's libraries. Each comes after those that it needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs, reason = "each has NVIDIA's name")]
pub enum Library {
    NvJitLink,
    Nvrtc,
    Cublas,
    Cusparse,
    Cusolver,
    Cufft,
    Curand,
    Cupti,
    Cudnn,
    Nccl,
}

/// How a library tells its version.
#[derive(Clone, Copy)]
pub(super) enum VersionCall {
    /// `(libraryPropertyType, int *)`.
    Property,
    /// `(int *major, int *minor)`.
    Pair,
    /// `(int *)`, with two decimal digits for each of the last two parts.
    Packed,
}

impl Library {
    /// In order.
    pub const ALL: [Self; 10] = {
        use Library::*;
        [NvJitLink, Nvrtc, Cublas, Cusparse, Cusolver, Cufft, Curand, Cupti, Cudnn, Nccl]
    };

    /// As NVIDIA writes it.
    pub fn title(self) -> &'static str {
        self.facts().0
    }

    /// In lower case.
    pub fn name(self) -> String {
        self.title().to_ascii_lowercase()
    }

    pub(super) fn version_call(self) -> (&'static str, VersionCall) {
        (self.facts().1, self.facts().2)
    }

    /// With those that it links, or loads by name.
    fn facts(self) -> (&'static str, &'static str, VersionCall, &'static [Self]) {
        use {Library::*, VersionCall::*};
        match self {
            NvJitLink => ("nvJitLink", "nvJitLinkVersion", Pair, &[]),
            Nvrtc => ("NVRTC", "nvrtcVersion", Pair, &[]),
            Cublas => ("cuBLAS", "cublasGetProperty", Property, &[Nvrtc]),
            Cusparse => ("cuSPARSE", "cusparseGetProperty", Property, &[NvJitLink]),
            Cusolver => ("cuSOLVER", "cusolverGetProperty", Property, &[NvJitLink, Nvrtc, Cublas, Cusparse]),
            Cufft => ("cuFFT", "cufftGetProperty", Property, &[NvJitLink, Nvrtc]),
            Curand => ("cuRAND", "curandGetProperty", Property, &[]),
            Cupti => ("CUPTI", "cuptiGetVersion", Packed, &[]),
            Cudnn => ("cuDNN", "cudnnGetProperty", Property, &[Nvrtc, Cublas]),
            Nccl => ("NCCL", "ncclGetVersion", Packed, &[]),
        }
    }

    /// What it needs, and then itself.
    pub(super) fn with_needs(self, major: Major) -> impl Iterator<Item = Self> {
        self.facts().3.iter().copied().filter(move |need| need.exists_in(major)).chain([self])
    }

    pub(super) fn exists_in(self, major: Major) -> bool {
        self != Self::NvJitLink || major != Major::Cuda11
    }

    /// These are released together, and only work with each other. The rest suit any set of their major version.
    pub(super) fn is_core(self) -> bool {
        self < Self::Cupti
    }

    /// Whether its file has another name in each major version.
    pub(super) fn tells_major(self) -> bool {
        matches!(self, Self::NvJitLink | Self::Nvrtc | Self::Cublas | Self::Cufft)
    }

    /// How the name of its main file starts.
    pub(super) fn file(self, major: Major) -> String {
        let cuda = major.number();
        let (stem, number) = match self {
            Self::NvJitLink if cfg!(windows) => return format!("nvJitLink_{cuda}"),
            Self::Cupti if cfg!(windows) => return "cupti64_".into(),
            Self::NvJitLink => ("nvJitLink".into(), cuda),
            Self::Nvrtc | Self::Cublas | Self::Cupti => (self.name(), cuda),
            Self::Cusparse => (self.name(), cuda.min(12)),
            Self::Cusolver => (self.name(), cuda.max(12) - 1),
            Self::Cufft => (self.name(), cuda - 1),
            Self::Curand => (self.name(), 10),
            Self::Cudnn => (self.name(), 9),
            Self::Nccl => (self.name(), 2),
        };
        file_name(&stem, number)
    }

    /// The same for the files that it would load by name, and so might take from another set. They are in order.
    pub(super) fn companions(self, major: Major) -> Vec<String> {
        let parts =
            ["graph", "ops", "cnn", "adv", "engines_precompiled", "engines_runtime_compiled", "heuristic"];
        match self {
            Self::Nvrtc => vec![file_name("nvrtc-builtins", major.number())],
            Self::Cublas => vec![file_name("cublasLt", major.number())],
            Self::Cupti => vec![if cfg!(windows) { "nvperf_host.dll" } else { "libnvperf_host.so" }.into()],
            Self::Cudnn => parts.map(|part| file_name(&format!("cudnn_{part}"), 9)).into(),
            _ => Vec::new(),
        }
    }
}

fn file_name(stem: &str, number: u32) -> String {
    if cfg!(windows) { format!("{stem}64_{number}") } else { format!("lib{stem}.so.{number}") }
}
