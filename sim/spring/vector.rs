//! Runs the kernel on the CPU: a register's worth of instances to a block, and blocks in parallel.

use fearless_simd::{Level, Simd, dispatch};
use forge_geometry::lanes::{Lanes, Wide};
use glam::{Affine3A, Quat};
use rayon::prelude::*;

use super::batch::{Batch, Stepping};
use super::kernel::Kernel;
use super::layout::{Layout, SLOT_ROWS, TURN_ROWS};
use super::reference::Instance;
use super::rig::SpringRig;
use crate::error::Result;

pub struct VectorBatch<'a> {
    level: Level,
    rig: &'a SpringRig,
    stepping: Stepping,
    width: usize,
    blocks: Vec<Vec<f32>>,
}

impl<'a> VectorBatch<'a> {
    pub fn new(
        level: Level,
        rig: &'a SpringRig,
        instances: Vec<Instance>,
        stepping: Stepping,
    ) -> Self {
        fn width<S: Simd>(_: S) -> usize {
            Wide::<S>::WIDTH
        }
        // A lone instance would leave all lanes but one idle.
        let width = if instances.len() == 1 { 1 } else { dispatch!(level, simd => width(simd)) };
        let blocks =
            instances.chunks(width).map(|lanes| Layout::of(rig).pack(lanes, width)).collect();
        Self { level, rig, stepping, width, blocks }
    }
}

impl Batch for VectorBatch<'_> {
    fn run(&mut self, drives: &[&[Affine3A]], frames: usize, turns: &mut Vec<Quat>) -> Result<()> {
        let Self { level, rig, stepping, width, .. } = *self;
        turns.resize(drives.len() * frames * rig.joint_count(), Quat::IDENTITY);
        if turns.is_empty() {
            return Ok(());
        }
        let outputs = turns.par_chunks_mut(width * frames * rig.joint_count());
        self.blocks.par_iter_mut().zip(drives.par_chunks(width)).zip(outputs).for_each(
            |((block, drives), turns)| {
                let job = Job { rig, stepping, block, drives, frames, turns };
                if width == 1 {
                    job.run::<f32>(())
                } else {
                    dispatch!(level, simd => job.run::<Wide<_>>(simd))
                }
            },
        );
        Ok(())
    }
}

/// One block's share of a run.
struct Job<'a> {
    rig: &'a SpringRig,
    stepping: Stepping,
    block: &'a mut [f32],
    drives: &'a [&'a [Affine3A]],
    frames: usize,
    turns: &'a mut [Quat],
}

impl Job<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self, token: L::Token) {
        let Self { rig, stepping, block, drives, frames, turns } = self;
        let layout = Layout::of(rig);
        let anchors = rig.anchor_count();
        let joints = rig.joint_count();
        let mut kernel = Kernel::<L> { token, rig, layout, stepping, block };
        for frame in 0..frames {
            for (lane, drive) in drives.iter().enumerate().take(L::WIDTH) {
                scatter_anchors::<L>(&drive[frame * anchors..][..anchors], lane, kernel.block);
            }
            kernel.step();
            for (lane, turns) in turns.chunks_exact_mut(frames * joints).enumerate().take(L::WIDTH)
            {
                let results = &kernel.block[layout.turns * L::WIDTH..];
                gather_turns::<L>(results, lane, &mut turns[frame * joints..][..joints]);
            }
        }
    }
}

/// Into one lane of a block's first slots.
#[inline(always)]
fn scatter_anchors<L: Lanes>(anchors: &[Affine3A], lane: usize, block: &mut [f32]) {
    for (anchor, rows) in anchors.iter().zip(block.chunks_exact_mut(SLOT_ROWS * L::WIDTH)) {
        for (row, value) in anchor.to_cols_array().into_iter().enumerate() {
            rows[row * L::WIDTH + lane] = value;
        }
    }
}

/// From one lane of a block's last rows.
#[inline(always)]
fn gather_turns<L: Lanes>(results: &[f32], lane: usize, turns: &mut [Quat]) {
    for (turn, rows) in turns.iter_mut().zip(results.chunks_exact(TURN_ROWS * L::WIDTH)) {
        let at = |row: usize| rows[row * L::WIDTH + lane];
        *turn = Quat::from_xyzw(at(0), at(1), at(2), at(3));
    }
}
