//! Cuts a batch's run into dispatches, and keeps one on the device while the next is prepared.

use std::ops::Range;

use bytemuck::cast_slice;
use glam::{Affine3A, Quat};
use rayon::prelude::*;
use wgpu::{Buffer, BufferUsages, SubmissionIndex};

use super::describe::{links_and_lists, uniforms};
use super::device::{Gpu, device_error};
use super::staging::{MATRIX_BYTES, Staging, Traffic};
use crate::error::{GpuError, Result};
use crate::pose::Runtime;
use crate::spring::batch::{Batch, Stepping};
use crate::spring::layout::Layout;
use crate::spring::reference::Instance;
use crate::spring::rig::SpringRig;

/// The shader's `@workgroup_size`: a whole number of warps or wavefronts on common hardware.
const WORKGROUP: usize = 64;
/// Mesa's software device silently ends a shader's loops after 65,535 rounds in all.
const SOFTWARE_LOOP_ROUNDS: usize = 60_000;
/// Keeps a dispatch well under the two seconds after which Windows resets a device. By judgement:
/// it has not been timed on hardware.
const HARDWARE_LOOP_ROUNDS: usize = 400_000;
/// The most state in one group of instances, and the most drives or turns in one dispatch, in bytes. By
/// judgement: with the staging copies, they fit a card of 2 GiB.
const STATE_BYTES: usize = 1 << 30;
const TRAFFIC_BYTES: usize = 128 << 20;

impl Gpu {
    pub(in crate::spring) fn start<'a>(
        &'a self,
        rig: &'a SpringRig,
        instances: Vec<Instance>,
        stepping: Stepping,
    ) -> Result<Box<dyn Batch + 'a>> {
        if rig.runtime != Runtime::Specification {
            return Err(GpuError::StockRuntime.into());
        }
        Ok(Box::new(GpuBatch::new(self, rig, instances, stepping)?))
    }
}

struct GpuBatch<'a> {
    gpu: &'a Gpu,
    rig: &'a SpringRig,
    segments: bool,
    links: Buffer,
    lists: Buffer,
    /// The state of each group of instances.
    states: Vec<Buffer>,
    group_size: usize,
    frames_at_once: usize,
    /// Made by the first run, which says how many frames there are, and again by a longer one.
    buffers: Option<Buffers>,
}

/// Kept between dispatches, so that a run allocates nothing on the device.
struct Buffers {
    frames: usize,
    drives: Buffer,
    turns: Buffer,
    /// Used in turn.
    staging: [Staging; 2],
}

/// One dispatch's share of a run.
struct Slice {
    group: usize,
    instances: Range<usize>,
    frames: Range<usize>,
}

impl<'a> GpuBatch<'a> {
    fn new(
        gpu: &'a Gpu,
        rig: &'a SpringRig,
        instances: Vec<Instance>,
        stepping: Stepping,
    ) -> Result<Self> {
        let (links, lists) = links_and_lists(rig, stepping.dt);
        // An upper bound on the rounds of all the shader's loops in one frame.
        let rounds = rig.anchor_count() + 4 * rig.links.len() + lists.len() + 8;
        let most_rounds = if gpu.is_software { SOFTWARE_LOOP_ROUNDS } else { HARDWARE_LOOP_ROUNDS };
        if rounds > most_rounds {
            return Err(GpuError::TooManySprings.into());
        }

        let layout = Layout::of(rig);
        let [state_room, traffic_room] =
            [STATE_BYTES, TRAFFIC_BYTES].map(|bytes| bytes.min(gpu.largest_buffer()));
        let Traffic { drives, turns } = traffic(rig, 1);
        let frame_bytes = drives.max(turns);
        let most_instances =
            (state_room / (size_of::<f32>() * layout.rows)).min(traffic_room / frame_bytes);
        let most_groups = gpu.device.limits().max_compute_workgroups_per_dimension as usize;
        let groups = instances.len().div_ceil(most_instances.clamp(1, most_groups * WORKGROUP));
        let group_size = instances.len().div_ceil(groups.max(1)).max(1);
        let most_frames = traffic_room / (group_size * frame_bytes);

        let state = |group: &[Instance]| {
            gpu.upload(cast_slice(&layout.pack(group, group.len())), BufferUsages::STORAGE)
        };
        Ok(Self {
            gpu,
            rig,
            segments: stepping.segments,
            links: gpu.upload(cast_slice(&links), BufferUsages::STORAGE),
            lists: gpu.upload(cast_slice(&lists), BufferUsages::STORAGE),
            states: instances.par_chunks(group_size).map(state).collect(),
            group_size,
            frames_at_once: (most_rounds / rounds).min(most_frames).max(1),
            buffers: None,
        })
    }

    fn buffers_for(&self, frames: usize) -> Result<Buffers> {
        let gpu = self.gpu;
        let room = traffic(self.rig, self.group_size * frames);
        Ok(Buffers {
            frames,
            drives: gpu.allocate(room.drives, BufferUsages::STORAGE | BufferUsages::COPY_DST),
            turns: gpu.allocate(room.turns, BufferUsages::STORAGE | BufferUsages::COPY_SRC),
            staging: [Staging::new(gpu, room)?, Staging::new(gpu, room)?],
        })
    }

    fn slices(&self, instances: usize, frames: usize) -> Vec<Slice> {
        let cut = |count: usize, size: usize| {
            (0..count).step_by(size).map(move |first| first..count.min(first + size))
        };
        let mut slices = Vec::new();
        for (group, instances) in cut(instances, self.group_size).enumerate() {
            for frames in cut(frames, self.frames_at_once) {
                slices.push(Slice { group, instances: instances.clone(), frames });
            }
        }
        slices
    }

    /// Sends the slice's drives and starts its work, without waiting for it.
    fn submit(
        &self,
        slice: &Slice,
        drives: &[&[Affine3A]],
        buffers: &Buffers,
        staging: &Staging,
    ) -> Result<Option<SubmissionIndex>> {
        let Self { gpu, rig, .. } = *self;
        let [instances, frames] = [slice.instances.len(), slice.frames.len()];
        let anchors = scaled(&slice.frames, rig.anchor_count());
        let drives = drives[slice.instances.clone()].iter().map(|drive| &drive[anchors.clone()]);
        staging.write(&Vec::from_iter(drives))?;
        staging.unmap();

        let run = uniforms(rig, self.segments, instances, frames);
        let run = gpu.upload(cast_slice(&run), BufferUsages::UNIFORM);
        let state = &self.states[slice.group];
        let bindings =
            gpu.bind([&run, &self.links, &self.lists, &buffers.drives, state, &buffers.turns]);
        let bytes = traffic(rig, instances * frames);
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(&staging.upload, 0, &buffers.drives, 0, bytes.drives as u64);
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&gpu.pipeline);
        pass.set_bind_group(0, &bindings, &[]);
        pass.dispatch_workgroups(instances.div_ceil(WORKGROUP) as u32, 1, 1);
        drop(pass);
        encoder.copy_buffer_to_buffer(&buffers.turns, 0, &staging.readback, 0, bytes.turns as u64);
        let submission = gpu.queue.submit([encoder.finish()]);
        staging.map_when_free();
        Ok(submission)
    }

    /// Waits for the slice, and puts its turns in their places in a run of `frames`.
    fn collect(
        &self,
        (slice, staging, submission): (&Slice, &Staging, Option<SubmissionIndex>),
        frames: usize,
        turns: &mut [Quat],
    ) -> Result<()> {
        let wait = wgpu::PollType::Wait { submission_index: submission, timeout: None };
        self.gpu.check()?;
        self.gpu.device.poll(wait).map_err(device_error)?;
        self.gpu.check()?;
        let joints = self.rig.joint_count();
        let of_group = &mut turns[scaled(&slice.instances, frames * joints)];
        let of_instances = of_group.chunks_mut(frames * joints);
        staging.read(of_instances.map(|turns| &mut turns[scaled(&slice.frames, joints)]).collect())
    }
}

impl Batch for GpuBatch<'_> {
    fn run(&mut self, drives: &[&[Affine3A]], frames: usize, turns: &mut Vec<Quat>) -> Result<()> {
        turns.resize(drives.len() * frames * self.rig.joint_count(), Quat::IDENTITY);
        if turns.is_empty() {
            return Ok(());
        }
        let at_once = frames.min(self.frames_at_once);
        let buffers = match self.buffers.take().filter(|buffers| buffers.frames >= at_once) {
            Some(buffers) => buffers,
            None => self.buffers_for(at_once)?,
        };
        let slices = self.slices(drives.len(), frames);
        let mut running = None;
        for (slice, staging) in slices.iter().zip(buffers.staging.iter().cycle()) {
            let submission = self.submit(slice, drives, &buffers, staging)?;
            if let Some(before) = running.replace((slice, staging, submission)) {
                self.collect(before, frames, turns)?;
            }
        }
        if let Some(last) = running {
            self.collect(last, frames, turns)?;
        }
        self.buffers = Some(buffers);
        Ok(())
    }
}

/// Of `steps`, each one frame of one instance.
fn traffic(rig: &SpringRig, steps: usize) -> Traffic {
    Traffic {
        drives: steps * rig.anchor_count() * MATRIX_BYTES,
        turns: steps * rig.joint_count() * size_of::<Quat>(),
    }
}

fn scaled(range: &Range<usize>, factor: usize) -> Range<usize> {
    range.start * factor..range.end * factor
}
