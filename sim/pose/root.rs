//! S2: where a member stands. These two stages alone hold the key to the root and the hips.

use std::f32::consts::{PI, TAU};

use glam::{Quat, Vec3};

use super::manner::eased;
use super::member::Moment;
use super::state::Root;
use super::{Physique, Pose};

pub const CLOSING_SECONDS: f64 = 2.0;
/// In metres at the usual size: how far each member travels while its ring closes.
const APPROACH: f32 = 0.82;
/// On the closed ring, neighbours stand this share of a trunk's width apart.
const PRESS: f32 = 0.7;
/// A larger crowd is a field of rings.
const LARGEST_RING: usize = 6;
/// In shares of the way a second: how a shove dies away once the trunks have parted.
const SHOVE_DECAY: f32 = 3.0;
/// In trunk radii: the overlap that is undone at once.
const DEEPEST: f32 = 0.7;

/// [`Pose`] asks for one before it moves the root or the hips, and no other module can make one.
pub struct RootKey(());

/// One member's way onto its ring.
#[derive(Clone, Copy)]
pub struct Approach {
    centre: Vec3,
    outward: Vec3,
    radii: [f32; 2],
    /// Turns the avatar to face the centre.
    rotation: Quat,
    /// Where the file and the clip have put its hips when the ring has closed.
    stance: Vec3,
}

impl Approach {
    /// For a crowd of two or more.
    pub fn all(count: usize, physique: &Physique, hips: Vec3) -> Vec<Self> {
        let rings = count.div_ceil(LARGEST_RING);
        let closed =
            |members: usize| PRESS * physique.trunk_radius / libm::sinf(PI / members as f32);
        let travel = APPROACH * physique.size;
        let (columns, spacing) =
            (rings.isqrt(), 2.0 * (closed(LARGEST_RING) + travel + physique.size));
        let of_ring = |ring: usize| {
            let members = count / rings + usize::from(ring < count % rings);
            let centre = Vec3::new((ring % columns) as f32, 0.0, (ring / columns) as f32) * spacing;
            (0..members).map(move |seat| {
                let turn = Quat::from_rotation_y(TAU * seat as f32 / members as f32);
                let (outward, radii) =
                    (turn * -physique.forward, [closed(members) + travel, closed(members)]);
                Self { centre, outward, radii, rotation: turn, stance: hips.with_y(0.0) }
            })
        };
        (0..rings).flat_map(of_ring).collect()
    }

    /// S2a: absolute, from the time alone.
    pub fn place(&self, pose: &mut Pose, seconds: f64) {
        let progress = (seconds / CLOSING_SECONDS).min(1.0) as f32;
        let radius = self.radii[0] + (self.radii[1] - self.radii[0]) * progress;
        let position = self.centre + self.outward * radius - self.rotation * self.stance;
        pose.set_root(Root { position, rotation: self.rotation }, &RootKey(()));
    }
}

#[derive(Clone, Copy, Default)]
pub struct Shove {
    offset: Vec3,
    velocity: Vec3,
}

impl Shove {
    /// S2b: adds to the placement, by the overlap that the lean has left. The hips then sink as far as the
    /// legs need to reach the `planted` ankles.
    pub fn displace(&mut self, pose: &mut Pose, moment: &Moment, planted: [Option<Vec3>; 2]) {
        let Moment { physique, manner, partners, dt, .. } = *moment;
        let trunk = physique.trunk(pose);
        let pushed = (partners.overlap(trunk.moved(self.offset)).away * manner.shove)
            .clamp_length_max(manner.shove_speed);
        let carried = self.velocity * (1.0 - eased(SHOVE_DECAY, dt));
        self.velocity = if pushed.length() > carried.dot(pushed.normalize_or_zero()).max(0.0) {
            pushed
        } else {
            carried
        };
        self.offset += self.velocity * dt;
        // However fast a clip throws two trunks together, they do not pass through each other.
        for _ in 0..8 {
            let left = partners.overlap(trunk.moved(self.offset));
            self.offset +=
                left.away.normalize_or_zero() * (left.deepest - DEEPEST * trunk.radius).max(0.0);
        }
        let root = pose.root();
        pose.set_root(Root { position: root.position + self.offset, ..root }, &RootKey(()));

        let legs = physique.legs.iter().zip(planted);
        let sinking =
            legs.filter_map(|(leg, ankle)| leg.sinking_to_reach(pose, ankle?)).fold(0.0, f32::max);
        if sinking > 0.0 {
            pose.move_hips(Vec3::NEG_Y * sinking, &RootKey(()));
        }
    }
}
