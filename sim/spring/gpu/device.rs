//! The device, its compiled shader, and its buffers.

use std::sync::{Arc, OnceLock};

use wgpu::{Buffer, BufferUsages, DeviceType};

use crate::error::{GpuError, Result};

pub struct Gpu {
    pub name: String,
    pub is_software: bool,
    pub(super) device: wgpu::Device,
    pub(super) queue: wgpu::Queue,
    pub(super) pipeline: wgpu::ComputePipeline,
    /// The first error of the device, or why it was lost.
    fault: Arc<OnceLock<String>>,
}

impl Gpu {
    /// Prefers real hardware, and accepts a software device.
    pub fn open() -> Result<Self> {
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let rank = |adapter: &wgpu::Adapter| match adapter.get_info().device_type {
            DeviceType::DiscreteGpu => 0,
            DeviceType::IntegratedGpu | DeviceType::VirtualGpu => 1,
            DeviceType::Other => 2,
            DeviceType::Cpu => 3,
        };
        let adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
        let adapter = adapters.into_iter().min_by_key(rank).ok_or(GpuError::NoDevice)?;
        let wanted =
            wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
        let (device, queue) =
            pollster::block_on(adapter.request_device(&wanted)).map_err(device_error)?;
        // Unless it is given a handler, wgpu panics.
        let fault = Arc::new(OnceLock::new());
        let [on_error, on_loss] = [fault.clone(), fault.clone()];
        device.on_uncaptured_error(Arc::new(move |error| _ = on_error.set(error.to_string())));
        device.set_device_lost_callback(move |_, why| {
            _ = on_loss.set(format!("the GPU device was lost: {why}"))
        });
        let module = device.create_shader_module(wgpu::include_wgsl!("springs.wgsl"));
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &module,
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        let info = adapter.get_info();
        Ok(Self {
            name: info.name,
            is_software: info.device_type == DeviceType::Cpu,
            device,
            queue,
            pipeline,
            fault,
        })
    }

    /// An error from the first fault of the device on.
    pub(super) fn check(&self) -> Result<()> {
        self.fault.get().map_or(Ok(()), |fault| Err(GpuError::Device(fault.clone()).into()))
    }

    /// In bytes.
    pub(super) fn largest_buffer(&self) -> usize {
        let limits = self.device.limits();
        limits.max_buffer_size.min(limits.max_storage_buffer_binding_size) as usize
    }

    pub(super) fn upload(&self, contents: &[u8], usage: BufferUsages) -> Buffer {
        // `create_buffer_init` would panic on a device that is lost.
        let buffer = self.allocate(contents.len(), usage | BufferUsages::COPY_DST);
        self.queue.write_buffer(&buffer, 0, contents);
        buffer
    }

    /// The buffers, in the order of their bindings.
    pub(super) fn bind(&self, buffers: [&Buffer; 6]) -> wgpu::BindGroup {
        let entry = |(binding, buffer)| wgpu::BindGroupEntry {
            binding,
            resource: Buffer::as_entire_binding(buffer),
        };
        let entries: Vec<_> = (0..).zip(buffers).map(entry).collect();
        let layout = self.pipeline.get_bind_group_layout(0);
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &layout,
            entries: &entries,
        })
    }

    pub(super) fn allocate(&self, bytes: usize, usage: BufferUsages) -> Buffer {
        let size = bytes as u64;
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        })
    }
}

pub(super) fn device_error(error: impl std::error::Error) -> GpuError {
    GpuError::Device(error.to_string())
}

#[cfg(test)]
impl Gpu {
    pub(crate) fn lose_device(&self) {
        self.device.destroy();
    }
}
