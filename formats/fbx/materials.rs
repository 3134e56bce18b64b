//! ufbx's materials, of whatever shading model, as a base colour, an emission and a normal map.

use glam::{DAffine3, DVec3};
use rustc_hash::FxHashMap;
use ufbx::{MaterialMap, ShaderType, Texture};

use super::load::{affine, number, vec4};
use crate::convert::{Material, Omission, Scene, Textures};
use crate::text::decode;

/// A material of the scene, and how its base texture is laid on a mesh.
#[derive(Clone)]
pub struct Binding {
    pub material: usize,
    /// Empty for a mesh's first set.
    pub uv_set: String,
    pub uv_to_texture: DAffine3,
}

/// Adds each material to the scene when it is first used.
pub struct FbxMaterials<'a> {
    textures: Textures<'a>,
    by_id: FxHashMap<u32, Binding>,
}

impl<'a> FbxMaterials<'a> {
    pub fn new(textures: Textures<'a>) -> Self {
        Self { textures, by_id: FxHashMap::default() }
    }

    /// One for each of the node's material slots.
    pub fn of(&mut self, node: &ufbx::Node, scene: &mut Scene) -> Vec<Binding> {
        let mut bindings = Vec::new();
        for material in &node.materials {
            let id = material.element.typed_id;
            if !self.by_id.contains_key(&id) {
                let binding = self.add(material, scene);
                self.by_id.insert(id, binding);
            }
            bindings.push(self.by_id[&id].clone());
        }
        bindings
    }

    fn add(&mut self, source: &ufbx::Material, scene: &mut Scene) -> Binding {
        let ufbx::Material { pbr, fbx, .. } = source;
        let base = image_of(&pbr.base_color).or(image_of(&fbx.diffuse_color));
        let emission = image_of(&pbr.emission_color);
        // Elsewhere ufbx's normal map may be a bump map, which holds heights.
        let normal = image_of(if is_classic(source) { &fbx.normal_map } else { &pbr.normal_map });
        let alpha = [&pbr.opacity, &fbx.transparency_color, &fbx.transparency_factor];
        let alpha = alpha.into_iter().find_map(image_of);

        let carried: Vec<String> =
            [base, emission, normal].into_iter().flatten().map(path).collect();
        let mut used = source.textures.iter().flat_map(|slot| &slot.texture.file_textures);
        if used.any(|texture| !carried.contains(&path(texture))) {
            scene.omissions.insert(Omission::OtherTextures);
        }

        let mut load = |texture: Option<&Texture>| {
            texture.and_then(|texture| self.textures.load(&path(texture), &texture.content, scene))
        };
        let base_texture = load(base);
        let material = Material {
            name: source.element.name.to_string(),
            base_colour: scaled(&pbr.base_color, &pbr.base_factor, 1.0).extend(opacity(source)),
            base_texture,
            has_texture_alpha: base_texture.is_some() && alpha.map(path) == base.map(path),
            emission: scaled(&pbr.emission_color, &pbr.emission_factor, 0.0),
            emission_texture: load(emission),
            normal_texture: load(normal),
            is_double_sided: source.features.double_sided.enabled,
        };
        scene.materials.push(material);
        Binding {
            material: scene.materials.len() - 1,
            uv_set: base.map(|texture| texture.uv_set.to_string()).unwrap_or_default(),
            uv_to_texture: base.map_or(DAffine3::IDENTITY, uv_to_texture),
        }
    }
}

fn is_classic(material: &ufbx::Material) -> bool {
    use ShaderType::{FbxLambert, FbxPhong, Unknown, WavefrontMtl};
    matches!(material.shader_type, Unknown | FbxLambert | FbxPhong | WavefrontMtl)
}

/// Of a layered texture or a shader graph, the first image.
fn image_of(map: &MaterialMap) -> Option<&Texture> {
    map.texture.as_ref()?.file_textures.first().map(|texture| &**texture)
}

fn path(texture: &Texture) -> String {
    let paths = [&texture.raw_relative_filename, &texture.raw_absolute_filename];
    match paths.into_iter().find(|path| !path.is_empty()) {
        Some(path) => decode(path).into_owned(),
        None => texture.element.name.to_string(),
    }
}

/// The colour times its factor, or `grey` where the file has no colour.
fn scaled(colour: &MaterialMap, factor: &MaterialMap, grey: f64) -> DVec3 {
    let value = match colour.value_components {
        _ if !colour.has_value => return DVec3::splat(grey),
        // A texture without a colour.
        0 => return DVec3::splat(grey),
        1 => DVec3::splat(colour.value_vec4.x),
        _ => vec4(colour.value_vec4).truncate(),
    };
    if factor.has_value { value * factor.value_vec4.x } else { value }
}

fn opacity(material: &ufbx::Material) -> f64 {
    let properties = &material.element.props;
    if material.shader_type == ShaderType::WavefrontMtl {
        let from_transparency =
            || number(properties, "Tr").map(|it| 1.0 - it).filter(|&it| it > 0.0);
        return number(properties, "d").or_else(from_transparency).unwrap_or(1.0);
    }
    if material.pbr.opacity.has_value {
        return material.pbr.opacity.value_vec4.x;
    }
    let ufbx::MaterialFbxMaps { transparency_color, transparency_factor, .. } = &material.fbx;
    let transparency = scaled(transparency_color, transparency_factor, 0.0).element_sum() / 3.0;
    // Exporters disagree on which way the factor runs, and none means its art to be invisible.
    let from_transparency = if transparency < 1.0 { 1.0 - transparency } else { 1.0 };
    number(properties, "Opacity").unwrap_or(from_transparency)
}

/// FBX's tiling and offset, or MTL's options `-s` and `-o`.
fn uv_to_texture(texture: &Texture) -> DAffine3 {
    if texture.has_uv_transform {
        return affine(&texture.texture_to_uv);
    }
    let option = |name| {
        ufbx::find_prop(&texture.element.props, name).map(|it| vec4(it.value_vec4).truncate())
    };
    let scale = option("s").unwrap_or(DVec3::ONE).map(|it| if it == 0.0 { 1.0 } else { it });
    DAffine3::from_translation(option("o").unwrap_or_default()) * DAffine3::from_scale(scale)
}
