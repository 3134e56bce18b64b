//! The device, its compiled shader, and its buffers.

use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::{Buffer, BufferUsages, DeviceType};

use crate::error::{GpuError, Result};

pub struct Gpu {
    pub name: String,
    pub is_software: bool,
    pub(super) device: wgpu::Device,
    pub(super) queue: wgpu::Queue,
    pub(super) pipeline: wgpu::ComputePipeline,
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
        })
    }

    /// In bytes.
    pub(super) fn largest_buffer(&self) -> usize {
        let limits = self.device.limits();
        limits.max_buffer_size.min(limits.max_storage_buffer_binding_size) as usize
    }

    pub(super) fn upload(&self, contents: &[u8], usage: BufferUsages) -> Buffer {
        self.device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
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
