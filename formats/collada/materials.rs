//! The effects of COLLADA's common profile, as a base colour, an emission and a normal map.

use forge_asset::Result;
use glam::{DVec3, DVec4};
use rustc_hash::FxHashMap;

use super::elements::{self, Cursor, Ids};
use crate::convert::{Budget, Material, Omission, Scene, Textures};

/// The weights of red, green and blue in luminance (ITU-R BT.709).
const LUMINANCE: DVec3 = DVec3::new(0.2126, 0.7152, 0.0722);

/// Adds each material to the scene when it is first used.
pub struct ColladaMaterials<'a> {
    textures: Textures<'a>,
    by_element: FxHashMap<usize, usize>,
}

impl<'a> ColladaMaterials<'a> {
    pub fn new(textures: Textures<'a>) -> Self {
        Self { textures, by_element: FxHashMap::default() }
    }

    /// `None` for a material without an effect.
    pub fn index(
        &mut self,
        material: Cursor,
        ids: &Ids,
        scene: &mut Scene,
        budget: &mut Budget,
    ) -> Result<Option<usize>> {
        if let Some(&known) = self.by_element.get(&material.index) {
            return Ok(Some(known));
        }
        let url = elements::child(material, "instance_effect").and_then(|it| it.attribute("url"));
        let Some(element) = url.and_then(|url| ids.find("effect", url)) else { return Ok(None) };
        budget.spend(element.bytes())?;
        let converted = self.convert(elements::name(material), &Effect { element, ids }, scene);
        scene.materials.push(converted);
        self.by_element.insert(material.index, scene.materials.len() - 1);
        Ok(Some(scene.materials.len() - 1))
    }

    fn convert(&mut self, name: &str, effect: &Effect, scene: &mut Scene) -> Material {
        let base = effect.image("diffuse");
        let alpha = effect.image("transparent");
        let has_others = ["ambient", "specular", "reflective", "transparent"]
            .into_iter()
            .any(|slot| effect.image(slot).is_some_and(|image| Some(image) != base));
        if has_others {
            scene.omissions.insert(Omission::OtherTextures);
        }
        let base_texture = self.load(base, scene);
        let base_colour = effect.colour("diffuse").map_or(DVec3::ONE, DVec4::truncate);
        // An extension of Google Earth's, 3ds Max's and Maya's.
        let double_sided = elements::descendant(effect.element, "double_sided");
        Material {
            name: name.into(),
            base_colour: base_colour.extend(effect.opacity()),
            base_texture,
            has_texture_alpha: base_texture.is_some() && alpha == base,
            emission: effect.colour("emission").map_or(DVec3::ZERO, DVec4::truncate),
            emission_texture: self.load(effect.image("emission"), scene),
            normal_texture: self.load(effect.image("bump"), scene),
            is_double_sided: double_sided
                .is_some_and(|it| matches!(elements::text(it), "1" | "true")),
        }
    }

    /// An `<image>` holds a path, or the file itself in hexadecimal.
    fn load(&mut self, image: Option<Cursor>, scene: &mut Scene) -> Option<usize> {
        let image = image?;
        if let Some(data) = elements::descendant(image, "hex").or(elements::child(image, "data")) {
            let digits: Vec<u32> =
                elements::text(data).chars().filter_map(|it| it.to_digit(16)).collect();
            let pairs = digits.as_chunks().0.iter();
            let bytes: Vec<u8> = pairs.map(|[high, low]| (high * 16 + low) as u8).collect();
            return self.textures.load(image.attribute("id").unwrap_or_default(), &bytes, scene);
        }
        let path = elements::descendant(image, "ref").or(elements::child(image, "init_from"))?;
        self.textures.load(elements::text(path), &[], scene)
    }
}

struct Effect<'a> {
    element: Cursor<'a>,
    ids: &'a Ids<'a>,
}

impl<'a> Effect<'a> {
    /// A term of the shading model, such as `diffuse`.
    fn slot(&self, name: &str) -> Option<Cursor<'a>> {
        elements::descendant(elements::child(self.element, "profile_COMMON")?, name)
    }

    fn parameter(&self, sid: &str) -> Option<Cursor<'a>> {
        let mut parameters = self.element.descendants().filter(|it| it.has_tag_name("newparam"));
        parameters.find(|parameter| parameter.attribute("sid") == Some(sid))
    }

    /// The numbers in a slot, or in the parameter that it refers to.
    fn numbers(&self, slot: &str) -> Option<Vec<f64>> {
        let slot = self.slot(slot)?;
        let reference = elements::child(slot, "param").and_then(|it| it.attribute("ref"));
        let holder = reference.and_then(|sid| self.parameter(sid)).unwrap_or(slot);
        let is_value = |it: &Cursor| matches!(it.tag(), "color" | "float" | "float3" | "float4");
        elements::numbers(holder.children().find(is_value)?).ok()
    }

    fn colour(&self, slot: &str) -> Option<DVec4> {
        let values = self.numbers(slot)?;
        Some(DVec3::from(*values.first_chunk::<3>()?).extend(values.get(3).copied().unwrap_or(1.0)))
    }

    /// By way of a sampler and, in 1.4, a surface. Some exporters name the image at once.
    fn image(&self, slot: &str) -> Option<Cursor<'a>> {
        let name = elements::child(self.slot(slot)?, "texture")?.attribute("texture")?;
        let through_sampler = || {
            let sampler = self.parameter(name)?;
            if let Some(instance) = elements::descendant(sampler, "instance_image") {
                return instance.attribute("url");
            }
            let surface =
                self.parameter(elements::text(elements::descendant(sampler, "source")?))?;
            elements::descendant(surface, "init_from").map(elements::text)
        };
        self.ids.find("image", through_sampler().unwrap_or(name))
    }

    fn opacity(&self) -> f64 {
        let factor = self.numbers("transparency").and_then(|it| it.first().copied()).unwrap_or(1.0);
        let colour = self.colour("transparent").unwrap_or(DVec4::ONE);
        let luminance = colour.truncate().dot(LUMINANCE);
        let opacity = match self.slot("transparent").and_then(|it| it.attribute("opaque")) {
            Some("RGB_ZERO") => 1.0 - luminance * factor,
            Some("RGB_ONE") => luminance * factor,
            Some("A_ZERO") => 1.0 - colour.w * factor,
            _ => colour.w * factor,
        };
        // Exporters disagree on which way the factor runs, and none means its art to be invisible.
        if opacity > 0.0 { opacity } else { 1.0 }
    }
}
