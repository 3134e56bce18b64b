//! A stand-in image for each texture that has one only in a format that Godot lacks, such as AVIF.
//! Godot refuses the whole file for a texture without an image.

use serde_json::{Value, json};

use super::edit::{GODOT_READS, index_in};
use crate::gltf::document::entries;
use crate::gltf::write::Output;

// PNG files of one pixel, in base64. Each has no effect in the role that it is used for.
/// (255, 255, 255), which leaves a material's factors as they are.
const WHITE: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4//8/AAX+Av4N70a4AAAAAElFTkSuQmCC";
/// (0, 0, 0), which emits nothing.
const BLACK: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGNgYGAAAAAEAAH2FzhVAAAAAElFTkSuQmCC";
/// (128, 128, 255), the surface's own normal.
const FLAT: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGNoaPgPAAODAgAApfuJAAAAAElFTkSuQmCC";

impl Output {
    /// Returns a warning for each.
    pub(super) fn add_fallback_images(&mut self) -> Vec<String> {
        let mut warnings = Vec::new();
        for texture in 0..entries(&self.json["textures"]).len() {
            if !lacks_image(&self.json["textures"][texture]) {
                continue;
            }
            let pixel = neutral_pixel(entries(&self.json["materials"]), texture);
            let image = json!({"uri": format!("data:image/png;base64,{pixel}")});
            self.json["textures"][texture]["source"] = self.push(&["images"], image).into();
            warnings.push(format!(
                "/textures/{texture} has no image that Godot reads, and is blank there; \
                 export it as PNG, JPEG, WebP or KTX2"
            ));
        }
        warnings
    }
}

fn lacks_image(texture: &Value) -> bool {
    texture.is_object()
        && index_in(&texture["source"]).is_none()
        && GODOT_READS.iter().all(|name| texture["extensions"][name]["source"].is_null())
}

fn neutral_pixel(materials: &[Value], texture: usize) -> &'static str {
    let is_used_as = |role: &str| {
        materials.iter().any(|material| index_in(&material[role]["index"]) == Some(texture))
    };
    if is_used_as("normalTexture") {
        FLAT
    } else if is_used_as("emissiveTexture") {
        BLACK
    } else {
        WHITE
    }
}
