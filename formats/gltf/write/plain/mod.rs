//! Rewrites what Godot cannot read as core glTF. Every node, mesh and accessor keeps its index.

mod attributes;
mod draco;
mod edit;
mod instances;
mod meshopt;
mod quantized;
mod textures;

use std::collections::BTreeSet;

use forge_asset::{OrInvalid, Result};
use serde_json::{Map, Value};

use self::edit::GODOT_READS;
use super::Output;
use crate::gltf::document::{Document, MESHOPT};
use crate::{Files, Imported};

/// The extensions of which a plain asset has no trace.
const REWRITTEN: [&str; 5] =
    [draco::EXTENSION, instances::EXTENSION, quantized::EXTENSION, MESHOPT[0], MESHOPT[1]];

impl Imported {
    /// The extensions for which Godot refuses this file or loses art, in alphabetical order.
    /// Compression that is optional and has its fallback data is not among them.
    pub fn unreadable_in_godot(&self) -> Vec<String> {
        let document = &self.document;
        let mut names = BTreeSet::from_iter(document.required_extensions());
        names.retain(|name| !GODOT_READS.contains(name));
        names.extend(meshopt::without_fallback(document));
        names.extend(draco::lacks_fallback(document).then_some(draco::EXTENSION));
        names.extend(instances::are_drawn(document).then_some(instances::EXTENSION));
        names.into_iter().map(str::to_owned).collect()
    }

    /// The asset in a form that Godot reads, or `None` if it reads this one. Its `warnings` are
    /// those of the rewrite alone.
    ///
    /// Take out the colliders of an earlier cook first: they can be removed only while they are last
    /// in their lists, and this appends to those.
    pub fn made_plain(&self, files: &dyn Files) -> Result<Option<Imported>> {
        if self.unreadable_in_godot().is_empty() {
            return Ok(None);
        }
        let source = self.document.with_new_budget();
        let mut output = Output::of(self, files)?;
        output.decode_meshopt(&source)?;
        output.decode_draco(&source)?;
        output.dequantize(&source)?;
        output.expand_instances(self, &source)?;
        let warnings = output.add_fallback_images();
        output.declare_for_godot(&source);
        let mut plain = Imported::from_gltf(&output.finish()?, files)?;
        plain.asset.warnings = warnings;
        Ok(Some(plain))
    }
}

impl Output {
    /// What Godot lacks and was not rewritten becomes optional. Import has let through nothing of
    /// that kind which changes the art's shape.
    fn declare_for_godot(&mut self, source: &Document) {
        let is_among = |names: &[&str], name: &Value| names.iter().any(|known| name == known);
        for name in source.required_extensions() {
            self.declare(name);
        }
        self.list(&["extensionsUsed"]).retain(|name| !is_among(&REWRITTEN, name));
        self.list(&["extensionsRequired"]).retain(|name| is_among(&GODOT_READS, name));
    }

    fn object_at(&mut self, pointer: &str) -> Result<&mut Map<String, Value>> {
        let object = self.json.pointer_mut(pointer).and_then(Value::as_object_mut);
        object.or_invalid(|| format!("{pointer} is not an object; export it again"))
    }
}
