//! Draws a posed avatar from two sides: an orthographic view with a depth buffer, and flat shading.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use forge_sim::pose::{FinalPose, Rig};
use forge_sim::skin::{CLIPPED, Skinned, way_out};
use glam::{Quat, Vec2, Vec3, Vec3Swizzles};
use image::codecs::png::PngEncoder;
use image::{Rgba, RgbaImage};

/// Of one view, in pixels.
const SIDE: u32 = 300;
/// Of one view, in heights of the hips, which are at its middle.
const FIELD: f32 = 2.3;
/// In radians, from the avatar's front.
const VIEWS: [f32; 2] = [0.6, 3.6];
const BODY: Vec3 = Vec3::new(205.0, 200.0, 192.0);
const SWAYING: Vec3 = Vec3::new(110.0, 160.0, 230.0);
const MARK: Rgba<u8> = Rgba([220, 20, 20, 255]);

/// As a PNG in a data URL.
pub fn of(skinned: &Skinned, rig: &Rig, pose: &FinalPose) -> String {
    let points =
        Vec::from_iter(skinned.vertices.iter().map(|vertex| Vec3::from(vertex.position(pose))));
    let body = skinned.surface(&skinned.body, pose);
    let is_clipped = |&vertex: &usize| {
        way_out(&body, points[vertex].as_dvec3()).is_some_and(|it| it.distance > CLIPPED)
    };
    let clipped =
        Vec::from_iter(skinned.driven.iter().map(|driven| driven.vertex).filter(is_clipped));

    let mut canvas = Canvas {
        image: RgbaImage::new(2 * SIDE, SIDE),
        depths: vec![f32::MIN; (2 * SIDE * SIDE) as usize],
    };
    let hips = Vec3::from(pose.world(rig.hips).translation);
    let scale =
        SIDE as f32 / (FIELD * rig.bones[rig.hips].world.translation.y.abs().max(f32::EPSILON));
    for (number, angle) in VIEWS.into_iter().enumerate() {
        let turn = Quat::from_rotation_y(
            angle + if rig.avatar.facing() < 0.0 { std::f32::consts::PI } else { 0.0 },
        );
        let middle = Vec3::new(number as f32 + 0.5, 0.5, 0.0) * SIDE as f32;
        let project = |vertex: usize| {
            middle + turn * (points[vertex] - hips) * Vec3::new(scale, -scale, scale)
        };
        for (faces, colour) in
            [(&skinned.body, BODY), (&skinned.arms, BODY), (&skinned.worn, SWAYING)]
        {
            faces.iter().for_each(|face| canvas.fill(face.map(|it| project(it as usize)), colour));
        }
        clipped.iter().for_each(|&vertex| canvas.mark(project(vertex).xy()));
    }
    let mut png = Vec::new();
    canvas.image.write_with_encoder(PngEncoder::new(&mut png)).expect("a vector takes any PNG");
    format!("data:image/png;base64,{}", BASE64_STANDARD.encode(png))
}

struct Canvas {
    image: RgbaImage,
    /// Greater is nearer.
    depths: Vec<f32>,
}

impl Canvas {
    /// The pixels of a box that are on the canvas.
    fn pixels(low: Vec2, high: Vec2) -> impl Iterator<Item = (u32, u32)> {
        let [low, high] =
            [low.floor(), high.ceil()].map(|it| it.as_uvec2().min([2 * SIDE, SIDE].into()));
        (low.y..high.y).flat_map(move |y| (low.x..high.x).map(move |x| (x, y)))
    }

    fn fill(&mut self, [a, b, c]: [Vec3; 3], colour: Vec3) {
        let normal = (b - a).cross(c - a);
        let [red, green, blue] =
            (colour * (0.45 + 0.55 * normal.normalize_or_zero().z.abs())).as_u8vec3().to_array();
        for (x, y) in Self::pixels(a.min(b).min(c).xy(), a.max(b).max(c).xy()) {
            let centre = Vec2::new(x as f32, y as f32) + 0.5;
            let share =
                |from: Vec3, to: Vec3| (to - from).xy().perp_dot(centre - from.xy()) / normal.z;
            let weights = Vec3::new(share(b, c), share(c, a), share(a, b));
            let depth = weights.dot(Vec3::new(a.z, b.z, c.z));
            let nearest = &mut self.depths[(y * 2 * SIDE + x) as usize];
            if weights.min_element() >= 0.0 && depth > *nearest {
                *nearest = depth;
                self.image.put_pixel(x, y, Rgba([red, green, blue, 255]));
            }
        }
    }

    fn mark(&mut self, at: Vec2) {
        Self::pixels(at - 0.5, at + 0.5).for_each(|(x, y)| self.image.put_pixel(x, y, MARK));
    }
}
