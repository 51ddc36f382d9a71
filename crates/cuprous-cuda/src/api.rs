//! The table of driver functions.
//!
//! Each is bound by its exact exported name, in the oldest revision that CUDA 11 has. The bare names
//! of `_v2` functions are a 32-bit ABI, and `cuGetProcAddress` varies signatures with the version.

use std::ffi::{c_char, c_int, c_uint, c_ulonglong, c_void};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use libloading::Library;

use crate::sys::{
    CaptureStatus, ConditionalNode, Context, Device, DeviceAddress, Event, Function, Graph, GraphEdgeData,
    GraphExec, GraphNode, JitOption, KernelLibrary, LibraryOption, MapFill, MapInterleave, MapPromotion,
    MapSwizzle, MapType, MemAccessDesc, MemPoolProps, MemoryPool, Module, Stream, TensorMap,
};
use crate::{Error, Result, Status, diagnosis, search};

static API: OnceLock<Result<Api>> = OnceLock::new();

/// The driver's library, loaded but perhaps not initialised.
#[derive(Debug)]
pub(crate) struct Api {
    library: &'static Library,
    location: PathBuf,
    symbols: Symbols,
}

impl Api {
    pub(crate) fn get() -> Result<&'static Api> {
        let load = || {
            let (library, location) =
                search::CUDA.load().map_err(|failure| diagnosis::unloadable(&failure))?;
            Ok(Api { library, location, symbols: Symbols::default() })
        };
        API.get_or_init(load).as_ref().map_err(Error::clone)
    }

    pub(crate) fn if_loaded() -> Option<&'static Api> {
        API.get()?.as_ref().ok()
    }

    pub(crate) fn location(&self) -> &Path {
        &self.location
    }

    /// Not generic, so that it is compiled once and not for each signature.
    #[inline]
    fn resolve(&self, slot: &OnceLock<Option<Symbol>>, symbol: &'static str) -> Result<Symbol> {
        // SAFETY: it is a function, which is called only with its own type, and the library is never unloaded.
        let look_up = || unsafe { self.library.get::<Symbol>(symbol) }.ok().map(|function| *function);
        slot.get_or_init(look_up)
            .ok_or_else(|| Error::MissingSymbol { symbol, location: self.location.clone() })
    }
}

/// A function of any signature.
pub(crate) type Symbol = unsafe extern "system" fn();

/// Gives [`Api`] a method for each function. It is as unsafe as the function, and turns the status
/// into a `Result`, so that none can go unread.
macro_rules! driver_functions {
    ($(fn $name:ident($($argument:ident: $type:ty),* $(,)?);)*) => {
        #[allow(non_snake_case)]
        #[derive(Debug, Default)]
        struct Symbols {
            $($name: OnceLock<Option<Symbol>>,)*
        }

        #[allow(non_snake_case, clippy::too_many_arguments)]
        impl Api {$(
            #[inline]
            pub(crate) unsafe fn $name(&self, $($argument: $type),*) -> Result<()> {
                let function = stringify!($name);
                type Typed = unsafe extern "system" fn($($type),*) -> Status;
                let symbol = self.resolve(&self.symbols.$name, function)?;
                // SAFETY: the signature is that of `cuda.h`, and the caller vouches for the arguments.
                match unsafe { std::mem::transmute::<Symbol, Typed>(symbol)($($argument),*) } {
                    Status::SUCCESS => Ok(()),
                    status => Err(Error::Call { function, status }),
                }
            }
        )*}

        #[cfg(test)]
        pub(crate) fn declarations() -> crate::libraries::Declarations {
            crate::libraries::Declarations {
                headers: &[],
                status: "CUresult",
                constants: crate::sys::CONSTANTS.into(),
                structs: vec![
                    ("CUmemPoolProps", size_of::<MemPoolProps>(), Vec::new()),
                    ("CUmemAccessDesc", size_of::<MemAccessDesc>(), Vec::new()),
                ],
                functions: vec![$((stringify!($name), vec![$(stringify!($type)),*])),*],
            }
        }
    };
}

driver_functions! {
    fn cuInit(flags: c_uint);
    fn cuDriverGetVersion(version: *mut c_int);
    fn cuGetErrorName(status: Status, name: *mut *const c_char);
    fn cuGetErrorString(status: Status, text: *mut *const c_char);

    fn cuDeviceGet(device: *mut Device, ordinal: c_int);
    fn cuDeviceGetAttribute(value: *mut c_int, attribute: c_int, device: Device);
    fn cuDeviceGetCount(count: *mut c_int);
    fn cuDeviceGetName(name: *mut c_char, capacity: c_int, device: Device);
    fn cuDeviceGetPCIBusId(id: *mut c_char, capacity: c_int, device: Device);
    fn cuDeviceCanAccessPeer(can: *mut c_int, device: Device, peer: Device);
    fn cuDeviceTotalMem_v2(bytes: *mut usize, device: Device);

    fn cuDevicePrimaryCtxRetain(context: *mut Context, device: Device);
    fn cuCtxGetCurrent(context: *mut Context);
    fn cuCtxSetCurrent(context: Context);
    fn cuCtxEnablePeerAccess(peer: Context, flags: c_uint);
    fn cuCtxGetStreamPriorityRange(least: *mut c_int, greatest: *mut c_int);

    fn cuModuleLoadDataEx(
        module: *mut Module, image: *const c_void, count: c_uint, options: *mut JitOption, values: *mut *mut c_void,
    );
    fn cuModuleGetFunction(function: *mut Function, module: Module, name: *const c_char);
    fn cuFuncGetAttribute(value: *mut c_int, attribute: c_int, function: Function);
    fn cuFuncSetAttribute(function: Function, attribute: c_int, value: c_int);
    fn cuLaunchKernel(
        function: Function,
        blocks_x: c_uint, blocks_y: c_uint, blocks_z: c_uint,
        threads_x: c_uint, threads_y: c_uint, threads_z: c_uint,
        shared_bytes: c_uint, stream: Stream, params: *mut *mut c_void, extra: *mut *mut c_void,
    );
    fn cuLaunchCooperativeKernel(
        function: Function,
        blocks_x: c_uint, blocks_y: c_uint, blocks_z: c_uint,
        threads_x: c_uint, threads_y: c_uint, threads_z: c_uint,
        shared_bytes: c_uint, stream: Stream, params: *mut *mut c_void,
    );
    fn cuOccupancyMaxActiveBlocksPerMultiprocessor(
        blocks: *mut c_int, function: Function, threads: c_int, shared_bytes: usize,
    );

    fn cuStreamCreateWithPriority(stream: *mut Stream, flags: c_uint, priority: c_int);
    fn cuStreamDestroy_v2(stream: Stream);
    fn cuStreamSynchronize(stream: Stream);
    fn cuStreamWaitEvent(stream: Stream, event: Event, flags: c_uint);
    fn cuEventCreate(event: *mut Event, flags: c_uint);
    fn cuEventDestroy_v2(event: Event);
    fn cuEventRecord(event: Event, stream: Stream);
    fn cuEventQuery(event: Event);
    fn cuEventSynchronize(event: Event);
    fn cuEventElapsedTime(milliseconds: *mut f32, start: Event, end: Event);

    fn cuStreamBeginCapture_v2(stream: Stream, mode: c_int);
    fn cuStreamEndCapture(stream: Stream, graph: *mut Graph);
    fn cuGraphInstantiate_v2(
        executable: *mut GraphExec, graph: Graph, culprit: *mut GraphNode, log: *mut c_char, capacity: usize,
    );
    fn cuGraphLaunch(executable: GraphExec, stream: Stream);
    fn cuGraphDestroy(graph: Graph);
    fn cuGraphExecDestroy(executable: GraphExec);

    fn cuMemAlloc_v2(address: *mut DeviceAddress, bytes: usize);
    fn cuMemAllocManaged(address: *mut DeviceAddress, bytes: usize, flags: c_uint);
    fn cuMemPrefetchAsync(address: DeviceAddress, bytes: usize, to: Device, stream: Stream);
    fn cuMemFree_v2(address: DeviceAddress);
    fn cuMemGetInfo_v2(free: *mut usize, total: *mut usize);
    fn cuMemHostAlloc(host: *mut *mut c_void, bytes: usize, flags: c_uint);
    fn cuMemHostGetDevicePointer_v2(address: *mut DeviceAddress, host: *mut c_void, flags: c_uint);
    fn cuMemFreeHost(host: *mut c_void);
    fn cuMemcpyHtoDAsync_v2(dst: DeviceAddress, src: *const c_void, bytes: usize, stream: Stream);
    fn cuMemcpyDtoHAsync_v2(dst: *mut c_void, src: DeviceAddress, bytes: usize, stream: Stream);
    fn cuMemcpyAsync(dst: DeviceAddress, src: DeviceAddress, bytes: usize, stream: Stream);
    fn cuMemcpyPeerAsync(
        dst: DeviceAddress, dst_context: Context, src: DeviceAddress, src_context: Context, bytes: usize, stream: Stream,
    );
    fn cuMemsetD8Async(dst: DeviceAddress, value: u8, bytes: usize, stream: Stream);

    // From CUDA 11.2.
    fn cuMemPoolCreate(pool: *mut MemoryPool, properties: *const MemPoolProps);
    fn cuMemPoolSetAttribute(pool: MemoryPool, attribute: c_int, value: *mut c_void);
    fn cuMemPoolGetAttribute(pool: MemoryPool, attribute: c_int, value: *mut c_void);
    fn cuMemPoolSetAccess(pool: MemoryPool, grants: *const MemAccessDesc, count: usize);
    fn cuMemPoolTrimTo(pool: MemoryPool, bytes_to_keep: usize);
    fn cuMemAllocFromPoolAsync(address: *mut DeviceAddress, bytes: usize, pool: MemoryPool, stream: Stream);
    fn cuMemFreeAsync(address: DeviceAddress, stream: Stream);

    // From CUDA 11.3.
    fn cuStreamGetCaptureInfo_v2(
        stream: Stream, status: *mut CaptureStatus, id: *mut u64, graph: *mut Graph, last: *mut *const GraphNode, count: *mut usize,
    );
    fn cuStreamUpdateCaptureDependencies(stream: Stream, nodes: *mut GraphNode, count: usize, flags: c_uint);

    // From CUDA 11.4.
    fn cuGraphInstantiateWithFlags(executable: *mut GraphExec, graph: Graph, flags: c_ulonglong);

    // From CUDA 12.0.
    fn cuLibraryLoadData(
        library: *mut KernelLibrary, image: *const c_void, options: *mut JitOption, values: *mut *mut c_void, count: c_uint,
        own_options: *mut LibraryOption, own_values: *mut *mut c_void, own_count: c_uint,
    );
    fn cuLibraryGetModule(module: *mut Module, library: KernelLibrary);
    fn cuLibraryUnload(library: KernelLibrary);
    fn cuTensorMapEncodeTiled(
        map: *mut TensorMap, ty: MapType, rank: c_uint, start: *mut c_void, lens: *const u64, pitches: *const u64, tile: *const c_uint,
        steps: *const c_uint, interleave: MapInterleave, swizzle: MapSwizzle, promotion: MapPromotion, fill: MapFill,
    );

    // From CUDA 12.3.
    fn cuStreamBeginCaptureToGraph(
        stream: Stream, graph: Graph, after: *const GraphNode, edges: *const GraphEdgeData, count: usize, mode: c_int,
    );
    fn cuGraphConditionalHandleCreate(handle: *mut u64, graph: Graph, context: Context, default: c_uint, flags: c_uint);
    fn cuGraphAddNode(node: *mut GraphNode, graph: Graph, after: *const GraphNode, count: usize, params: *mut ConditionalNode);

    // From CUDA 12.4.
    fn cuFuncGetParamInfo(function: Function, index: usize, offset: *mut usize, bytes: *mut usize);
}
