//! What only the backends beneath wgpu can tell: above all, the GPU's clock.
//!
//! Every `as_hal` here is sound for the same reason: the object is only read through the guard,
//! and nothing that wgpu owns is changed or destroyed.

#![allow(unsafe_code)]

use profiler_core::gpu::Reading;

use super::wgpu;

pub(in super::super) use vulkan::open_with_clock;
pub(super) use vulkan::valid_bits;

/// Reads the clock behind a device's timestamps, from any thread.
pub(super) struct NativeClock {
    /// Before `device`, which keeps the Vulkan instance alive, so that it is dropped first.
    vulkan: Option<vulkan::Clock>,
    device: wgpu::Device,
}

impl NativeClock {
    /// If it `may_block`, a Vulkan device that cannot read its clock gets a second one that can.
    pub(super) fn new(device: &wgpu::Device, queue: &wgpu::Queue, may_block: bool) -> Self {
        Self {
            vulkan: vulkan::clock(device, queue, may_block),
            device: device.clone(),
        }
    }

    pub(super) fn read(&self) -> Option<Reading> {
        match &self.vulkan {
            Some(clock) => clock.read(),
            None => read_own_clock(&self.device),
        }
    }
}

/// Times a call that returns the GPU's ticks. Using the driver's CPU value instead would mean
/// knowing which of the OS's clocks it is from.
#[cfg(any(windows, target_vendor = "apple"))]
fn timed(read: impl FnOnce() -> Option<u64>) -> Option<Reading> {
    let earliest = profiler_core::device::now();
    let ticks = read()?;
    let latest = profiler_core::device::now();
    let when = profiler_core::gpu::Window { earliest, latest };
    Some(Reading { ticks, when })
}

#[cfg(target_vendor = "apple")]
fn read_own_clock(device: &wgpu::Device) -> Option<Reading> {
    use objc2_metal::MTLDevice;

    // SAFETY: see the top of the file.
    let metal = unsafe { device.as_hal::<wgpu::hal::api::Metal>() }?;
    timed(|| {
        let (mut cpu, mut gpu) = (0, 0);
        // SAFETY: both pointers are to live integers, and an `MTLDevice` is thread-safe.
        unsafe {
            metal
                .raw_device()
                .sampleTimestamps_gpuTimestamp((&mut cpu).into(), (&mut gpu).into())
        };
        Some(gpu)
    })
}

#[cfg(windows)]
fn read_own_clock(device: &wgpu::Device) -> Option<Reading> {
    // SAFETY: see the top of the file.
    let dx12 = unsafe { device.as_hal::<wgpu::hal::api::Dx12>() }?;
    timed(|| {
        let (mut gpu, mut cpu) = (0, 0);
        // SAFETY: both pointers are to live integers, and a command queue is free-threaded.
        unsafe { dx12.raw_queue().GetClockCalibration(&mut gpu, &mut cpu) }.ok()?;
        Some(gpu)
    })
}

#[cfg(not(any(windows, target_vendor = "apple")))]
fn read_own_clock(_: &wgpu::Device) -> Option<Reading> {
    None
}

/// The memory allocated on a device, where that costs nothing to ask.
pub(super) fn memory_bytes(device: &wgpu::Device) -> Option<u64> {
    #[cfg(target_vendor = "apple")]
    // SAFETY: see the top of the file.
    if let Some(metal) = unsafe { device.as_hal::<wgpu::hal::api::Metal>() } {
        return Some(objc2_metal::MTLDevice::currentAllocatedSize(&**metal.raw_device()) as u64);
    }
    // These are zero unless the game has turned on wgpu's `counters` feature.
    let counters = device.get_internal_counters().hal;
    let bytes = counters.buffer_memory.read() + counters.texture_memory.read();
    u64::try_from(bytes).ok().filter(|&bytes| bytes > 0)
}

#[cfg(any(
    windows,
    target_os = "linux",
    target_os = "android",
    target_os = "freebsd"
))]
mod vulkan {
    use wgpu::hal::Queue;
    use wgpu::hal::api::Vulkan;
    use wgpu::hal::vulkan::CreateDeviceCallbackArgs;

    use super::super::super::super::validated;
    use super::wgpu;
    pub(super) use crate::vulkan_clock::Clock;
    use crate::vulkan_clock::EXTENSIONS;

    /// Opens a Vulkan device with an extension for its clock. `None` leaves the job, and any
    /// error, to wgpu.
    pub(crate) fn open_with_clock(
        adapter: &wgpu::Adapter,
        descriptor: &wgpu::DeviceDescriptor<'_>,
    ) -> Option<(wgpu::Device, wgpu::Queue)> {
        // SAFETY: see the top of the file.
        let hal = unsafe { adapter.as_hal::<Vulkan>() }?;
        let supported = hal.physical_device_capabilities();
        let extension = EXTENSIONS
            .into_iter()
            .find(|name| supported.supports_extension(name))?;
        let descriptor = validated(adapter, descriptor)?;
        let add = Box::new(move |args: CreateDeviceCallbackArgs<'_, '_, '_>| {
            if !args.extensions.contains(&extension) {
                args.extensions.push(extension);
            }
        });
        let (features, limits) = (descriptor.required_features, &descriptor.required_limits);
        // SAFETY: the features and limits are validated, and the callback only adds an extension
        // that the adapter supports.
        let open = unsafe {
            hal.open_with_callback(features, limits, &descriptor.memory_hints, Some(add))
        };
        drop(hal);
        // SAFETY: the device was opened from this adapter, with this descriptor.
        unsafe { adapter.create_device_from_hal(open.ok()?, &descriptor) }.ok()
    }

    /// Whether wgpu rescales timestamps as it resolves them. They then neither match the driver's
    /// clock nor wrap at a power of two.
    fn is_rescaled(queue: &wgpu::Queue) -> bool {
        // SAFETY: see the top of the file; the period is a constant of the driver.
        let raw = unsafe {
            queue
                .as_hal::<Vulkan>()
                .map(|hal| hal.get_timestamp_period())
        };
        raw.is_some_and(|raw| raw != queue.get_timestamp_period())
    }

    pub(crate) fn valid_bits(device: &wgpu::Device, queue: &wgpu::Queue) -> u32 {
        // SAFETY: see the top of the file.
        let hal = unsafe { device.as_hal::<Vulkan>() }.filter(|_| !is_rescaled(queue));
        let bits = hal.and_then(|hal| {
            let instance = hal.shared_instance().raw_instance();
            // SAFETY: the physical device belongs to this instance.
            let families = unsafe {
                instance.get_physical_device_queue_family_properties(hal.raw_physical_device())
            };
            Some(
                families
                    .get(hal.queue_family_index() as usize)?
                    .timestamp_valid_bits,
            )
        });
        bits.unwrap_or(64)
    }

    pub(super) fn clock(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        may_block: bool,
    ) -> Option<Clock> {
        // SAFETY: see the top of the file.
        let hal = unsafe { device.as_hal::<Vulkan>() }.filter(|_| !is_rescaled(queue))?;
        let shared = hal.shared_instance();
        let (entry, instance, gpu) = (
            shared.entry(),
            shared.raw_instance(),
            hal.raw_physical_device(),
        );
        let enabled = EXTENSIONS
            .into_iter()
            .find(|name| hal.enabled_device_extensions().contains(name));
        // SAFETY: the handles belong together, the extension is enabled on the device, and
        // `NativeClock` keeps them all alive for longer than the clock.
        unsafe {
            match enabled {
                Some(extension) => {
                    Clock::of_device(entry, instance, gpu, hal.raw_device(), extension)
                }
                None if may_block => {
                    Clock::of_second_device(entry, instance, gpu, hal.queue_family_index())
                }
                None => None,
            }
        }
    }
}

/// wgpu has a Vulkan backend here only if the game asks for it, which this crate cannot see.
#[cfg(not(any(
    windows,
    target_os = "linux",
    target_os = "android",
    target_os = "freebsd"
)))]
mod vulkan {
    use super::Reading;
    use super::wgpu::{Adapter, Device, DeviceDescriptor, Queue};

    pub(super) enum Clock {}

    impl Clock {
        pub(super) fn read(&self) -> Option<Reading> {
            match *self {}
        }
    }

    pub(crate) fn open_with_clock(
        _: &Adapter,
        _: &DeviceDescriptor<'_>,
    ) -> Option<(Device, Queue)> {
        None
    }

    pub(crate) fn valid_bits(_: &Device, _: &Queue) -> u32 {
        64
    }

    pub(super) fn clock(_: &Device, _: &Queue, _: bool) -> Option<Clock> {
        None
    }
}
