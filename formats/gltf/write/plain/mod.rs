//! Rewrites what an engine cannot read as core glTF. Every node, mesh and accessor keeps its index.

mod attributes;
mod draco;
mod edit;
mod instances;
mod meshopt;
mod quantized;
mod textures;

use std::collections::BTreeSet;

use forge_asset::{OrInvalid, Result, Target};
use serde_json::{Map, Value};

use self::edit::GODOT_READS;
use super::Output;
use crate::gltf::document::{Document, MESHOPT};
use crate::{Files, Imported};

/// The extensions of which a plain asset has no trace.
const REWRITTEN: [&str; 5] =
    [draco::EXTENSION, instances::EXTENSION, quantized::EXTENSION, MESHOPT[0], MESHOPT[1]];

/// Interchange's `ImporterSupportedExtensions` lacks these, and Unity's glTFast needs further packages for them.
const IMAGE_EXTENSIONS: [&str; 2] = ["EXT_texture_webp", "KHR_texture_basisu"];

fn reads(target: Target, extension: &str) -> bool {
    GODOT_READS.contains(&extension)
        && !(target.goes_by_prefixes() && IMAGE_EXTENSIONS.contains(&extension))
}

impl Imported {
    /// The extensions for which the engine refuses this file or loses art, in alphabetical order.
    /// Compression that is optional and has its fallback data is not among them.
    pub fn unreadable_in(&self, target: Target) -> Vec<String> {
        let document = &self.document;
        let mut names = BTreeSet::from_iter(document.required_extensions());
        names.retain(|name| !reads(target, name));
        names.extend(meshopt::without_fallback(document));
        names.extend(draco::lacks_fallback(document).then_some(draco::EXTENSION));
        names.extend(instances::are_drawn(document).then_some(instances::EXTENSION));
        names.into_iter().map(str::to_owned).collect()
    }

    /// The asset in a form that the engine reads, or `None` if it reads this one. Its `warnings` are
    /// those of the rewrite alone.
    ///
    /// Take out the colliders of an earlier cook first: they can be removed only while they are last
    /// in their lists, and this appends to those.
    pub fn made_plain(&self, files: &dyn Files, target: Target) -> Result<Option<Imported>> {
        if self.unreadable_in(target).is_empty() {
            return Ok(None);
        }
        let source = self.document.with_new_budget();
        let mut output = Output::of(self, files)?;
        output.decode_meshopt(&source)?;
        output.decode_draco(&source)?;
        output.dequantize(&source)?;
        output.expand_instances(self, &source)?;
        let warnings = output.add_fallback_images();
        output.declare_for(target, &source);
        let mut plain = Imported::from_gltf(&output.finish()?, files)?;
        plain.asset.warnings = warnings;
        Ok(Some(plain))
    }
}

impl Output {
    /// What the engine lacks and was not rewritten becomes optional. Import has let through nothing of
    /// that kind which changes the art's shape.
    fn declare_for(&mut self, target: Target, source: &Document) {
        let is_among = |names: &[&str], name: &Value| names.iter().any(|known| name == known);
        for name in source.required_extensions() {
            self.declare(name);
        }
        self.list(&["extensionsUsed"]).retain(|name| !is_among(&REWRITTEN, name));
        self.list(&["extensionsRequired"])
            .retain(|it| it.as_str().is_some_and(|it| reads(target, it)));
    }

    fn object_at(&mut self, pointer: &str) -> Result<&mut Map<String, Value>> {
        let object = self.json.pointer_mut(pointer).and_then(Value::as_object_mut);
        object.or_invalid(|| format!("{pointer} is not an object; export it again"))
    }
}
