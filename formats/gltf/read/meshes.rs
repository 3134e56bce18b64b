//! A glTF mesh's primitives as one triangle mesh.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::cast_slice;
use forge_asset::{
    DrawnMaterial, Hull, Influences, Locate, MaterialRun, Result, limits, reject, require,
};
use forge_geometry::{Aabb, Mesh};
use glam::{DAffine2, DVec2, DVec3};
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::Value;

use crate::gltf::document::{Document, Draco, MARK, Table, entries};

#[derive(Deserialize)]
struct WrittenMesh {
    #[serde(default)]
    primitives: Vec<WrittenPrimitive>,
    #[serde(default)]
    weights: Vec<f64>,
}

#[derive(Clone, Deserialize)]
struct WrittenPrimitive {
    #[serde(default)]
    attributes: BTreeMap<String, usize>,
    indices: Option<usize>,
    mode: Option<u32>,
    #[serde(default)]
    material: Value,
    #[serde(default)]
    targets: Vec<BTreeMap<String, usize>>,
    #[serde(default)]
    extensions: Value,
}

pub struct Geometry {
    pub mesh: Arc<Mesh>,
    pub bounds: Aabb,
    /// For each face.
    pub double_sided: Arc<[bool]>,
    /// How many faces each primitive has.
    primitive_sizes: Vec<usize>,
    /// For each vertex; empty for one that no joint moves.
    pub influences: Vec<Influences>,
    /// These two are as in [`Skin`](forge_asset::Skin).
    pub authored_influences: Option<Vec<Influences>>,
    pub primitive_vertices: Vec<Range<usize>>,
    pub is_morphed: bool,
}

/// Reads each mesh once, however many nodes use it. Meshes that differ in their materials alone share one
/// geometry, and so are cooked once.
pub struct Meshes<'a> {
    document: &'a Document,
    geometries: FxHashMap<(usize, Option<Vec<u64>>), Arc<Geometry>>,
    /// By all that a geometry is read from, as text.
    by_source: FxHashMap<String, Arc<Geometry>>,
    /// By a hash of the triangles, for exporters that write them again for each copy.
    by_content: FxHashMap<blake3::Hash, Arc<Geometry>>,
    materials: FxHashMap<usize, Arc<[MaterialRun]>>,
    hulls: FxHashMap<usize, Arc<Hull>>,
}

impl<'a> Meshes<'a> {
    pub fn new(document: &'a Document) -> Self {
        Self {
            document,
            geometries: FxHashMap::default(),
            by_source: FxHashMap::default(),
            by_content: FxHashMap::default(),
            materials: FxHashMap::default(),
            hulls: FxHashMap::default(),
        }
    }

    /// With the morph `weights` of a node, or else the mesh's own.
    pub fn geometry(&mut self, index: usize, weights: Option<&[f64]>) -> Result<Arc<Geometry>> {
        let key = (index, weights.map(|all| all.iter().map(|w| w.to_bits()).collect()));
        if !self.geometries.contains_key(&key) {
            let geometry = self.read_or_share(index, weights)?;
            self.geometries.insert(key.clone(), geometry);
        }
        Ok(self.geometries[&key].clone())
    }

    fn read_or_share(&mut self, index: usize, weights: Option<&[f64]>) -> Result<Arc<Geometry>> {
        let document = self.document;
        let written: WrittenMesh = document.parse(&format!("/meshes/{index}"))?;
        let weights = weights.unwrap_or(&written.weights);
        let source = |primitive: &WrittenPrimitive| {
            let WrittenPrimitive { attributes, indices, mode, targets, extensions, .. } = primitive;
            let draco = &extensions["KHR_draco_mesh_compression"];
            let sides = primitive.is_double_sided(document);
            format!("{attributes:?} {indices:?} {mode:?} {targets:?} {draco} {sides} {weights:?};")
        };
        let source: String = written.primitives.iter().map(source).collect();
        if let Some(known) = self.by_source.get(&source) {
            return Ok(known.clone());
        }
        let mut geometry = Arc::new(read(document, index, &written, weights)?);
        if geometry.influences.is_empty() && !geometry.is_morphed {
            geometry = self.by_content.entry(geometry.fingerprint()).or_insert(geometry).clone();
        }
        self.by_source.insert(source, geometry.clone());
        Ok(geometry)
    }

    /// Of the mesh at `index`, whose geometry is given.
    pub fn materials(&mut self, index: usize, geometry: &Geometry) -> Arc<[MaterialRun]> {
        let document = self.document;
        let run = |(primitive, &faces): (&Value, &usize)| {
            let material = primitive["material"].as_f64().filter(|&at| at >= 0.0);
            let material = material.map(|at| at as usize);
            MaterialRun { material: material.filter(|&at| at < document.count("materials")), faces }
        };
        let primitives = entries(&document.json["meshes"][index]["primitives"]).iter();
        let runs = primitives.zip(&geometry.primitive_sizes).map(run).filter(|run| run.faces > 0);
        self.materials.entry(index).or_insert_with(|| runs.collect()).clone()
    }

    pub fn mesh(&mut self, index: usize) -> Result<Arc<Mesh>> {
        Ok(self.geometry(index, None)?.mesh.clone())
    }

    pub fn hull(&mut self, index: usize) -> Result<Arc<Hull>> {
        let mesh = self.mesh(index)?;
        Ok(self.hulls.entry(index).or_insert_with(|| Arc::new(Hull::of(mesh))).clone())
    }
}

pub fn materials(document: &Document) -> Vec<DrawnMaterial> {
    let material = |(index, written): (usize, &Value)| DrawnMaterial {
        label: match written["name"].as_str() {
            None | Some("") => index.to_string(),
            Some(name) => name.into(),
        },
        is_see_through: matches!(written["alphaMode"].as_str(), Some("BLEND" | "MASK")),
    };
    entries(&document.json["materials"]).iter().enumerate().map(material).collect()
}

impl WrittenPrimitive {
    /// As it was before a cook changed its skin weights, if its `extras` say that one did.
    fn authored(&self, extras: &Value) -> Option<Self> {
        let attributes = BTreeMap::deserialize(&extras[MARK]["attributes"]).ok()?;
        Some(Self { attributes, ..self.clone() })
    }
    fn is_double_sided(&self, document: &Document) -> bool {
        let material = self.material.as_u64().map(|at| &document.json["materials"][at as usize]);
        material.is_some_and(|material| material["doubleSided"] == true)
    }
}

impl Geometry {
    /// Of all but its skin and morphs.
    fn fingerprint(&self) -> blake3::Hash {
        let Mesh { vertices, faces } = &*self.mesh;
        let mut hasher = blake3::Hasher::new();
        hasher.update(cast_slice(&[vertices.len(), faces.len()]));
        hasher.update(cast_slice(vertices)).update(cast_slice(faces));
        hasher.update(cast_slice(&self.double_sided)).update(cast_slice(&self.primitive_sizes));
        hasher.finalize()
    }
}

fn read(
    document: &Document,
    index: usize,
    written: &WrittenMesh,
    weights: &[f64],
) -> Result<Geometry> {
    let (mut mesh, mut influences) = (Mesh::default(), Vec::new());
    let mut double_sided = Vec::new();
    let mut primitive_sizes = Vec::new();
    let mut primitive_vertices = Vec::new();
    let mut is_compressed = false;
    // Primitives often share one set of vertices, and differ in their indices alone.
    let mut shared = BTreeMap::new();
    for (number, primitive) in written.primitives.iter().enumerate() {
        let pointer = format!("/meshes/{index}/primitives/{number}");
        let mut add = || -> Result<()> {
            let source =
                PrimitiveData { document, primitive, draco: Draco::decode(document, &pointer)? };
            let key =
                (&primitive.attributes, &primitive.targets, source.draco.as_ref().map(|_| number));
            if let Entry::Vacant(entry) = shared.entry(key) {
                let (start, positions) = (mesh.vertices.len(), source.positions(weights)?);
                if primitive.attributes.contains_key("JOINTS_0") {
                    influences.resize(start, Influences::new());
                    influences.extend(source.influences(positions.len())?);
                }
                entry.insert((start as u32, positions.len()));
                mesh.vertices.extend(positions);
            }
            let (start, count) = shared[&key];
            primitive_vertices.push(start as usize..start as usize + count);
            is_compressed |= source.draco.is_some();
            mesh.faces.extend(source.faces(count)?.iter().map(|face| face.map(|v| v + start)));
            Ok(())
        };
        add().at(|| &pointer)?;
        primitive_sizes.push(mesh.faces.len() - double_sided.len());
        double_sided.resize(mesh.faces.len(), primitive.is_double_sided(document));
    }
    let is_morphed = written.primitives.iter().any(|primitive| !primitive.targets.is_empty());
    if is_compressed {
        primitive_vertices.clear();
    }
    Ok(Geometry {
        authored_influences: authored_influences(
            document,
            index,
            written,
            &primitive_vertices,
            &influences,
        ),
        primitive_vertices,
        bounds: mesh.bounds(),
        mesh: Arc::new(mesh),
        double_sided: double_sided.into(),
        primitive_sizes,
        influences,
        is_morphed,
    })
}

/// For each face of a mesh. `mapping` gives, for a primitive's material, the set of coordinates and a map to apply to them.
pub fn corner_uvs(
    document: &Document,
    index: usize,
    mapping: impl Fn(&Value) -> (usize, DAffine2),
) -> Result<Vec<[DVec2; 3]>> {
    let written: WrittenMesh = document.parse(&format!("/meshes/{index}"))?;
    let mut corners = Vec::new();
    for (number, primitive) in written.primitives.iter().enumerate() {
        let draco = Draco::decode(document, &format!("/meshes/{index}/primitives/{number}"))?;
        let source = PrimitiveData { document, primitive, draco };
        let (set, map) = mapping(&primitive.material);
        let table = source.attribute(&format!("TEXCOORD_{set}"), 2)?;
        let uvs = Vec::from_iter(table.iter().flat_map(Table::rows).map(DVec2::from_slice));
        let uv = |at: u32| map.transform_point2(uvs.get(at as usize).copied().unwrap_or_default());
        corners.extend(source.faces(source.positions(&[])?.len())?.iter().map(|face| face.map(uv)));
    }
    Ok(corners)
}

/// `None` if no cook has changed them, or if the file no longer holds them.
fn authored_influences(
    document: &Document,
    index: usize,
    written: &WrittenMesh,
    primitive_vertices: &[Range<usize>],
    current: &[Influences],
) -> Option<Vec<Influences>> {
    let mut all = None;
    for (number, (primitive, vertices)) in
        written.primitives.iter().zip(primitive_vertices).enumerate()
    {
        let extras = &document.json["meshes"][index]["primitives"][number]["extras"];
        let Some(primitive) = &primitive.authored(extras) else { continue };
        let own =
            PrimitiveData { document, primitive, draco: None }.influences(vertices.len()).ok()?;
        let all = all.get_or_insert_with(|| current.to_vec());
        all.get_mut(vertices.clone())?.clone_from_slice(&own);
    }
    all
}

struct PrimitiveData<'a> {
    document: &'a Document,
    primitive: &'a WrittenPrimitive,
    draco: Option<Draco>,
}

impl PrimitiveData<'_> {
    fn attribute(&self, name: &str, width: usize) -> Result<Option<Table>> {
        let Some(&accessor) = self.primitive.attributes.get(name) else { return Ok(None) };
        if let Some(draco) = &self.draco
            && let Some(table) = draco.table(self.document, name, accessor, width)?
        {
            return Ok(Some(table));
        }
        self.document.table(accessor, width).map(Some)
    }

    fn positions(&self, weights: &[f64]) -> Result<Vec<DVec3>> {
        let Some(table) = self.attribute("POSITION", 3)? else { return Ok(Vec::new()) };
        let mut positions: Vec<DVec3> = table.vectors().collect();
        for (target, &weight) in self.primitive.targets.iter().zip(weights) {
            if let Some(&accessor) = target.get("POSITION").filter(|_| weight != 0.0) {
                let offsets = self.document.table(accessor, 3)?;
                positions.iter_mut().zip(offsets.vectors()).for_each(|(p, by)| *p += by * weight);
            }
        }
        let far =
            positions.iter().position(|p| !p.abs().cmple(DVec3::splat(limits::COORDINATE)).all());
        require!(
            far.is_none(),
            "vertex {} overflows the limit of {:e}",
            far.unwrap_or(0),
            limits::COORDINATE
        );
        Ok(positions)
    }

    fn influences(&self, count: usize) -> Result<Vec<Influences>> {
        let mut influences = vec![Influences::new(); count];
        for set in 0.. {
            let joints = self.attribute(&format!("JOINTS_{set}"), 4)?;
            let weights = self.attribute(&format!("WEIGHTS_{set}"), 4)?;
            let (Some(joints), Some(weights)) = (joints, weights) else { break };
            for ((vertex, joints), weights) in
                influences.iter_mut().zip(joints.rows()).zip(weights.rows())
            {
                let pairs = joints.iter().zip(weights).map(|(&j, &w)| (j as u32, w as f32));
                vertex.extend(pairs.filter(|&(_, weight)| weight > 0.0));
            }
        }
        for vertex in &mut influences {
            let total: f32 = vertex.iter().map(|&(_, weight)| weight).sum();
            vertex.iter_mut().for_each(|(_, weight)| *weight /= total);
        }
        Ok(influences)
    }

    fn faces(&self, vertices: usize) -> Result<Vec<[u32; 3]>> {
        let mode = self.primitive.mode.unwrap_or(4);
        if mode < 4 || !self.primitive.attributes.contains_key("POSITION") {
            return Ok(Vec::new());
        }
        let indices: Vec<u32> = match (&self.draco, self.primitive.indices) {
            (Some(draco), _) => draco.indices(),
            (None, Some(accessor)) => {
                self.document.table(accessor, 1)?.values.iter().map(|&i| i as u32).collect()
            }
            (None, None) => {
                self.document.reserve(vertices as u64 * 8)?;
                (0..vertices as u32).collect()
            }
        };
        if let Some(index) = indices.iter().find(|&&index| index as usize >= vertices) {
            reject!("vertex index {index} is out of range: there are {vertices} vertices");
        }
        let alternating = |(number, w): (usize, &[u32])| match number % 2 {
            0 => [w[0], w[1], w[2]],
            _ => [w[0], w[2], w[1]],
        };
        Ok(match if self.draco.is_some() { 4 } else { mode } {
            4 => indices.as_chunks().0.to_vec(),
            5 => indices.windows(3).enumerate().map(alternating).collect(),
            6 => indices.windows(2).skip(1).map(|w| [w[0], w[1], indices[0]]).collect(),
            _ => reject!("mode {mode} is not one that glTF defines"),
        })
    }
}
