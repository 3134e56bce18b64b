//! Draws a posed avatar with its colliders: an orthographic view with a depth buffer, and flat shading.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use forge_asset::avatar::SpringCollider;
use forge_sim::pose::Rig;
use forge_sim::skin::{Garment, SUNK, Skinned, Vertex, way_out};
use glam::{Affine3A, Quat, Vec2, Vec3, Vec3A, Vec3Swizzles};
use image::codecs::png::PngEncoder;
use image::{Rgba, RgbaImage};

/// In pixels.
const SIDE: u32 = 720;
/// The share of the picture that its subject fills.
const FILL: f32 = 0.94;
/// In radians: the view is turned this far from straight at the fault, so that limbs do not hide each other.
const ASIDE: f32 = 0.5;
const BODY: Vec3 = Vec3::new(235.0, 200.0, 175.0);
const HEADWEAR: Vec3 = Vec3::new(175.0, 175.0, 180.0);
const GARMENT: Vec3 = Vec3::new(70.0, 125.0, 225.0);
const OTHER_GARMENT: Vec3 = Vec3::new(165.0, 190.0, 225.0);
const SUNK_MARK: Rgba<u8> = Rgba([220, 20, 20, 255]);
const COLLIDER: Rgba<u8> = Rgba([20, 140, 70, 255]);

/// One version of the avatar in one frame.
pub struct Pose<'a> {
    pub skinned: &'a Skinned,
    pub rig: &'a Rig,
    pub vertices: &'a [Vertex],
    pub worlds: Vec<Affine3A>,
}

impl Pose<'_> {
    fn points(&self) -> impl Iterator<Item = Vec3A> {
        self.vertices.iter().map(|vertex| vertex.position(&self.worlds))
    }

    fn sunk(&self, garment: &Garment) -> Vec<(Vec3A, Vec3A)> {
        let body = self.skinned.surface(&self.skinned.body, &self.worlds);
        let points =
            garment.samples.iter().map(|sample| sample.position(self.vertices, &self.worlds));
        let with_exit = |point: Vec3A| {
            let exit = way_out(&body, point.as_dvec3()).filter(|exit| exit.distance > SUNK)?;
            Some((point, exit.point.as_vec3a()))
        };
        points.filter_map(with_exit).collect()
    }

    /// Those of the garment's chains, and of the twins that a fit gave them.
    fn colliders(&self, garment: &Garment) -> impl Iterator<Item = &SpringCollider> {
        let chains = &self.rig.avatar.chains;
        let is_linked = move |index: usize| {
            garment.chains.iter().any(|&it| chains[it].colliders.contains(&index))
        };
        let all = self.rig.avatar.colliders.iter().enumerate();
        all.filter(move |&(index, it)| it.is_solid() && is_linked(index)).map(|(_, it)| it)
    }
}

/// Before and after, from one place, as PNGs in data URLs.
pub fn pair(poses: &[Pose; 2], garment: &Garment) -> [String; 2] {
    let camera = camera(poses, garment);
    poses.each_ref().map(|pose| draw(pose, garment, camera))
}

/// From the world to pixels. It takes in the whole avatar, from the side on which the source sinks.
fn camera(poses: &[Pose; 2], garment: &Garment) -> Affine3A {
    let [source, _] = poses;
    let hips = source.worlds[source.rig.hips].translation;
    let outward: Vec3A = source.sunk(garment).iter().map(|(_, exit)| *exit - hips).sum();
    let outward = outward.with_y(0.0).normalize_or(Vec3A::Z * source.rig.avatar.facing() as f32);
    let turn = Quat::from_rotation_x(0.2)
        * Quat::from_rotation_y(ASIDE - libm::atan2f(outward.x, outward.z));
    let points = poses.iter().flat_map(Pose::points).map(|point| turn * point);
    let [low, high] =
        points.fold([Vec3A::MAX, Vec3A::MIN], |[low, high], it| [low.min(it), high.max(it)]);
    let scale = FILL * SIDE as f32 / (high - low).xy().max_element().max(f32::EPSILON);
    Affine3A::from_translation(Vec2::splat(SIDE as f32 / 2.0).extend(0.0))
        * Affine3A::from_scale(Vec3::new(scale, -scale, scale))
        * Affine3A::from_translation((-low.midpoint(high)).into())
        * Affine3A::from_quat(turn)
}

fn draw(pose: &Pose, garment: &Garment, camera: Affine3A) -> String {
    let skinned = pose.skinned;
    let points = Vec::from_iter(pose.points().map(|it| camera.transform_point3(it.into())));
    let mut canvas = Canvas {
        image: RgbaImage::new(SIDE, SIDE),
        depths: vec![f32::MIN; (SIDE * SIDE) as usize],
    };
    let colour = |other: &Garment| if other.name == garment.name { GARMENT } else { OTHER_GARMENT };
    let garments = skinned.garments.iter().map(|it| (&it.faces, colour(it)));
    let stiff = [(&skinned.body, BODY), (&skinned.arms, BODY), (&skinned.headwear, HEADWEAR)];
    for (faces, colour) in stiff.into_iter().chain(garments) {
        faces.iter().for_each(|face| canvas.fill(face.map(|it| points[it as usize]), colour));
    }
    for collider in pose.colliders(garment) {
        let ends = collider.ends(pose.worlds[collider.node].as_daffine3());
        let radius = collider.radius as f32
            * pose.rig.collider_scale(collider.node)
            * camera.x_axis.length();
        canvas.outline(ends.map(|end| camera.transform_point3(end.as_vec3()).xy()), radius);
    }
    for (point, _) in pose.sunk(garment) {
        canvas.mark(camera.transform_point3a(point).xy());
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
    /// The pixels of a box that are on the canvas, with their centres.
    fn pixels(low: Vec2, high: Vec2) -> impl Iterator<Item = (u32, u32, Vec2)> {
        let [low, high] = [low.floor(), high.ceil()].map(|it| it.as_uvec2().min([SIDE; 2].into()));
        let pixel = |x: u32, y: u32| (x, y, Vec2::new(x as f32, y as f32) + 0.5);
        (low.y..high.y).flat_map(move |y| (low.x..high.x).map(move |x| pixel(x, y)))
    }

    fn fill(&mut self, [a, b, c]: [Vec3; 3], colour: Vec3) {
        let normal = (b - a).cross(c - a);
        let [red, green, blue] =
            (colour * (0.45 + 0.55 * normal.normalize_or_zero().z.abs())).as_u8vec3().to_array();
        for (x, y, centre) in Self::pixels(a.min(b).min(c).xy(), a.max(b).max(c).xy()) {
            let share =
                |from: Vec3, to: Vec3| (to - from).xy().perp_dot(centre - from.xy()) / normal.z;
            let weights = Vec3::new(share(b, c), share(c, a), share(a, b));
            let depth = weights.dot(Vec3::new(a.z, b.z, c.z));
            let nearest = &mut self.depths[(y * SIDE + x) as usize];
            if weights.min_element() >= 0.0 && depth > *nearest {
                *nearest = depth;
                self.image.put_pixel(x, y, Rgba([red, green, blue, 255]));
            }
        }
    }

    /// Of a capsule, in front of all else.
    fn outline(&mut self, [from, to]: [Vec2; 2], radius: f32) {
        let axis = to - from;
        for (x, y, centre) in Self::pixels(from.min(to) - radius - 1.0, from.max(to) + radius + 1.0)
        {
            let along = ((centre - from).dot(axis) / axis.length_squared().max(f32::EPSILON))
                .clamp(0.0, 1.0);
            if (centre.distance(from + axis * along) - radius).abs() < 0.5 {
                self.image.put_pixel(x, y, COLLIDER);
            }
        }
    }

    fn mark(&mut self, at: Vec2) {
        Self::pixels(at - 0.5, at + 0.5)
            .for_each(|(x, y, _)| self.image.put_pixel(x, y, SUNK_MARK));
    }
}
