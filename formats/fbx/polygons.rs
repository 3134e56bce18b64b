//! The faces of a ufbx mesh, with their attributes and materials.

use forge_asset::{OrInvalid, Result};
use glam::{DVec3, DVec4, Vec2};

use super::load::{vec3, vec4};
use super::materials::Binding;
use crate::convert::{Budget, MOST_OTHER_UV_SETS, MeshBuilder, More, Omission, Scene, Vertex};

pub struct Polygons<'a> {
    mesh: &'a ufbx::Mesh,
    /// For each material slot, with the UV set that its textures use.
    slots: Vec<(&'a Binding, &'a ufbx::VertexVec2)>,
    /// Some scanners write colours from 0 to 255.
    colour_scale: f64,
    /// By vertex, if it is skinned.
    pub influences: Vec<Vec<(u16, f32)>>,
}

impl<'a> Polygons<'a> {
    /// Tells the scene what the polygons leave out.
    pub fn new(mesh: &'a ufbx::Mesh, bindings: &'a [Binding], scene: &mut Scene) -> Self {
        if mesh.num_point_faces + mesh.num_line_faces > 0 {
            scene.omissions.insert(Omission::PointsAndLines);
        }
        let with_uvs = |binding: &'a Binding| {
            let named = mesh.uv_sets.iter().find(|set| *set.name == *binding.uv_set);
            (binding, named.map_or(&mesh.vertex_uv, |set| &set.vertex_uv))
        };
        let colours = mesh.vertex_color.values.iter();
        let brightest = colours.map(|&it| vec4(it).truncate().max_element()).fold(0.0, f64::max);
        let is_in_bytes = brightest > 1.0 && brightest.fract() == 0.0;
        let colour_scale = if is_in_bytes { 1.0 / 255.0 } else { 1.0 };
        Self {
            mesh,
            slots: bindings.iter().map(with_uvs).collect(),
            colour_scale,
            influences: Vec::new(),
        }
    }

    pub fn add(&self, face: usize, builder: &mut MeshBuilder, budget: &mut Budget) -> Result<()> {
        let slot = self.mesh.face_material.get(face).copied().unwrap_or(0);
        let slot = self.slots.get(slot as usize).copied();
        let ufbx::Face { index_begin, num_indices } = self.mesh.faces[face];
        let corners =
            (0..num_indices as usize).map(|it| self.corner(index_begin as usize + it, slot));
        let corners: Option<Vec<Vertex>> = corners.collect();
        let corners = corners
            .or_invalid(|| "a face uses a vertex that does not exist; export the model again")?;
        builder.add_polygon(slot.map(|(binding, _)| binding.material), &corners, &[], budget)
    }

    fn corner(&self, index: usize, slot: Option<(&Binding, &ufbx::VertexVec2)>) -> Option<Vertex> {
        let ufbx::Mesh { vertex_position, vertex_normal, vertex_color, vertex_uv, .. } = self.mesh;
        let position = look_up(&vertex_position.values, &vertex_position.indices, index)?;
        let normal = look_up(&vertex_normal.values, &vertex_normal.indices, index);
        let colour = look_up(&vertex_color.values, &vertex_color.indices, index);
        let uvs = slot.map_or(vertex_uv, |(_, uvs)| uvs);
        let uv = look_up(&uvs.values, &uvs.indices, index).map(|uv| {
            let uv = DVec3::new(uv.x, uv.y, 0.0);
            slot.map_or(uv, |(binding, _)| binding.uv_to_texture.transform_point3(uv))
        });
        let colour_scale = DVec4::splat(self.colour_scale).with_w(1.0);
        let is_other = |set: &&ufbx::UvSet| set.vertex_uv.values.as_ptr() != uvs.values.as_ptr();
        let other_uv = |set: &ufbx::UvSet| {
            let uv = look_up(&set.vertex_uv.values, &set.vertex_uv.indices, index);
            uv.map_or(Vec2::ZERO, |uv| Vec2::new(uv.x as f32, uv.y as f32))
        };
        let vertex = *vertex_position.indices.get(index)? as usize;
        let more = More {
            uvs: self
                .mesh
                .uv_sets
                .iter()
                .filter(is_other)
                .take(MOST_OTHER_UV_SETS)
                .map(other_uv)
                .collect(),
            influences: self.influences.get(vertex).cloned().unwrap_or_default(),
        };
        Some(Vertex {
            more: more.if_any(),
            position: vec3(position),
            normal: normal.map(|normal| vec3(normal).as_vec3()),
            uv: uv.map(|uv| uv.truncate().as_vec2()),
            colour: colour.map(|colour| (vec4(colour) * colour_scale).as_vec4()),
        })
    }
}

fn look_up<T: Copy>(values: &[T], indices: &[u32], corner: usize) -> Option<T> {
    values.get(*indices.get(corner)? as usize).copied()
}
