//! A GPU and its primary context.

use std::sync::{Mutex, Weak};

use crate::api::Api;
use crate::pinned::PinnedPool;
use crate::pool::Pool;
use crate::{Budget, Driver, Properties, Result, Status, Stream, diagnosis, fork, lock, sys};

/// An open GPU. It uses the primary context, which other CUDA code in the process shares.
#[derive(Debug)]
pub struct Gpu {
    driver: &'static Driver,
    ordinal: usize,
    properties: Properties,
    pub(crate) device: sys::Device,
    pub(crate) context: sys::Context,
    pub(crate) pool: Option<Pool>,
    pub(crate) budget: Budget,
    pub(crate) pinned: PinnedPool,
    /// Those that we made, and so may wait for at any time.
    pub(crate) streams: Mutex<Vec<Weak<Stream>>>,
    /// The ordinals of the GPUs that it has tried to reach directly.
    pub(crate) peers: Mutex<Vec<usize>>,
}

impl Gpu {
    /// Opens a GPU for the rest of the process. Each ordinal has one `Gpu`.
    pub fn open(ordinal: usize) -> Result<&'static Gpu> {
        static OPEN: Mutex<Vec<&'static Gpu>> = Mutex::new(Vec::new());
        let mut open = lock(&OPEN);
        if let Some(gpu) = open.iter().find(|gpu| gpu.ordinal == ordinal) {
            return Ok(gpu);
        }
        // A failure is not remembered: a busy GPU may come free.
        let gpu = Box::leak(Box::new(Gpu::retain(Driver::get()?, ordinal)?));
        open.push(gpu);
        Ok(gpu)
    }

    fn retain(driver: &'static Driver, ordinal: usize) -> Result<Gpu> {
        let device = driver.device(ordinal)?;
        let properties = Properties::query(driver, device)?;
        let mut context = sys::Context::NULL;
        // SAFETY: the output is a live local.
        match unsafe { driver.api.cuDevicePrimaryCtxRetain(&mut context, device) } {
            Err(error) if error.status() == Some(Status::DEVICE_UNAVAILABLE) => {
                return Err(diagnosis::unavailable().into());
            }
            Err(error) if error.is_out_of_memory() => return Err(diagnosis::full().into()),
            retained => retained?,
        }
        let (pool, budget, pinned, streams, peers) = Default::default();
        let gpu = Gpu { driver, ordinal, properties, device, context, pool, budget, pinned, streams, peers };
        Ok(Gpu { pool: Pool::create(&gpu)?, ..gpu })
    }

    /// Its number among the GPUs that this process can see.
    pub fn ordinal(&self) -> usize {
        self.ordinal
    }

    /// What it is, and its limits.
    pub fn properties(&self) -> &Properties {
        &self.properties
    }

    /// Whether memory can be allocated and freed without waiting for the GPU.
    pub fn has_pool(&self) -> bool {
        self.pool.is_some()
    }

    /// The driver that runs it.
    pub fn driver(&self) -> &'static Driver {
        self.driver
    }

    /// Makes the context current on this thread, and gives the functions that need it.
    ///
    /// A thread-local note of the last binding would be wrong once other CUDA code had bound its own.
    #[inline]
    pub(crate) fn bind(&self) -> Result<&'static Api> {
        fork::check()?;
        let (api, mut current) = (self.driver.api, sys::Context::NULL);
        // SAFETY: the output is a live local, and the context is never released.
        unsafe {
            api.cuCtxGetCurrent(&mut current)?;
            if current != self.context {
                api.cuCtxSetCurrent(self.context)?;
            }
        }
        Ok(api)
    }
}
